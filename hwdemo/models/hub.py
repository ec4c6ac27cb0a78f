"""Pretrained models from the Hugging Face hub, or from a folder."""

from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from transformers.utils import logging

from hwdemo.errors import ModelError

FILES = ("config.json", "tokenizer.json", "model.safetensors")


def fetch(loader: Any, name: str) -> Any:
    """Call `loader.from_pretrained`, and say which model is missing when it fails."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return loader.from_pretrained(name, local_files_only=_is_local(name))
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Could not fetch the model {name}. The first start downloads it from huggingface.co: "
            "check the network connection and the model's name."
        ) from error


def _is_local(name: str) -> bool:
    """Once a model is all here, a start need not wait for the network."""
    return Path(name).is_dir() or all(isinstance(try_to_load_from_cache(name, file), str) for file in FILES)
