"""Any Hugging Face sequence classifier, behind the shared batcher.

It runs in transformers' own code, in float32. A BERT-like one that passes the check in `agreement` runs on our layers
in the machine's precision, and only its close calls are answered in float32.
"""

import os
import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np
import torch
from more_itertools import map_reduce
from numpy.random import Generator
from torch import Tensor

from hwdemo.core import MASK, Input, InputError, ModelError
from hwdemo.models import agreement, hub
from hwdemo.models.bert_like import BertLike, Encoded, is_bert_like
from hwdemo.models.fast.batcher import map_texts
from hwdemo.models.fast.cache import cached
from hwdemo.models.fast.machine import best_device, choose_precision
from hwdemo.models.head import Cutoff, Head
from hwdemo.models.inference import for_inference
from hwdemo.models.outside import OutsideModel
from hwdemo.models.specs import MODELS

ROW_SHARE = 7 / 8  # the share of the token limit that a data set's row may fill; the rest is for edits that add tokens
NO_LIMIT = 10**9
NAME_CHARACTERS = 24  # the longest name that is derived from the hub's


class Transformer(OutsideModel):
    max_tokens: int
    fast: BertLike | None = None
    margin = 0.0  # a fast answer whose best logit leads by no more than this is a close call

    def __init__(
        self,
        source: str,
        labels: Iterable[Any] | None = None,
        name: str | None = None,
        pair: bool | None = None,
        cutoff: Cutoff | None = None,
        origin: str | None = None,
    ) -> None:
        """`origin` names the model in reports, if `source` is only a copy."""
        network, report = hub.fetch("AutoModelForSequenceClassification", source, output_loading_info=True)
        config = network.config
        if missing := report["missing_keys"]:
            raise ModelError(f"{source} is not a trained classifier: it lacks {min(missing)}, which would be random.")
        self.head = Head(config, name := name or _short_name(source), labels, cutoff)
        self.tokenizer = hub.fetch_tokenizer(source)
        # Padding on the left shifts a text's positions. And a model such as GPT-2 finds a text's end by its pad token.
        pad = getattr(config, "pad_token_id", None)
        self.pads = self.tokenizer.padding_side == "right" and pad is not None and pad == self.tokenizer.pad_token_id
        if pad is None:
            config.pad_token_id = -1  # no token; without a value, such a model takes one text at a time
        self.network = network.float().eval().requires_grad_(False)
        # RoBERTa-like models start their position ids after the padding index. XLNet has -1, for no limit.
        offset = getattr(getattr(network.base_model, "embeddings", None), "padding_idx", -1) + 1
        positions = (getattr(config, "max_position_embeddings", None) or 0) - offset
        self.max_tokens = int(min(self.tokenizer.model_max_length, positions if positions > 0 else NO_LIMIT, NO_LIMIT))
        self.row_tokens = int(ROW_SHARE * self.max_tokens)
        self._lock = Lock()

        super().__init__(self._predict, self.head.classes, name, pair=pair)
        self._choose_form(files := hub.fingerprint(source, whole=True), cutoff)
        self.description = f"{origin or source}, in {self.precision}"
        self.description += f", deciding whether {cutoff.label} is above {cutoff.threshold:g}" if cutoff else ""
        self.version = f"{files} {self.precision}" + (f" {self.head.index} {cutoff.threshold}" if cutoff else "")

    @property
    def precision(self) -> str:
        return self.fast.precision if self.fast else "float32"

    def _choose_form(self, files: str, cutoff: Cutoff | None) -> None:
        """Move to the device, and take the fast form if it agrees with float32. It and its margin are kept on disk."""
        precision, fast = choose_precision(), None
        key = "outside", files, precision
        checkable = not os.environ.get("SPACES_ZERO_GPU")  # ZeroGPU lends no GPU while a model loads
        if precision != "float32" and checkable and is_bert_like(self.network, self.tokenizer):
            fast = for_inference(partial(BertLike, self.network, self.tokenizer), precision, key)
        self.network.to(best_device())  # only now, because converting needs it on the CPU
        if (
            fast
            and (margin := cached((key, "margin", self.head.index, cutoff), partial(self._measure_margin, fast)))
            is not None
        ):
            self.fast, self.margin = fast, margin
            if precision != "int8":  # 16-bit rounding depends on the batch; a probability moves by a quarter as much
                self.tolerance += margin / 4

    def _measure_margin(self, fast: BertLike) -> float | None:
        def both(texts: Sequence[Encoded], _: list[None]) -> Tensor:
            return torch.stack([self.head(fast(texts)), self._float32_logits(texts)], dim=1)

        logits = map_texts(both, list(map(self.truncate, agreement.TEXTS)), self)
        return agreement.safe_margin(logits[:, 0], logits[:, 1])

    def _predict(self, inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        return map_texts(self._forward, inputs, self)

    def count_tokens(self, text: Input) -> int:
        return len(self.encode(text))

    def encode(self, source: Input) -> Encoded:
        tokenizer, unknown = self.tokenizer, self.tokenizer.unk_token or ""
        text = source.fill(unknown).replace(MASK, tokenizer.mask_token or unknown)
        with self._lock:  # a fast tokenizer changes its own settings when it is called
            fields = tokenizer(*([text] if source.premise is None else [source.premise, text]), verbose=False)
            if not fields["input_ids"]:  # the attack deleted the only word, and this tokenizer adds no special tokens
                fields = tokenizer(unknown or tokenizer.eos_token or ".")
        return [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]

    def batch(self, texts: Sequence[Encoded], _: torch.device) -> Sequence[Encoded]:
        """Each form makes its own tensors."""
        return texts

    def _forward(self, texts: Sequence[Encoded], _: list[None]) -> Tensor:
        if not self.fast:
            return self._float32_logits(texts).double().softmax(dim=-1)
        logits = self.head(self.fast(texts))
        for i in agreement.close_calls(logits.cpu().numpy(), self.margin):
            logits[i] = self._float32_logits([texts[i]])[0]  # alone, so that its rounding depends on no batch
        return logits.double().softmax(dim=-1)

    def _float32_logits(self, texts: Sequence[Encoded]) -> Tensor:
        """From one padded batch or, where padding could change an answer, a sub-batch for each length."""
        groups, logits = map_reduce(range(len(texts)), lambda i: 0 if self.pads else len(texts[i])).values(), []
        for numbers in groups:
            features = {name: [[token[name] for token in texts[i]] for i in numbers] for name in texts[0][0]}
            tensors = self.tokenizer.pad(features, padding=self.pads, return_tensors="pt", verbose=False)
            logits.append(self.network(**tensors.to(self.network.device)).logits)
        return self.head(torch.cat(logits))[np.argsort([i for numbers in groups for i in numbers])]

    def truncate(self, row: Input) -> Input:
        """Shorten a data set's row to fit. In a pair, the longer of the premise and the hypothesis is cut."""
        row = super().truncate(row)
        while (share := ROW_SHARE * self.max_tokens / len(self.encode(row))) < 1:
            longer = "premise" if len(row.premise or "") > len(row.text) else "text"
            if not (part := getattr(row, longer)):
                raise ModelError(f"{self.name} reads {self.max_tokens} word pieces, which leaves no room for a text.")
            row = row._replace(**{longer: part[: int(len(part) * min(share, 0.98))]})
        return row


def from_loaded(
    model: Any, tokenizer: Any, labels: Iterable[Any] | None, name: str | None, pair: bool | None, cutoff: Cutoff | None
) -> Transformer:
    """A pipeline, or a model with its tokenizer. It is saved and loaded again, which leaves the user's own as it is."""
    if task := getattr(model, "task", None):
        if task not in ("text-classification", "sentiment-analysis"):
            raise ModelError(f"The pipeline is for {task}, not text-classification. Wrap it with from_function.")
        model, tokenizer = model.model, tokenizer or model.tokenizer
    kind = type(model)
    if not (kind.__module__.startswith("transformers.") and kind.__name__.endswith("ForSequenceClassification")):
        raise ModelError(f"{kind.__name__} is not one of transformers’ sequence classifiers. Use from_function.")
    if not hasattr(tokenizer, "save_pretrained"):
        raise InputError("A loaded model needs its loaded tokenizer: pass it as `tokenizer`.")
    name = name or _short_name(model.name_or_path)
    with TemporaryDirectory(ignore_cleanup_errors=True) as parent:
        for part in (model, tokenizer):
            part.save_pretrained(folder := Path(parent) / "model")
        return Transformer(str(folder), labels, name, pair, cutoff, f"a loaded {model.name_or_path or kind.__name__}")


def _short_name(source: str) -> str:
    words = re.findall(r"[a-z0-9_]+", Path(source).name.lower().strip("_")) or ["model"]
    short = "-".join(words)[: NAME_CHARACTERS + 1]
    short = short if len(short) <= NAME_CHARACTERS else short.rsplit("-", 1)[0][:NAME_CHARACTERS]
    return f"hf-{short}" if short in MODELS else short
