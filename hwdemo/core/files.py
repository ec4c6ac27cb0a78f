"""The folders that come with the package, and fingerprints of files."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def shipped(name: str) -> Path:
    """A wheel carries this folder inside the package; a checkout has it beside the package."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


def digest(head: bytes, files: Iterable[Path]) -> str:
    """Of `head` and those of the files that exist. A file is read again only once it has changed."""
    stats = {file: file.stat() for file in files if file.exists()}
    parts = (_file_digest(file, (s.st_ino, s.st_size, s.st_ctime_ns, s.st_mtime_ns)) for file, s in stats.items())
    return hashlib.sha256(head + b"".join(parts)).hexdigest()[:16]


@lru_cache(maxsize=256)
def _file_digest(file: Path, version: object) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()
