"""The shipped ORIG, run by hwdemo and by the libraries that one might use in its place."""

import tempfile
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hwdemo.attacks.open_attack_import import private_open_attack
from hwdemo.core import Input
from hwdemo.core.draws import generators
from hwdemo.models import checkpoint
from hwdemo.models.catalog import SHIPPED
from hwdemo.models.classifier import Classifier
from hwdemo.models.hub import fetch
from hwdemo.models.outside import OutsideModel

Score = Callable[[Sequence[str]], np.ndarray]

# Our layers' names in transformers' BERT.
LAYER_NAMES = {"merge": "attention.output.dense", "expand": "intermediate.dense", "contract": "output.dense"}


def ours(classifier: Classifier | OutsideModel) -> Score:
    def score(texts: Sequence[str]) -> np.ndarray:
        inputs = [Input(text) for text in texts]
        return classifier.fresh()(inputs, generators(0, "predict", inputs))

    return score


class Peers:
    def __init__(self) -> None:
        trained = checkpoint.load(SHIPPED / "sst2/orig")
        self.tokenizer = fetch("AutoTokenizer", trained.card.base)
        self.model = fetch("BertForSequenceClassification", trained.card.base)
        self.model.classifier, self.model.bert.pooler.dense = trained.bert.classifier, trained.bert.pooler
        for source, layer in zip(trained.bert.layers, self.model.bert.encoder.layer, strict=True):
            for name, their_name in LAYER_NAMES.items():
                layer.set_submodule(their_name, source.get_submodule(name))
            for name, weight in zip(
                ("query", "key", "value"), source.get_parameter("qkv.weight").chunk(3), strict=True
            ):
                layer.attention.self.get_submodule(name).weight.data = weight.detach()

    @torch.inference_mode()
    def float32(self, texts: Sequence[str]) -> np.ndarray:
        return self.model(**self.tokenizer(list(texts), padding=True, return_tensors="pt")).logits.softmax(-1).numpy()

    def wrapper(self) -> Score:
        with private_open_attack():
            from OpenAttack.victim.classifiers import TransformersClassifier

        model = deepcopy(self.model)  # the wrapper adds a hook that needs gradients
        wrapper = TransformersClassifier(model, self.tokenizer, model.bert.embeddings.word_embeddings)
        return lambda texts: wrapper.get_prob(list(texts))

    def onnx(self) -> Score:
        """Exported, fused by ONNX Runtime's BERT optimiser, then quantised: its documented recipe."""
        import onnxruntime  # optional
        from onnxruntime.quantization import QuantType, quantize_dynamic
        from onnxruntime.transformers.optimizer import optimize_model

        names = ["input_ids", "attention_mask"]
        example = self.tokenizer(["a good film", "dull"], padding=True, return_tensors="pt")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.force_spinning_stop", "1")  # or it slows whatever is timed next
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            plain, fused, quantised = (str(Path(folder, f"{name}.onnx")) for name in ("plain", "fused", "int8"))
            axes: dict[str, Any] = {name: {0: "batch", 1: "length"} for name in names}
            inputs = tuple(example[name] for name in names)
            torch.onnx.export(self.model, inputs, plain, input_names=names, dynamic_axes=axes, dynamo=False)
            optimize_model(plain, model_type="bert", opt_level=0).save_model_to_file(fused)
            quantize_dynamic(fused, quantised, weight_type=QuantType.QInt8, extra_options={"DefaultTensorType": 1})
            session = onnxruntime.InferenceSession(quantised, options, providers=["CPUExecutionProvider"])

        def score(texts: Sequence[str]) -> np.ndarray:
            encoded = self.tokenizer(list(texts), padding=True, return_tensors="np")
            return torch.from_numpy(session.run(None, {name: encoded[name] for name in names})[0]).softmax(-1).numpy()

        return score
