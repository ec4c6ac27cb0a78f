"""What a visitor is told, and what is logged, when something fails."""

import logging
import traceback
from typing import Any

import gradio as gr

from hwdemo.core import HwdemoError, ModelError

_log = logging.getLogger("hwdemo")


def explain(error: Exception) -> str:
    """Never a path or a trace. An unexpected error is logged without its message, which could quote the visitor."""
    if isinstance(error, ModelError):
        _log.error("%s", error)
    if isinstance(error, HwdemoError):
        return error.public.encode(errors="replace").decode()
    _log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return "Something went wrong on the server, so there is no result."


class QuietBlocks(gr.Blocks):
    """Gradio logs an error together with the inputs that caused it. Here it meets only errors that it does not log."""

    async def process_api(self, block_fn: Any, inputs: list[Any], *args: Any, **options: Any) -> dict[str, Any]:
        if block_fn.api_visibility == "public":  # missing trailing values take their defaults
            inputs = [*inputs, *(parameter.value for parameter in block_fn.inputs[len(inputs) :])]
        try:
            return await super().process_api(block_fn, inputs, *args, **options)
        except Exception as error:
            raise gr.Error(explain(error), print_exception=False) from None
