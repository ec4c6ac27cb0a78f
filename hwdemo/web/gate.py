"""Closes the routes of Gradio's that the page does not use, and limits the size of a request."""

import re

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hwdemo.core.limits import MOST_UPLOAD_BYTES

MOST_BYTES = 3 * MOST_UPLOAD_BYTES  # room for base64, and for the records of three attacks
# These write files, read files or fetch addresses.
CLOSED = re.compile(r"/gradio_api/+(upload|file|proxy|deep_link|process_recording|component_server|run-history)")


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and CLOSED.search(scope["path"]):
            return await PlainTextResponse("hwdemo does not use this route.", 403)(scope, receive, send)
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            return await self.app(scope, receive, send)
        messages: list[Message] = []
        size = 0
        while not messages or messages[-1].get("more_body"):
            messages.append(await receive())
            size += len(messages[-1].get("body", b""))
            if size > MOST_BYTES:
                return await PlainTextResponse(f"A request may have {MOST_BYTES:,} bytes.", 413)(scope, receive, send)

        async def replay() -> Message:
            return messages.pop(0) if messages else await receive()

        return await self.app(scope, replay, send)
