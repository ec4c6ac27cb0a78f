"""Outside BERT-like classifiers run in the machine's precision, but only where their decisions stay the same."""

import itertools
import string

import numpy as np
import peft
import pytest
import torch
import transformers
from networks import score
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import hwdemo
from hwdemo.core import TASKS, Input
from hwdemo.core.draws import generators
from hwdemo.models import transformer
from hwdemo.models.bert_like import BertLike
from hwdemo.models.fast.machine import PRECISION_VARIABLE, choose_precision

pytestmark = pytest.mark.skipif(choose_precision() != "int8", reason="needs int8")

KINDS = ["bert", "roberta", "xlm-roberta", "distilbert"]
TEXTS = [" ".join(words) for words in itertools.permutations(["a", "good", "dull", "film", "was", "very"], 3)]
INPUTS = [Input("good"), Input("a <pad> dull </s> film"), Input("bad plot", "the film was good"), Input("so", "fine")]


def save(folder, kind="bert", change=None, seed=0, **config):
    """A tiny random classifier that reads letters, in sizes that fill no kernel's tiles. It prefers the first class."""
    special = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>", "mask_token": "<m>"}
    vocabulary = {piece: number for number, piece in enumerate([*special.values(), *string.ascii_lowercase])}
    letters = Tokenizer(models.BPE(vocabulary, [], unk_token="<unk>"))
    letters.pre_tokenizer = pre_tokenizers.Whitespace()
    layout = processors.RobertaProcessing if "roberta" in kind else processors.BertProcessing
    letters.post_processor = layout(("</s>", 2), ("<s>", 0))
    inputs = ["input_ids", "attention_mask", *(["token_type_ids"] if kind == "bert" else [])]
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=letters, model_input_names=inputs, **special)
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 42, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.2}
    sizes |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 70, "vocab_size": len(vocabulary)}
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(kind, pad_token_id=1, **sizes | config)
    network = transformers.AutoModelForSequenceClassification.from_config(config).eval().requires_grad_(False)
    [*network.parameters()][-1][0] = 3
    if change:
        change(network, tokenizer)
    network.save_pretrained(folder)
    return network, tokenizer


def logits(network, tokenizer, inputs):
    parts = ([one.text] if one.premise is None else [one.premise, one.text] for one in inputs)
    return torch.cat([network(**tokenizer(*part, return_tensors="pt")).logits for part in parts])


def expected(network, tokenizer, texts):
    return logits(network, tokenizer, map(Input, texts)).double().softmax(-1).numpy()


@pytest.mark.parametrize("kind", KINDS)
def test_each_architecture_answers_as_in_transformers(tmp_path, kind):
    network, tokenizer = save(tmp_path, kind, num_labels=3)
    model, theirs = hwdemo.from_pretrained(tmp_path), logits(network, tokenizer, INPUTS)
    unconverted = BertLike(network, tokenizer).eval()
    torch.testing.assert_close(unconverted(list(map(model.encode, INPUTS))), theirs, atol=1e-4, rtol=0)
    assert model.precision == "int8"
    assert model(INPUTS, generators(0, "predict", INPUTS)) == pytest.approx(theirs.softmax(-1).numpy(), abs=0.02)


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("bert", {"hidden_act": "gelu_new"}),
        ("distilbert", {"activation": "relu"}),
        ("roberta", {"is_decoder": True}),
        ("bert", {"position_embedding_type": "relative_key"}),
        ("bert", {"max_position_embeddings": 32}),
        ("bert", {"type_vocab_size": 1}),
        ("bert", {"num_hidden_layers": 0}),
        ("electra", {}),
    ],
    ids=str,
)
def test_what_our_layers_do_not_compute_stays_in_float32(tmp_path, kind, config):
    saved, model = save(tmp_path, kind, **config), hwdemo.from_pretrained(tmp_path)
    assert model.precision == "float32"
    assert score(model, TEXTS[:8]) == pytest.approx(expected(*saved, TEXTS[:8]), abs=1e-5)


def test_an_adapter_stays_in_float32(tmp_path):
    network, tokenizer = save(tmp_path / "base")
    config = peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False, lora_alpha=0.01)
    network.name_or_path = str(tmp_path / "base")
    peft.get_peft_model(network, config).save_pretrained(tmp_path / "adapter")
    tokenizer.save_pretrained(tmp_path / "adapter")
    assert hwdemo.from_pretrained(tmp_path / "adapter").precision == "float32"


def test_a_model_that_int8_damages_stays_in_float32(tmp_path):
    def hide_a_huge_weight(network, _):
        """Its input is always zero, so float32 ignores it. In int8, the other weights of its row round to zero."""
        for layer in network.bert.encoder.layer:
            layer.intermediate.dense.weight[0] = 0
            layer.output.dense.weight[:, 0] = 1000
        network.classifier.bias[0] = 100  # no close calls

    saved, model = save(tmp_path, change=hide_a_huge_weight), hwdemo.from_pretrained(tmp_path)
    assert model.precision == "float32"
    assert np.log(score(model, TEXTS[:8])) == pytest.approx(np.log(expected(*saved, TEXTS[:8])), abs=1e-4)


def test_a_model_whose_every_call_is_close_stays_in_float32(tmp_path):
    save(tmp_path, change=lambda network, _: [part.zero_() for part in network.classifier.parameters()])
    assert hwdemo.from_pretrained(tmp_path).precision == "float32"


@pytest.mark.parametrize("lead", [-1e-4, 1e-4])
def test_close_calls_keep_their_decisions_and_no_answer_depends_on_its_batch(tmp_path, monkeypatch, lead):
    def put_a_text_on_the_boundary(network, tokenizer):
        """Its int8 error is the same for both leads, and would change the decision for one of them."""
        network.classifier.bias[0] += logits(network, tokenizer, map(Input, TEXTS)).diff().median() + lead

    monkeypatch.setattr("hwdemo.models.agreement.MAX_CLOSE", 1)
    saved, model = save(tmp_path, change=put_a_text_on_the_boundary), hwdemo.from_pretrained(tmp_path)
    answers, theirs = score(model, TEXTS), expected(*saved, TEXTS)
    assert 0 < (abs(answers - theirs).max(axis=1) < 1e-6).sum() < len(TEXTS)
    assert (answers.argmax(axis=1) == theirs.argmax(axis=1)).all()
    assert (answers == np.concatenate([score(model, [text]) for text in TEXTS])).all()


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_an_attack_does_not_take_rounding_for_randomness(tmp_path, monkeypatch, precision):
    monkeypatch.setattr(transformer, "choose_precision", lambda: precision)
    save(tmp_path)
    model = hwdemo.from_pretrained(tmp_path)
    (run,) = hwdemo.compare("a very good film", attack="textbugger", models=[model], edits="paper").runs
    assert model.precision == precision and run.outcome in ("held", "fooled", "meaning_changed")


def test_float32_is_the_way_back_and_has_its_own_fingerprint(tmp_path, monkeypatch):
    saved, fast = save(tmp_path), hwdemo.from_pretrained(tmp_path)
    monkeypatch.setenv(PRECISION_VARIABLE, "float32")
    plain = hwdemo.from_pretrained(tmp_path)
    assert (fast.precision, plain.precision) == ("int8", "float32")
    assert score(plain, TEXTS) == pytest.approx(expected(*saved, TEXTS), abs=1e-5)
    assert fast.for_task(TASKS["sst2"]).fingerprint != plain.for_task(TASKS["sst2"]).fingerprint


def test_it_is_converted_and_checked_again_only_when_its_files_change(tmp_path, monkeypatch):
    save(tmp_path)
    first = score(hwdemo.from_pretrained(tmp_path), TEXTS)
    with monkeypatch.context() as patches:
        patches.delattr("hwdemo.models.inference.convert")
        patches.delattr("hwdemo.models.agreement.safe_margin")
        assert (score(hwdemo.from_pretrained(tmp_path), TEXTS) == first).all()
    saved, model = save(tmp_path, seed=1), hwdemo.from_pretrained(tmp_path)
    assert model.precision == "int8" and score(model, TEXTS) == pytest.approx(expected(*saved, TEXTS), abs=0.02)


def test_on_zero_gpu_it_stays_in_float32(tmp_path, monkeypatch):
    monkeypatch.setenv("SPACES_ZERO_GPU", "1")
    save(tmp_path)
    assert hwdemo.from_pretrained(tmp_path).precision == "float32"


@pytest.mark.slow
def test_a_real_model_passes_the_check():
    assert hwdemo.from_pretrained("distilbert/distilbert-base-uncased-finetuned-sst-2-english").precision == "int8"
