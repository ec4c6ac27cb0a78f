"""Which rows a checkpoint was trained on."""

from pathlib import Path

import numpy as np

from hwdemo import catalog
from hwdemo.data.splits import Split


def trained_on(folder: Path, rows: Split) -> np.ndarray:
    """True for each such row. A checkpoint with no hashes of its rows can only recognise its whole training file."""
    same_file = catalog.read_card(folder).data.get("train", {}).get("sha256") == rows.fingerprint
    return np.isin(rows.hashes, catalog.read_trained_rows(folder)) | same_file
