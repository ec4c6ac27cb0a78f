"""Texts as tokens, and batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tokenizers
import torch
from more_itertools import intersperse
from torch import Tensor

from hwdemo.core import MASK, MAX_TOKENS, Input


@dataclass(frozen=True)
class Batch:
    """A packed batch: the texts are concatenated, with one row for each token. Only attention needs them padded."""

    input_ids: Tensor
    special: Tensor  # true for the rows of [CLS] and [SEP]
    texts: Tensor  # the index of each row's text
    positions: Tensor  # each row's position in its text
    segments: Tensor  # 1 for the rows after a premise, otherwise 0
    starts: Tensor  # each text's first row, which is its [CLS]
    word_rows: Tensor  # the indices of the rows that are not special
    attention_mask: Tensor  # [text, 1, 1, position]: false after the end of a text
    lengths: list[int]
    cpu_input_ids: np.ndarray  # copies that can be read without waiting for a GPU
    cpu_special: np.ndarray

    def to_device(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.input_ids.device, non_blocking=True)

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
        return (
            rows if len(rows) == len(self.input_ids) else rows.index_select(0, self.texts * self.width + self.positions)
        )


class Tokenizer:
    """BERT's vocabulary. In a typed text, [MASK] is the mask token; [SEP] and the like are plain text."""

    def __init__(self, tokenizer: Any, max_tokens: int) -> None:
        """`max_tokens` is the model's number of positions."""
        self.max_tokens = max_tokens
        self._tokenizer = tokenizers.Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        self.cls_id: int = tokenizer.cls_token_id
        self.sep_id: int = tokenizer.sep_token_id
        self.mask_id: int = tokenizer.mask_token_id
        self.unknown_id: int = tokenizer.unk_token_id

    def encode(self, source: Input) -> list[int]:
        """The input's token ids, including [CLS] and [SEP], without truncation."""
        premise = [] if source.premise is None else [*self._encode(source.premise), self.sep_id]
        parts = intersperse([self.unknown_id], map(self._encode, source.visible))
        return [self.cls_id, *premise, *(token for part in parts for token in part), self.sep_id]

    def _encode(self, text: str) -> list[int]:
        parts = (self._tokenizer.encode(part, add_special_tokens=False).ids for part in text.split(MASK))
        return [token for part in intersperse([self.mask_id], parts) for token in part]

    def token(self, token: int) -> str:
        return self._tokenizer.id_to_token(token) or ""

    def token_id(self, word: str) -> int | None:
        """None for a word that is not one token."""
        return self._tokenizer.token_to_id(word)

    def truncate(self, row: Input, max_tokens: int = MAX_TOKENS) -> Input:
        """A data set's row, shortened to `max_tokens`. Of a premise and its hypothesis, the longer is cut."""
        while (excess := len(self.encode(row)) - max_tokens) > 0:
            parts = [row.text] if row.premise is None else [row.premise, row.text]
            spans = [self._tokenizer.encode(part, add_special_tokens=False).offsets for part in parts]
            longer = max(range(len(parts)), key=lambda i: len(spans[i]))
            kept = max(len(spans[longer]) - excess, (max_tokens - 1) // len(parts) - 1)
            # Several tokens can share one character, as in Korean. They go together.
            parts[longer] = parts[longer][: min(spans[longer][kept - 1][1], spans[longer][kept][0])]
            row = Input(parts[-1], None if row.premise is None else parts[0])
        return row

    def batch(self, texts: Sequence[Sequence[int]], device: torch.device | str = "cpu") -> Batch:
        """Pack encoded texts into a `Batch`. The indices are computed on the CPU, so nothing waits for a GPU."""
        sizes, ids = np.array([len(text) for text in texts]), np.concatenate(texts)
        starts, owners = sizes.cumsum() - sizes, np.repeat(np.arange(len(texts)), sizes)
        ends = ids == self.sep_id
        ended, special = ends.cumsum() - ends, ends | (ids == self.cls_id)
        arrays = {
            "input_ids": ids,
            "special": special,
            "texts": owners,
            "positions": np.arange(len(ids)) - starts[owners],
            "segments": ended - ended[starts][owners],
            "starts": starts,
            "word_rows": np.flatnonzero(~special),
            "attention_mask": (np.arange(sizes.max()) < sizes[:, None])[:, None, None],
        }
        tensors = {name: torch.from_numpy(array).to(device, non_blocking=True) for name, array in arrays.items()}
        return Batch(**tensors, lengths=sizes.tolist(), cpu_input_ids=ids, cpu_special=special)
