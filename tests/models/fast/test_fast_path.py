"""Every fast precision against plain float32."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from networks import classifier_of, pack, score

import hwdemo
from hwdemo.models import checkpoint, read_card
from hwdemo.models.bert import Dropout, Ops
from hwdemo.models.catalog import SHIPPED
from hwdemo.models.fast import machine
from hwdemo.models.fast.batcher import _split_evenly
from hwdemo.models.fast.precision import freeze_in_int8
from hwdemo.training import loop

EXAMPLES = [
    "A stunning film that deserves every award.",
    "The music is loud and the plot is hard to follow.",
    "An outstanding thriller with a gripping finish.",
    "A pleasant way to spend a rainy afternoon.",
    "The jokes land and the two leads have real chemistry.",
    "A charming film with a clever ending.",
]
AVAILABLE = machine.precisions(machine.best_device())
TEXTS = [*EXAMPLES, "good", "", "not bad, not good: a film that is long but never quite dull " * 7]
TEXTS += [text.replace(word, "[MASK]") for text in EXAMPLES for word in text.split()[1:5]]

needs_int8 = pytest.mark.skipif("int8" not in AVAILABLE, reason="needs x86 with AVX2")
FAST = [
    pytest.param("int8", marks=needs_int8),
    pytest.param("bfloat16"),
]


def kernel_ops():
    from hwdemo.models.fast.int8 import KernelOps  # needs Numba

    return KernelOps()


def shipped(model, precision):
    return classifier_of(checkpoint.load(SHIPPED / "sst2" / model), precision)


@pytest.fixture(scope="module")
def plain_answers():
    return score(shipped("orig", "float32"), TEXTS)


@pytest.mark.slow
@pytest.mark.parametrize("precision", FAST)
def test_shipped_orig_is_faithful(precision, plain_answers):
    if precision not in AVAILABLE:
        pytest.skip(f"this machine has no fast {precision}")
    answers = score(shipped("orig", precision), TEXTS)
    clear = abs(plain_answers[:, 0] - 0.5) > 0.1
    assert (answers.argmax(axis=1) == plain_answers.argmax(axis=1))[clear].all()
    assert abs(answers - plain_answers).mean() < 0.01


@pytest.mark.parametrize("precision", FAST)
@pytest.mark.parametrize("defence", [{}, {"shuffle": True}, {"regenerate": True, "shuffle": True}])
def test_the_same_draws_give_nearly_the_same_answers(tiny, precision, defence):
    plain, fast = (score(classifier_of(tiny(**defence), chosen), TEXTS[:8]) for chosen in ("float32", precision))
    # The median, because rounding can tip a sample or a top-five choice the other way.
    assert 0 < np.median(abs(plain - fast)) < 0.1 * plain[:, 0].std()


@pytest.mark.parametrize("precision", ["float32", pytest.param("int8", marks=needs_int8)])
def test_a_text_alone_gets_its_answer_in_a_batch(tiny, precision):
    classifier = classifier_of(tiny(regenerate=True, shuffle=True), precision)
    texts = list(dict.fromkeys(TEXTS))
    alone = np.concatenate([score(classifier, [text]) for text in texts])
    np.testing.assert_allclose(score(classifier, texts), alone, atol=1e-5)


@needs_int8
@pytest.mark.parametrize("model", ["orig", "reg_as"])
def test_the_batch_changes_nothing_on_the_shipped_models(model):
    texts = [text for text in dict.fromkeys(TEXTS) if text][:12]
    alone = [hwdemo.predict([text], model=model, seed=0)[0]["positive"] for text in texts]
    assert [answer["positive"] for answer in hwdemo.predict(texts, model=model, seed=0)] == alone


@needs_int8
@given(lengths=st.lists(st.integers(0, 70), min_size=1, max_size=5))
def test_attention_kernels_equal_plain_attention(lengths):
    from hwdemo.models.bert import Layer
    from hwdemo.models.fast.int8 import Int8Layer
    from hwdemo.models.tokenizer import Tokenizer

    torch.manual_seed(0)
    batch = Tokenizer.batch(SimpleNamespace(cls_id=2, sep_id=3), [[2, *[9] * n, 3] for n in lengths])
    layer = SimpleNamespace(heads=3, qkv=torch.nn.Identity(), dropout=torch.nn.Identity())
    layer.project = partial(Layer.project, layer)
    qkv = torch.randn(len(batch.input_ids), 3 * 3 * 24) * 2
    (expected, plain_values), (weights, values) = (
        Layer.attention_weights(layer, qkv, batch),
        Int8Layer.attention_weights(layer, qkv, batch),
    )
    torch.testing.assert_close(weights, expected, atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(
        Int8Layer.mix(layer, weights, values, batch), Layer.mix(layer, weights, plain_values, batch)
    )


@needs_int8
@given(blocks=st.integers(1, 3), inner=st.integers(1, 90), columns=st.integers(1, 200))
def test_every_int8_product_is_exact(blocks, inner, columns):
    from hwdemo.models.fast.matmul import SevenBitMatmul, matmuls

    torch.manual_seed(0)
    x, scales = torch.randint(256, (24 * blocks, inner)), torch.rand(columns)
    for matmul in [*matmuls(), SevenBitMatmul]:
        weight = torch.randint(-matmul.LARGEST_WEIGHT, matmul.LARGEST_WEIGHT + 1, (columns, inner))
        assert torch.equal(torch.from_numpy(matmul(weight.char(), scales)(x.byte().numpy())), x @ weight.T * scales)


@needs_int8
@given(
    rows=st.lists(st.lists(st.integers(-127, 127), min_size=16, max_size=16), min_size=1, max_size=12),
    sign=st.sampled_from([-1, 1]),
)
@example(rows=[[127] * 16, [-127] * 16, [32] * 16, [33] * 16], sign=1)
def test_no_input_overflows_the_avx2_product(rows, sign):
    from hwdemo.models.fast.matmul import Avx2Matmul

    weight = sign * torch.tensor(rows)
    worst = 255 * torch.cat([weight > 0, weight < 0]).repeat(Avx2Matmul.ROWS, 1)
    answer = Avx2Matmul(weight.char(), torch.ones(len(rows)))(worst.byte().numpy())
    assert np.array_equal(answer, worst @ weight.T)


@pytest.mark.slow
@needs_int8
def test_training_through_int8_layers_follows_the_float32_gradient():
    folder, gradients = SHIPPED / "sst2/orig", []
    for int8 in (False, True):
        model = checkpoint.build(read_card(folder))
        loop.add_adapters(model.bert, rank=12, bfloat16=False)
        if int8:
            freeze_in_int8(model.bert, model.tokenizer)
        trained = loop.trainable(model.bert)
        for name, tensor in checkpoint.read_weights(folder).items():
            trained[name].data.copy_(tensor)
        batch = pack(model, EXAMPLES)
        model(batch, [], torch.zeros(len(EXAMPLES), dtype=torch.long)).loss.backward()
        gradients.append(torch.cat([p.grad.flatten() for p in trained.values() if p.grad is not None]))
    plain, fast = gradients
    assert 0 < (fast - plain).norm() < 0.3 * plain.norm()


@pytest.mark.parametrize(
    ("features", "recipe", "variable", "expected"),
    [
        ({"avx2"}, "adapter", "", "int8"),
        ({"avx2"}, "adapter", "float32", "float32"),
        ({"avx2"}, "paper", "", "float32"),
        ({"avx2", "avx512_bf16"}, "adapter", "", "bfloat16"),
        ({"neon"}, "adapter", "", "float32"),
    ],
)
def test_only_adapters_train_in_int8_and_only_without_bfloat16(monkeypatch, features, recipe, variable, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features, True))
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("HWDEMO_PRECISION", variable)
    assert loop.training_precision(loop.RECIPES[recipe], torch.device("cpu")) == expected


@needs_int8
@given(rows=st.integers(1, 40), width=st.integers(5, 40), k=st.integers(1, 5), seed=st.integers(0, 99))
def test_the_top_columns_kernel_equals_topk(rows, width, k, seed):
    torch.manual_seed(seed)
    values, allowed = torch.rand(rows, 3, width) ** 8, torch.rand(rows, width) < 0.6
    fast, plain = kernel_ops().top_columns(values, allowed, k), Ops().top_columns(values, allowed, k)
    ranked = values.masked_fill(~allowed[:, None], -1)
    assert torch.equal(ranked.gather(-1, fast), ranked.gather(-1, plain))
    assert (fast.sort().values.diff() > 0).all()


@needs_int8
@pytest.mark.parametrize("width", [1, 7, 512, 1300])
def test_the_sampling_kernel_equals_plain_sampling(width):
    torch.manual_seed(0)
    logits, u = torch.randn(2000, width) * 5, torch.rand(2000)
    assert (kernel_ops().sample_columns(logits, u) == Ops().sample_columns(logits, u)).float().mean() > 0.998


@pytest.mark.parametrize(
    ("features", "best"),
    [
        ({"avx"}, "float32"),
        ({"avx2"}, "int8"),
        ({"avx2", "avx512_vnni", "avx512_bf16"}, "int8"),
        ({"neon", "bf16"}, "bfloat16"),
    ],
)
def test_the_processor_picks_the_precision(monkeypatch, features, best):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features, True))
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    assert machine.precisions(torch.device("cpu"))[0] == best


def test_one_variable_gives_plain_float32(monkeypatch):
    monkeypatch.setenv("HWDEMO_PRECISION", "float32")
    assert machine.choose_precision() == "float32"
    monkeypatch.setenv("HWDEMO_PRECISION", "int4")
    with pytest.raises(hwdemo.InputError, match="HWDEMO_PRECISION"):
        machine.choose_precision()


@pytest.mark.slow
def test_threads_follow_the_quota_not_the_host():
    code = "import torch; from hwdemo.models.fast.machine import *; limit_threads(); print(torch.get_num_threads())"
    quota = os.environ | {"OMP_NUM_THREADS": "64", "LOKY_MAX_CPU_COUNT": "1"}  # joblib's stand-in for a quota
    assert subprocess.check_output([sys.executable, "-c", code], env=quota, text=True) == "1\n"


def test_sharing_out_texts_is_not_quadratic():
    class Length(int):
        comparisons = 0

        def __radd__(self, other):
            return Length(int(self) + int(other))

        __add__ = __radd__

        def __lt__(self, other):
            Length.comparisons += 1
            return int(self) < int(other)

    shares = _split_evenly([Length(5 + number % 30) for number in range(4000)], 400)
    assert sorted(map(len, shares)) == [10] * 400 and Length.comparisons < 20 * 4000


@pytest.mark.slow
@needs_int8
def test_numba_told_to_compile_for_any_processor_takes_a_slower_path():
    code = "import hwdemo; print(hwdemo.predict('A wonderful film.', model='orig')[0]['positive'] > 0.9)"
    generic = os.environ | {"NUMBA_CPU_NAME": "generic"}
    assert subprocess.check_output([sys.executable, "-c", code], env=generic, text=True) == "True\n"


@pytest.fixture
def kernel_copy(tmp_path):
    """The folder of the kernels in a copy of the package, and a function that runs one there."""
    shutil.copytree(Path(hwdemo.__file__).parent, tmp_path / "hwdemo", ignore=shutil.ignore_patterns("__pycache__"))
    code = "from hwdemo.models.fast.kernels.selection import *\n"
    code += "print(sample_columns(np.float32([[0, -9]]), np.float32([0.9])))"

    def run(**environment):
        return subprocess.check_output(
            [sys.executable, "-B", "-c", code], cwd=tmp_path, env=os.environ | environment, text=True
        )

    return tmp_path / "hwdemo/models/fast/kernels", run


@pytest.mark.slow
@needs_int8
def test_the_kernels_cache_follows_every_source_file(kernel_copy):
    folder, run = kernel_copy
    assert run() == "[0]\n" and list(folder.glob("__pycache__/*.nbi"))
    (folder / "compiler.py").write_text((folder / "compiler.py").read_text().replace("float32(-80)", "float32(-0.1)"))
    assert run() == "[1]\n"


@pytest.mark.slow
@needs_int8
def test_the_kernels_run_with_no_writable_cache_folder(kernel_copy):
    folder, run = kernel_copy
    (blocked := folder / "__pycache__").write_text("a file")
    assert run(XDG_CACHE_HOME=str(blocked), HOME=str(blocked)) == "[0]\n"


def test_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed():
    def drop():
        torch.manual_seed(0)
        return Dropout(0.1)(torch.ones(1001, 201))

    assert (drop() == 0).float().mean() == pytest.approx(0.1, abs=0.003) and drop().mean() == pytest.approx(
        1, abs=0.004
    )
    assert torch.equal(drop(), drop()) and Dropout(0.1).eval()(torch.ones(99)).all()
