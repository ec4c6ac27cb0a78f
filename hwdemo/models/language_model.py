"""Which words fit a gap, by the pretrained BERT's masked language model."""

from collections.abc import Sequence

from torch import Tensor
from transformers import AutoTokenizer

from hwdemo.core import MASK, Input
from hwdemo.core.model import Gap
from hwdemo.models.card import BASE
from hwdemo.models.fast.machine import Precision
from hwdemo.models.fast.precision import convert
from hwdemo.models.fast.workers import map_texts
from hwdemo.models.hub import fetch
from hwdemo.models.pieces import Batch, Pieces
from hwdemo.models.pretrained import load_base


class LanguageModel:
    def __init__(self, precision: Precision) -> None:
        self.bert = load_base(BASE, classes=2).eval().requires_grad_(False)
        self.pieces = Pieces(fetch(AutoTokenizer, BASE))
        convert(self.bert, self.pieces, precision, decoder=True)

    def __call__(self, gaps: Sequence[Gap], count: int) -> list[list[str]]:
        if not gaps:
            return []
        inputs = [Input(f"{gap.before}{MASK}{gap.after}", gap.hint) for gap in gaps]
        from_end = [len(self.pieces.encode(Input(gap.after))) for gap in gaps]

        def guess(batch: Batch, numbers: list[int]) -> Tensor:
            places = [length - from_end[number] for length, number in zip(batch.lengths, numbers, strict=True)]
            logits = self.bert.predict_pieces(batch.ids, batch, batch.starts + batch.starts.new_tensor(places))
            return logits.topk(count).indices

        return [list(map(self.pieces.token, ids)) for ids in map_texts(guess, inputs, self.pieces, self.bert).tolist()]
