"""Any Hugging Face sequence classifier, in transformers' own code, behind the shared batcher."""

from collections.abc import Sequence
from threading import Lock
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from hwdemo.core import MASK, Input, ModelError
from hwdemo.models import hub
from hwdemo.models.entries import Length
from hwdemo.models.fast.batcher import map_texts
from hwdemo.models.fast.machine import best_device

ROOM = 7 / 8  # of its limit, to which a data set's row is cut; the rest is for edits that add pieces

Encoded = list[dict[str, int]]  # for each piece, its value in each of the model's inputs


class Transformer:
    def __init__(self, source: str) -> None:
        safe = {"trust_remote_code": False}
        network, report = hub.fetch("AutoModelForSequenceClassification", source, output_loading_info=True, **safe)
        config, self.tokenizer = network.config, hub.fetch("AutoTokenizer", source, **safe)
        if missing := report["missing_keys"]:
            raise ModelError(f"{source} is not a trained classifier: it lacks {min(missing)}, which would be random.")
        if config.num_labels < 2 or config.problem_type in ("regression", "multi_label_classification"):
            raise ModelError(f"{source} does not choose one class of several, which an attack needs.")
        if self.tokenizer.pad_token is None:  # as in GPT-2
            self.tokenizer.pad_token, config.pad_token_id = self.tokenizer.eos_token, self.tokenizer.eos_token_id
        self.source, self.fingerprint = source, hub.fingerprint(source, whole=True)
        self.network = network.float().eval().requires_grad_(False).to(best_device())
        self.labels = [label for _, label in sorted(config.id2label.items())]
        # RoBERTa and its kin number their positions from after the padding token's.
        offset = getattr(getattr(network.base_model, "embeddings", None), "padding_idx", -1) + 1
        positions = getattr(config, "max_position_embeddings", None) or 10**9
        self.most = int(min(self.tokenizer.model_max_length, positions - offset, 10**9))
        self.length, self._lock = Length(self.most, lambda text: len(self.encode(text)), self._cut), Lock()

    def __call__(self, inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        return map_texts(self._forward, inputs, self)

    def encode(self, source: Input) -> Encoded:
        text = source.fill(unknown := self.tokenizer.unk_token or "").replace(
            MASK, self.tokenizer.mask_token or unknown
        )
        with self._lock:  # a fast tokenizer changes its own settings when it is called
            fields = self.tokenizer(*([text] if source.premise is None else [source.premise, text]), verbose=False)
        return [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]

    def batch(self, texts: Sequence[Encoded], device: torch.device) -> Any:
        features = [{name: [piece[name] for piece in text] for name in text[0]} for text in texts]
        return self.tokenizer.pad(features, return_tensors="pt", verbose=False).to(device)

    def _forward(self, batch: Any, _: list[None]) -> Tensor:
        return self.network(**batch).logits.double().softmax(dim=-1)

    def _cut(self, row: Input) -> Input:
        """Of a premise and its hypothesis, the longer is cut."""
        while (share := ROOM * self.most / len(self.encode(row))) < 1:
            longer = "premise" if len(row.premise or "") > len(row.text) else "text"
            part = getattr(row, longer)
            row = row._replace(**{longer: part[: int(len(part) * min(share, 0.98))]})
        return row
