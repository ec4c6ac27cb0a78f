"""Pretrained models from the Hugging Face hub, or from a folder."""

from typing import Any

from transformers.utils import logging

from hwdemo.errors import ModelError


def fetch(loader: Any, name: str) -> Any:
    """Call `loader.from_pretrained`, and say which model is missing when it fails."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return loader.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Could not fetch the model {name}. The first start downloads it from huggingface.co: "
            "check the network connection and the model's name."
        ) from error
