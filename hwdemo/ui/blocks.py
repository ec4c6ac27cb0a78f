"""Gradio's Blocks, made safe for callers who send the wrong values."""

from typing import Any

import gradio as gr

from hwdemo.ui.failures import explain


class QuietBlocks(gr.Blocks):
    """Gradio logs an error together with the inputs that caused it. Here it meets only errors that it does not log."""

    async def process_api(self, block_fn: Any, inputs: list[Any], *args: Any, **options: Any) -> dict[str, Any]:
        if block_fn.api_visibility == "public":  # missing trailing values take their defaults
            inputs = [*inputs, *(parameter.value for parameter in block_fn.inputs[len(inputs) :])]
        try:
            return await super().process_api(block_fn, inputs, *args, **options)
        except Exception as error:
            raise gr.Error(explain(error), print_exception=False) from None
