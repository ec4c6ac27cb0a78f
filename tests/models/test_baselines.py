"""Each baseline's own mechanism, the noise control, premises and one run's settings, on the tiny BERT."""

import itertools
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import example, given
from hypothesis import strategies as st
from networks import classifier_of, pack, score
from transformers import AutoTokenizer, BertModel

import hwdemo
from hwdemo.core import MAX_TOKENS, Input
from hwdemo.core.draws import generator, generators
from hwdemo.models import MODELS, checkpoint
from hwdemo.models.classifier import Classifier
from hwdemo.models.fast import machine
from hwdemo.models.inspection import look_inside
from hwdemo.models.rewriters import cluster_synonyms, sem, substitute_randomly
from hwdemo.models.tokenizer import Tokenizer
from hwdemo.text.lexicon import nearest_synonyms
from hwdemo.training.calibration import match_noise

TEXTS = ["the film was very good and the plot was great", "a dull film", "the plot was bad and very very dull"]
INPUTS = [Input(text) for text in TEXTS]
LABELS = torch.tensor([1, 0, 0])
SYNONYMS = {"good": ["fine", "nice"], "nice": ["good"], "great": ["nice", "grand"], "film": ["movie"]}
PRECISIONS = [p for p in ("float32", "int8") if p in machine.precisions(machine.best_device())]


def prepare(tiny, name):
    model = tiny(name)
    return model, pack(model, TEXTS)


def test_fgm_adds_the_loss_one_step_uphill(tiny):
    model, batch = prepare(tiny, "fgm")
    pushes, push = [], model.perturbation
    model.EPSILON, model.perturbation = 0.05, lambda *args: pushes.append(push(*args)) or pushes[-1]
    logits, loss = model(batch, [], LABELS)
    assert [part.norm().item() for part in pushes[0].split(batch.lengths)] == pytest.approx([0.05] * 3)
    clean = F.cross_entropy(logits, LABELS)
    downhill = F.cross_entropy(model.bert.classify(model.bert.words(batch.input_ids) - pushes[0], batch), LABELS)
    assert loss - clean > clean > downhill


def test_mixup_mixes_hidden_states_and_labels_in_one_proportion(tiny):
    model, batch = prepare(tiny, "mixup")
    model.DEPTHS, model.ALPHA, rng = (1.0,), 2, np.random.default_rng(0)
    logits, loss = model(batch, [np.random.default_rng(0)], LABELS)
    _, share, partners = rng.choice((1.0,)), rng.beta(2, 2), rng.permutation(3)
    summary, truth = (
        model.bert.encode(model.bert.words(batch.input_ids), batch, batch.starts),
        F.one_hot(LABELS).float(),
    )
    mixed, soft = (share * x + (1 - share) * x[partners] for x in (summary, truth))
    assert not torch.equal(soft, truth)
    torch.testing.assert_close(
        loss, F.cross_entropy(logits, LABELS) + F.cross_entropy(model.bert.classifier_head(mixed), soft)
    )


def test_hiddencut_silences_a_tenth_from_an_attended_piece(tiny):
    model = tiny("hiddencut")
    batch = pack(model, ["good " * 18])
    weights = torch.zeros(20, 2, 20)
    weights[:, :, 4:12] = 1 / 8
    cut = model.cutter(batch, [np.random.default_rng(0)])
    assert {tuple(cut(weights).nonzero()[:, 0].tolist()) for _ in range(200)} == {(n, n + 1) for n in range(4, 12)}
    layer, x, silent = model.bert.layers[0], torch.randn(20, 48), cut(weights)
    output, plain = layer.feed_forward(x, x, silent), layer.feed_forward(x, x, None)
    torch.testing.assert_close(output[silent], layer.output_norm(layer.attention_norm(x + layer.merge(x)))[silent])
    assert torch.equal(output[~silent], plain[~silent])


def test_hiddencuts_loss_is_clean_plus_cut_plus_their_divergence(tiny):
    model, batch = prepare(tiny, "hiddencut")
    logits, loss = model(batch, generators(0, "predict", INPUTS), LABELS)
    model.cut = True
    both = [logits, model(batch, generators(0, "predict", INPUTS)).logits]
    mean = sum(x.softmax(-1) for x in both) / 2
    divergence = sum(F.kl_div(mean.log(), x.softmax(-1), reduction="batchmean") for x in both) / 2
    assert not torch.equal(*both)
    torch.testing.assert_close(loss, sum(F.cross_entropy(x, LABELS) for x in both) + divergence)


def test_hiddencut_cuts_in_prediction_only_when_asked_and_alike_in_each_precision(tiny):
    classifiers = [classifier_of(tiny("hiddencut"), precision) for precision in PRECISIONS]
    cutting = [Classifier(classifier.network, {"cut": True}) for classifier in classifiers]
    assert (classifiers[0].random, cutting[0].random) == (False, True)
    effect = abs(score(cutting[0], TEXTS) - score(classifiers[0], TEXTS)).max()
    assert abs(score(cutting[0], TEXTS) - score(cutting[-1], TEXTS)).max() < effect / 4


few_synonyms = patch("hwdemo.models.rewriters.nearest_synonyms", lambda word: SYNONYMS.get(word, ()))


@few_synonyms
def test_sem_gives_a_cluster_its_most_frequent_word():
    codes = cluster_synonyms([Input("good good good"), Input("Great great nice")], [])
    assert codes == dict.fromkeys(["fine", "nice", "great", "grand"], "good")
    text = Input("A Grand, fine and nice film", "Great", hidden=((9, 13),))
    (rewritten,) = sem(codes)([text], [None])
    assert rewritten == Input("A Good, fine and good film", "Good", hidden=((8, 12),))


@given(seed=st.integers(0, 1000), repeats=st.integers(1, 8))
def test_rse_replaces_from_two_words_to_a_quarter(seed, repeats):
    text = "a good film " * repeats
    with few_synonyms:
        new = substitute_randomly(text.split(), {}, np.random.default_rng(seed))
    changed = [(old, word) for old, word in zip(text.split(), new, strict=True) if old != word]
    assert 2 <= len(changed) <= max(2, 3 * repeats // 4) and all(word in SYNONYMS[old] for old, word in changed)


def test_the_baselines_synonyms_keep_a_words_form():
    assert "movies" in nearest_synonyms("films") and nearest_synonyms("the") == nearest_synonyms("is") == ()


def test_noise_is_set_to_the_accuracy_that_the_normal_law_gives():
    logits, labels = np.tile([0.0, 2.0], (50, 1)), np.ones(50)
    assert match_noise(logits, labels, 0.8413) == pytest.approx(2 / 2**0.5, rel=0.03)
    with pytest.raises(hwdemo.InputError, match=r"cannot match 100\.0"):
        match_noise(logits, labels, 1.0)


def test_noise_is_drawn_afresh_on_top_of_the_plain_logits(tiny):
    noisy = classifier_of(tiny(noise=1.5), "float32")
    plain, drawn = (np.diff(np.log(score(c, TEXTS[:1] * 2000))) for c in (classifier_of(tiny(), "float32"), noisy))
    assert noisy.random and drawn.mean() == pytest.approx(plain[0], abs=0.15)
    assert drawn.std() == pytest.approx(1.5 * 2**0.5, rel=0.05)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "noise"])
def test_every_model_trains_and_races(train, name):
    assert train("--model", name, "--epochs", "1") == 0
    (run,) = hwdemo.compare("the film was good", models=[name], checkpoints="runs/1").runs
    assert run.queries and (run.draws > 1) == (name in ("rse", "reg", "as", "reg_as"))
    if name == "sem":
        answers = hwdemo.predict(["a film", "a movie"], model="sem", checkpoints="runs/1")
        assert (
            answers[0] == answers[1] and checkpoint.load(Path("runs/1/sst2/sem")).card.replacements["movie"] == "film"
        )


def test_a_premise_and_its_hypothesis_are_read_as_transformers_reads_them(tiny, tiny_base):
    model = tiny()
    pairs = [("the film was good", "a fine plot"), ("dull", "very very bad")]
    batch = pack(model, [Input(text, premise) for premise, text in pairs])
    inputs = AutoTokenizer.from_pretrained(tiny_base)(
        pairs, padding=True, return_tensors="pt", return_token_type_ids=True
    )
    expected = BertModel.from_pretrained(tiny_base)(**inputs).last_hidden_state[inputs["attention_mask"].bool()]
    torch.testing.assert_close(model.bert.encode(model.bert.words(batch.input_ids), batch, None), expected)


@given(lengths=st.tuples(st.integers(1, 200), st.integers(1, 200)))
def test_the_longer_of_a_pair_gives_way(tiny_base, lengths):
    tokenizer = Tokenizer(AutoTokenizer.from_pretrained(tiny_base), 512)
    kept = [len(part.split()) for part in tokenizer.truncate(Input(*("good " * n for n in lengths)))[:2]]
    assert sum(kept) == min(sum(lengths), MAX_TOKENS - 3)
    assert all(now >= min(before, 62) for now, before in zip(kept, lengths, strict=True))


def test_a_runs_settings_are_its_own(tiny):
    shared = classifier_of(tiny(regenerate=True, shuffle=True), "float32")
    before, off = score(shared, TEXTS), Classifier(shared.network, {"regenerate": False, "shuffle": False})
    np.testing.assert_allclose(score(off, TEXTS), score(classifier_of(tiny(), "float32"), TEXTS), atol=1e-6)
    for change in ({"mask_rate": 0.9}, {"top_k": 8}, {"temperature": 0.1}):
        assert not np.array_equal(score(Classifier(shared.network, change), TEXTS), before)
    assert not off.random and np.array_equal(score(shared, TEXTS), before)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_looking_inside_shows_the_real_draw(tiny, precision):
    classifier = classifier_of(tiny(regenerate=True, shuffle=True, mask_rate=0.5), precision)
    draw = look_inside(classifier, INPUTS[0], generator(0, "predict", INPUTS[0], 0))
    assert list(draw.probabilities.values()) == score(classifier, TEXTS[:1])[0].tolist()
    assert [token.original for token in draw.tokens] == ["[CLS]", *TEXTS[0].split(), "[SEP]"]
    assert sum(token.masked for token in draw.tokens) == 5 and draw.before.shape == (2, 2, 12, 12)
    assert np.array_equal(np.sort(draw.before), np.sort(draw.after)) and (draw.before != draw.after).sum(-1).max() == 5
    assert "mask" not in vars(classifier.network)


def test_looking_inside_a_model_that_replaces_words_shows_the_text_that_it_read(tiny):
    classifier, text = classifier_of(tiny("rse"), "float32"), Input("a good film")
    draw = look_inside(classifier, text, generator(0, "predict", text, 0))
    (read,) = classifier.rewrite([text], [generator(0, "predict", text, 0)])
    assert read != text and draw.rewritten
    assert [token.original for token in draw.tokens] == list(
        map(classifier.tokenizer.token, classifier.tokenizer.encode(read))
    )
    assert list(draw.probabilities.values()) == score(classifier, [text.text])[0].tolist()


@pytest.fixture(scope="module")
def real_tokenizer():
    return Tokenizer(AutoTokenizer.from_pretrained("google-bert/bert-base-uncased"), 512)


PARTS = st.tuples(
    st.integers(0, 130), st.lists(st.sampled_from(["한국", "서울역", "[MASK]", "café", " ", "a", "…"]), max_size=70)
)


@given(parts=st.lists(PARTS.map(lambda part: "fine " * part[0] + "".join(part[1])), min_size=1, max_size=2))
@example(parts=["fine " * 125 + "서울 story"])
def test_any_text_is_cut_to_a_beginning_that_fits(real_tokenizer, parts):
    text, encode, calls = Input(*parts), real_tokenizer.encode, itertools.count()
    with patch.object(
        real_tokenizer, "encode", lambda text: encode(text) if next(calls) < 200 else pytest.fail("a hang")
    ):
        cut = real_tokenizer.truncate(text)
    assert all(map(str.startswith, parts, cut))
    assert cut == text if len(encode(text)) <= MAX_TOKENS else MAX_TOKENS - 8 <= len(encode(cut)) <= MAX_TOKENS
