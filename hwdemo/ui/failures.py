"""What a visitor is told when something fails."""

import logging
import traceback

from hwdemo.errors import HwdemoError, ModelError

_log = logging.getLogger("hwdemo")


def explain(error: Exception) -> str:
    """Never a path or a trace. An unexpected error is logged without its message, which could quote the visitor."""
    if isinstance(error, ModelError):
        _log.error("%s", error)
    if isinstance(error, HwdemoError):
        return error.public.encode(errors="replace").decode()
    _log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return "Something went wrong on the server, so there is no result."
