"""Texts as word pieces, and batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from more_itertools import intersperse
from tokenizers import Tokenizer
from torch import Tensor

from hwdemo.core import MASK, MAX_PIECES, Input


@dataclass(frozen=True)
class Batch:
    """Texts laid end to end, one row for each word piece. Only attention needs them padded."""

    ids: Tensor
    special: Tensor  # true for the rows of [CLS] and [SEP]
    texts: Tensor  # each row's text
    positions: Tensor  # each row's place in its text
    segments: Tensor  # 1 for the rows after a premise, otherwise 0
    starts: Tensor  # each text's first row, which is its [CLS]
    lengths: list[int]

    @property
    def width(self) -> int:
        return max(self.lengths)

    def pad(self, rows: Tensor) -> Tensor:
        """[row, ...] -> [text, position, ...], with zeros after the end of a text."""
        if min(self.lengths) < self.width:
            padded = rows.new_zeros(len(self.lengths) * self.width, *rows.shape[1:])
            rows = padded.index_copy(0, self.texts * self.width + self.positions, rows)
        return rows.unflatten(0, (-1, self.width))

    def unpad(self, padded: Tensor) -> Tensor:
        rows = padded.flatten(0, 1)
        return rows if len(rows) == len(self.ids) else rows.index_select(0, self.texts * self.width + self.positions)


class Pieces:
    """BERT's vocabulary. Of its control tokens, a typed text can name only [MASK]."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        self.cls_id: int = tokenizer.cls_token_id
        self.sep_id: int = tokenizer.sep_token_id
        self.mask_id: int = tokenizer.mask_token_id
        self.unknown_id: int = tokenizer.unk_token_id

    def encode(self, source: Input) -> list[int]:
        """All of its pieces between [CLS] and [SEP], however many."""
        premise = [] if source.premise is None else [*self._encode(source.premise), self.sep_id]
        parts = intersperse([self.unknown_id], map(self._encode, source.visible))
        return [self.cls_id, *premise, *(piece for part in parts for piece in part), self.sep_id]

    def _encode(self, text: str) -> list[int]:
        parts = (self._tokenizer.encode(part, add_special_tokens=False).ids for part in text.split(MASK))
        return [piece for part in intersperse([self.mask_id], parts) for piece in part]

    def token(self, piece: int) -> str:
        return self._tokenizer.id_to_token(piece) or ""

    def cut(self, row: Input) -> Input:
        """A data set's row, shortened to MAX_PIECES. Of a premise and its hypothesis, the longer is cut."""
        while (excess := len(self.encode(row)) - MAX_PIECES) > 0:
            parts = [row.text] if row.premise is None else [row.premise, row.text]
            spans = [self._tokenizer.encode(part, add_special_tokens=False).offsets for part in parts]
            longer = max(range(len(parts)), key=lambda i: len(spans[i]))
            kept = max(len(spans[longer]) - excess, (MAX_PIECES - 1) // len(parts) - 1)
            # Several pieces can share one character, as in Korean. They go together.
            parts[longer] = parts[longer][: min(spans[longer][kept - 1][1], spans[longer][kept][0])]
            row = Input(parts[-1], None if row.premise is None else parts[0])
        return row

    def batch(self, texts: Sequence[Sequence[int]], device: torch.device | str = "cpu") -> Batch:
        lengths = [len(text) for text in texts]
        ids = torch.from_numpy(np.concatenate(texts)).to(device)
        sizes = torch.tensor(lengths, device=device)
        starts, owners = sizes.cumsum(0) - sizes, torch.repeat_interleave(sizes)
        ends = ids == self.sep_id
        ended = ends.cumsum(0) - ends.long()
        positions = torch.arange(len(ids), device=device) - starts[owners]
        return Batch(
            ids, ends | (ids == self.cls_id), owners, positions, ended - ended[starts][owners], starts, lengths
        )
