"""Filters, pipelines, functions without scores, models in a module, and words that must stay."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
import transformers
from test_outside_precision import logits, save
from toys import Toy, attack

import hwdemo
from hwdemo.attacks import ATTACKS
from hwdemo.cli import main
from hwdemo.core import Input
from hwdemo.text.thesaurus import read_thesaurus

TEXTS = ["a good film", "dull", "the plot was very bad", "so so"]
SENTIMENT = ["negative", "positive"]
NAMES = {"id2label": {0: "toxic", 1: "Insult", 2: "threat"}}
REVIEW = "The long story about the town is wonderful"


def scores(model, texts=TEXTS):
    return np.array([list(answer.values()) for answer in hwdemo.predict(texts, model=model)])


@pytest.mark.parametrize(
    ("config", "probability"),
    [
        (NAMES | {"problem_type": "multi_label_classification"}, lambda found: found.sigmoid()[:, 1]),
        ({"num_labels": 1}, lambda found: found.sigmoid()[:, 0]),
        (NAMES, lambda found: found.softmax(-1)[:, 1]),
    ],
    ids=["multi-label", "one logit", "one of several"],
)
def test_a_filter_decides_at_its_threshold(tmp_path, config, probability):
    expected = probability(logits(*save(tmp_path, **config), map(Input, TEXTS))).numpy()
    threshold = float(np.median(expected))
    guard, other = (hwdemo.from_pretrained(tmp_path, label="insult", threshold=t) for t in (threshold, None))
    assert guard.labels == ("not insult", "insult") and guard.version != other.version
    assert scores(guard).argmax(axis=1).tolist() == (expected > threshold).tolist()
    assert scores(other)[:, 1] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, 'toxic, insult, threat.*label="toxic"'),
        ({"label": "rude"}, "toxic, insult, threat"),
        ({"threshold": 0.8}, "needs a `label`"),
        ({"label": "toxic", "threshold": 80}, "between 0 and 1"),
        ({"label": "toxic", "threshold": float("nan")}, "between 0 and 1"),
        ({"label": "toxic", "tokenizer": "bert"}, "for a loaded model"),
    ],
)
def test_a_filter_that_is_not_fully_named_is_refused(tmp_path, options, message):
    save(tmp_path, problem_type="multi_label_classification", **NAMES)
    with pytest.raises(hwdemo.HwdemoError, match=message):
        hwdemo.from_pretrained(tmp_path, **options)


def test_a_pipeline_and_a_loaded_model_answer_as_their_folder_and_stay_as_they_are(tmp_path):
    network, tokenizer = save(tmp_path)
    pipeline = transformers.pipeline("text-classification", model=network, tokenizer=tokenizer, device="cpu")
    network.train().requires_grad_(True)
    piped, loaded = hwdemo.from_pretrained(pipeline), hwdemo.from_pretrained(network, tokenizer=tokenizer)
    assert scores(piped).tolist() == scores(loaded).tolist() == scores(hwdemo.from_pretrained(tmp_path)).tolist()
    assert piped.version == loaded.version
    assert network.training and all(parameter.requires_grad for parameter in network.parameters())
    with pytest.raises(hwdemo.InputError, match="tokenizer"):
        hwdemo.from_pretrained(network)
    with pytest.raises(hwdemo.ModelError, match="Use from_function"):
        hwdemo.from_pretrained(type("MineForSequenceClassification", (type(network),), {})(network.config))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Positive", [0, 1]),
        (np.str_("negative"), [1, 0]),
        (1, [0, 1]),
        ({"positive": 0.25, "negative": 0.75}, [0.75, 0.25]),
        (np.False_, [1, 0]),
        ({"label": "NEGATIVE", "score": 0.75}, [0.75, 0.25]),
        ([{"label": "LABEL_1", "score": 0.75}, {"label": "LABEL_0", "score": 0.25}], [0.25, 0.75]),
    ],
)
def test_a_function_may_return_classes_or_label_dictionaries(answer, expected):
    assert scores(hwdemo.from_function(lambda texts: [answer] * len(texts), SENTIMENT), ["so"]).tolist() == [expected]


def test_labels_that_are_numbers_are_never_taken_for_indices():
    assert scores(hwdemo.from_function(lambda texts: np.ones(len(texts), int), [1, 2]), ["so"]).tolist() == [[1, 0]]
    with pytest.raises(hwdemo.ModelError, match="'0', which is not one of its labels"):
        scores(hwdemo.from_function(lambda texts: [0] * len(texts), [1, 2]))


@pytest.mark.parametrize(("labels", "answer"), [([True, False], 1), ([1, 0], True)])
def test_true_is_the_class_one_wherever_it_stands(labels, answer):
    assert scores(hwdemo.from_function(lambda texts: [answer] * len(texts), labels), ["so"]).tolist() == [[1, 0]]


def keyword(texts):
    return np.array([[0.4 - 0.3 * ("wonderful" in text), 0.6 + 0.3 * ("wonderful" in text)] for text in texts])


def test_flat_scores_are_pointed_out():
    hidden = hwdemo.from_function(lambda texts: keyword(texts).argmax(axis=1), SENTIMENT, "hidden")
    models, options = [hidden, hwdemo.from_function(keyword, SENTIMENT, "open")], {"edits": "paper"}
    (note,) = hwdemo.compare(REVIEW, models=models, **options).notes
    assert note.lower().startswith("hidden’s scores are flat")
    report = hwdemo.evaluate(pd.DataFrame({"text": [REVIEW], "label": ["positive"]}), models=models, attacks=["pwws"])
    assert report.summary["rows_with_flat_scores"].tolist() == [1, 0] and "flat scores" in repr(report)


@pytest.fixture
def module(tmp_path, monkeypatch):
    made = "hwdemo.from_function(lambda texts: ['ham'] * len(texts), ['ham', 'spam'])"
    (tmp_path / "my_filter.py").write_text(f"import hwdemo\nnumber, model = 1, {made}\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    sys.modules.pop("my_filter", None)


def test_the_command_line_takes_a_model_from_a_module(module, capsys):
    options = ["--edits", "paper", "--json", "--protect", "Story", "the town"]
    assert main(["attack", "--models", "py:my_filter:model", *options, REVIEW]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["runs"][0]["label"], record["protect"], record["targets"]) == ("ham", ["story", "the town"], 2)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("py:my_filter", "MODULE:NAME"), ("py:absent:model", "No module named"), ("py:my_filter:number", "has no number")],
)
def test_a_module_without_that_model_is_refused(module, capsys, name, cause):
    assert main(["attack", REVIEW, "--models", name]) == 2 and cause in capsys.readouterr().err


@pytest.mark.parametrize("name", ATTACKS)
@pytest.mark.parametrize("edits", ["paper", "meaning"])
def test_protected_words_stay(name, edits):
    text = "WONDERFUL fun, a good story and a good cast"
    run = attack(Toy(bias=4, ripple=1), text, name, edits=edits, protect=["wonderful", "good cast"])
    assert {target.word for target in run.ranking} == {"fun", "good", "story"}
    assert run.final_text.startswith("WONDERFUL ") and run.final_text.endswith(" good cast")


def test_a_protected_article_stays():
    synonyms = read_thesaurus({"wonderful": ["excellent", "fine"]})
    run = attack(Toy(), "What a wonderful film", "pwws", edits="meaning", synonyms=synonyms, protect=["what a"])
    assert run.final_text == "What a fine film"


def test_protected_words_are_in_the_record_and_decide_what_resumes(tmp_path):
    model, table = (
        hwdemo.from_function(keyword, SENTIMENT, version="1"),
        pd.DataFrame({"text": [REVIEW], "label": ["positive"]}),
    )
    comparison = hwdemo.compare(REVIEW, models=[model], edits="paper", protect="Wonderful")
    comparison.save(tmp_path / "run.json")
    assert hwdemo.load(tmp_path / "run.json").protect == ("wonderful",)
    for protect, stays in (([], False), (["wonderful"], True), (["WONDERFUL"], True)):
        report = hwdemo.evaluate(table, models=[model], attacks=["pwws"], protect=protect, out=tmp_path / "out")
        assert ("wonderful" in report.rows["final_text"][0]) == stays
    assert len(list(tmp_path.glob("out/*/*/*/setup.json"))) == 2


@pytest.mark.parametrize(("protect", "cause"), [([3], "not 3"), (["?"], "not '.'"), (["a"] * 1001, "limit is 1,000")])
def test_bad_words_to_protect_are_refused(protect, cause):
    with pytest.raises(hwdemo.InputError, match=cause):
        hwdemo.compare(REVIEW, protect=protect)
