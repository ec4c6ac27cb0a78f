"""Converted models in the user's cache folder. Mapping one takes a fraction of the time that converting it does."""

import ctypes
import gc
import hashlib
import os
import platform
import tempfile
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar
from zipfile import ZipFile

import platformdirs
import torch

from hwdemo.core.files import PACKAGE, digest
from hwdemo.models.fast.machine import limit_threads

FOLDER_VARIABLE = "HWDEMO_CACHE"
MOST_BYTES = 4e9  # beyond this, the files that were used longest ago go

T = TypeVar("T")


def cached(sources: object, make: Callable[[], T]) -> T:
    """What `make` returns. `sources` must change with its inputs; the code and the machine are added here."""
    code = digest(b"", sorted((PACKAGE / "models").rglob("*.py")))
    machine = torch.__version__, version("transformers"), sorted(torch.cpu.get_capabilities().items()), limit_threads()
    folder = Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_path("hwdemo"))
    file = folder / f"converted-{hashlib.sha256(repr((sources, code, machine)).encode()).hexdigest()[:24]}.pt"
    with suppress(Exception):  # missing or damaged; the archive's reader and the unpickler share no base class
        return _read(file)
    made = make()
    with suppress(OSError, RuntimeError):  # a full or read-only disk costs only time
        _write(file, made)
        made = _read(file)  # mapped weights take memory only where they are used
    _release_memory()
    return made


def _release_memory() -> None:
    """Converting leaves half a gigabyte of garbage, which glibc would keep for the thread that made it."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _read(file: Path) -> T:  # type: ignore[type-var]
    with ZipFile(file) as archive:
        if archive.testzip():
            raise OSError(f"{file} fails its checksum.")
    with suppress(OSError):
        file.touch()
    return torch.load(file, mmap=True, weights_only=False)


def _write(file: Path, made: object) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as staging:
        torch.save(made, partial := Path(staging, file.name), pickle_protocol=5)
        partial.replace(file)
    total = 0
    for kept in sorted(file.parent.glob("converted-*.pt"), key=lambda kept: -kept.stat().st_mtime):
        if (total := total + kept.stat().st_size) > MOST_BYTES and kept != file:
            kept.unlink(missing_ok=True)
