"""A user's own model in, and texts, tables and figures out."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import datasets
import nbformat
import numpy as np
import pandas as pd
import pytest
import transformers
from nbclient import NotebookClient
from playwright.sync_api import expect
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from visiting import MARKUP, REVIEW, connect, finish, open_tab, serving, settled, start, timeless, upload

import hwdemo
from hwdemo.cli import main
from hwdemo.evaluation import running
from hwdemo.evaluation.scoring import row_seed
from hwdemo.findings.stored import SHIPPED

ROOT = Path(__file__).parents[1]
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SENTIMENT = ["negative", "positive"]
TABLE = pd.DataFrame(
    {"text": ["a good story", "a dull story", "=good, good cast"], "label": ["positive", "negative", "positive"]}
)


def keyword(texts):
    return [[0.1, 0.9] if "good" in text else [0.8, 0.2] for text in texts]


@pytest.fixture
def mine():
    return hwdemo.from_function(keyword, SENTIMENT)


@pytest.fixture(scope="module", params=[pytest.param("distilbert", marks=pytest.mark.slow), "scikit-learn"])
def real(request):
    """A model, and its own library's probability that each text is positive."""
    if request.param == "distilbert":
        pipeline = transformers.pipeline("text-classification", DISTILBERT, top_k=None)
        own = lambda texts: [next(x["score"] for x in row if x["label"] == "POSITIVE") for row in pipeline(texts)]  # noqa: E731
        with pytest.MonkeyPatch.context() as patches:
            patches.setenv("HWDEMO_PRECISION", "float32")
            return hwdemo.from_pretrained(DISTILBERT), own
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100)).fit(TABLE.text, TABLE.label)
    return hwdemo.from_function(pipeline.predict_proba, pipeline.classes_), lambda texts: pipeline.predict_proba(texts)[
        :, 1
    ]


def save_classifier(base, folder, **config):
    transformers.set_seed(0)
    transformers.BertForSequenceClassification.from_pretrained(base, **config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(base).save_pretrained(folder)
    return folder


def test_a_real_model_goes_through_predict_compare_and_evaluate(real):
    model, own = real
    texts = list(TABLE.text)
    assert [a["positive"] for a in hwdemo.predict(texts, model=model)] == pytest.approx(own(texts), abs=1e-4)
    ours, theirs = hwdemo.compare(texts[0], attack="textbugger", models=[model, "reg_as"]).runs
    assert (ours.model, ours.draws, theirs.draws > 1) == (model.name, 1, True) and ours.edits
    assert ours.final_probabilities["positive"] == pytest.approx(own([ours.final_text])[0], abs=1e-4)
    report = hwdemo.evaluate(TABLE, models=[model], attacks=["none", "textbugger"])
    right = (np.array(own(list(report.rows.final_text))) > 0.5) == (report.rows.label == "positive")
    assert list(report.rows.correct) == list(right) and report.summary.accuracy[0] == 100 > report.summary.accuracy[1]


@pytest.mark.slow
def test_a_real_model_is_served_and_a_visitor_can_name_no_other(real, visit):
    model, _ = real
    with serving(models=[model]) as (address, _):
        page = settled(visit(address))
        start(page, "a good story", "TextBugger")
        finish(page)
        expect(page.locator("#race .hw-name")).to_contain_text([model.name, "REG+AS"])
        expect(page.locator("#rankings")).to_contain_text(model.name)
        open_tab(page, "Your data")
        upload(page, TABLE.head(1).to_csv())
        expect(page.locator("#rows")).to_contain_text(f"{model.name}’s accuracy under attack")
        page.close()
        with pytest.raises(Exception, match="Unknown model"):
            connect(address).predict(text="good", models=[f"hf:{DISTILBERT}"], api_name="/compare")
        with pytest.raises(Exception, match="the limit is 128 word pieces"):
            connect(address).predict(text="good " * 130, models=[model.name], api_name="/compare")


@pytest.mark.slow
def test_serve_offers_a_model_with_its_own_classes():
    code = "import hwdemo; hwdemo.serve([hwdemo.from_function(lambda t: [[.9, .1]] * len(t), ['ham', 'spam'])])"
    with subprocess.Popen([sys.executable, "-u", "-c", code], stdout=subprocess.PIPE, text=True) as app:
        try:
            address = next(line for line in app.stdout if "Running on" in line).split()[-1]
            record = connect(address).predict(text="cheap pills", task="mine", models=["mine"], api_name="/compare")
        finally:
            app.terminate()
    assert record["runs"][0]["answer"] == "ham"


def test_labels_are_matched_by_name_and_numbers_that_could_mean_either_are_refused():
    backwards = hwdemo.from_function(lambda texts: np.fliplr(keyword(texts)), ["Positive", "NEGATIVE"])
    assert hwdemo.predict("good", model=backwards) == [{"negative": 0.1, "positive": 0.9}]
    numbered, options = TABLE.assign(label=[1, 0, 1]), {"models": [backwards], "attacks": ["none"]}
    with pytest.raises(hwdemo.InputError, match="mine reads as 0=positive,1=negative"):
        hwdemo.evaluate(numbered, **options)
    for named in ({"task": "sst2"}, {"label_map": {0: "negative", 1: "positive"}}):
        assert hwdemo.evaluate(numbered, **options, **named).summary.accuracy[0] == 100


def test_unnamed_classes_are_never_taken_for_a_tasks(tiny_base, tmp_path, capsys):
    folder = save_classifier(tiny_base, tmp_path / "My Model")
    unnamed = hwdemo.from_pretrained(folder)
    assert hwdemo.compare("good film", models=[unnamed]).runs[0].answer in ("label_0", "label_1")
    for options in ({"task": "sst2", "models": [unnamed]}, {"models": [unnamed, "orig"]}):
        with pytest.raises(hwdemo.InputError, match=r"label_0, label_1.*labels="):
            hwdemo.compare("good film", **options)
    assert (
        main(["attack", "--json", "--labels", "positive", "negative", "--models", f"hf:{folder}", "orig", "good"]) == 0
    )
    run = json.loads(capsys.readouterr().out)["runs"][0]
    assert run["model"] == "my-model"
    assert run["probabilities"]["positive"] == pytest.approx(hwdemo.predict("good", model=unnamed)[0]["label_0"])


def test_pairs(tiny_base, tmp_path, monkeypatch):
    monkeypatch.setenv("HWDEMO_PRECISION", "float32")
    labels, seen = ["contradiction", "neutral", "entailment"], []
    model = hwdemo.from_pretrained(save_classifier(tiny_base, tmp_path, id2label=dict(enumerate(labels))))
    function = hwdemo.from_function(
        lambda pairs: seen.extend(pairs) or [[0.6, 0.3, 0.1]] * len(pairs), labels, pair=True
    )
    comparison = hwdemo.compare("a good film", models=[model, function], premise="the plot", edits="paper")
    expected = transformers.pipeline("text-classification", str(tmp_path))(
        {"text": "the plot", "text_pair": "a good film"}
    )
    assert comparison.task == "snli" and [run.answer for run in comparison.runs] == [expected["label"], "contradiction"]
    assert comparison.runs[0].probabilities[expected["label"]] == pytest.approx(expected["score"], abs=1e-5)
    assert {premise for premise, _ in seen} == {"the plot"} and ("the plot", "a [UNK] film") in seen


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: [[-1.2, 3.4]] * len(texts), "logits"),
        (lambda texts: [[float("nan"), 1]] * len(texts), "NaN"),
        (lambda texts: [0.3] * len(texts), r"shape \(1,\), not \(1, 2\)"),
        (lambda texts: ["glad"] * len(texts), "'glad', which is not one of its labels"),
        (lambda texts: [{"score": 0.9}] * len(texts), "must return, for each text"),
        (lambda texts: [{"label": "positive", "score": 0.2}] * len(texts), "top_k=None"),
        (lambda texts: np.random.default_rng().dirichlet([1, 1], len(texts)), "random=True"),
    ],
)
def test_an_impossible_answer_is_an_error(function, message):
    with pytest.raises(hwdemo.ModelError, match=message):
        hwdemo.compare("a good story", models=[hwdemo.from_function(function, SENTIMENT)])


def test_a_random_function_is_judged_on_fresh_answers_and_predict_averages_them():
    rng = np.random.default_rng(0)
    model = hwdemo.from_function(lambda texts: np.eye(2)[rng.binomial(1, 0.9, len(texts))], SENTIMENT, random=True)
    (run,) = hwdemo.compare("a good story", models=[model], attacker="nagging").runs
    assert (run.stop, run.verdict, run.draws >= 8) == ("flip", "held", True)
    assert hwdemo.predict("good", model=model, draws=500)[0]["positive"] == pytest.approx(0.9, abs=0.04)
    copies = [answer["positive"] for answer in hwdemo.predict(["so so"] * 3, seed=1)]
    assert hwdemo.predict("so so", seed=1, draws=3)[0]["positive"] == pytest.approx(np.mean(copies))


def test_a_model_that_is_no_classifier_or_brings_code_is_refused(tiny_base, tmp_path):
    with pytest.raises(hwdemo.ModelError, match="not a trained classifier"):
        hwdemo.from_pretrained(tiny_base)
    with pytest.raises(hwdemo.ModelError, match="one class of several"):
        hwdemo.from_pretrained(save_classifier(tiny_base, tmp_path / "scores", num_labels=1))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(hwdemo.ModelError, match="never runs"):
        hwdemo.from_pretrained(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_stored_rows_are_resumed_only_for_a_model_known_to_be_the_same(tmp_path, tiny_base, monkeypatch):
    attacked, attack_row = [], running.attack_row
    monkeypatch.setattr(running, "attack_row", lambda *args: attacked.append(args[1]) or attack_row(*args))

    def is_resumed(model):
        attacked.clear()
        report = hwdemo.evaluate(TABLE, models=[model], attacks=["textbugger"], out=tmp_path / "out")
        assert report.comparison(0).runs[0].final_text == report.rows.final_text[0]
        return not attacked

    versions = [None, None, "1", "1", "2"]
    assert [is_resumed(hwdemo.from_function(keyword, SENTIMENT, version=v)) for v in versions] == [0, 0, 0, 1, 0]
    folder = save_classifier(tiny_base, tmp_path / "model")
    orders = [SENTIMENT, SENTIMENT, SENTIMENT[::-1]]
    assert [is_resumed(hwdemo.from_pretrained(folder, labels)) for labels in orders] == [0, 1, 0]
    save_classifier(tiny_base, folder, initializer_range=0.5)
    assert not is_resumed(hwdemo.from_pretrained(folder, SENTIMENT))


def test_a_path_a_frame_and_a_dataset_give_the_same_report(mine, tmp_path):
    TABLE.to_csv(tmp_path / "rows.csv", index=False)
    named = datasets.Dataset.from_pandas(TABLE).cast_column("label", datasets.ClassLabel(names=SENTIMENT[::-1]))
    reports = [hwdemo.evaluate(data, models=[mine], attacks="pwws") for data in (TABLE, tmp_path / "rows.csv", named)]
    assert all(
        r.summary.equals(reports[0].summary) and r.rows.final_text.equals(reports[0].rows.final_text) for r in reports
    )
    assert [list(report.rows.row) for report in reports[:2]] == [[0, 1, 2], [2, 3, 4]]
    for data, message in (
        (TABLE.assign(text=["a", None, "b"]), "row 1: The text is empty"),
        (TABLE[["text"]], "label_column="),
    ):
        with pytest.raises(hwdemo.InputError, match=message):
            hwdemo.evaluate(data, models=[mine])


def test_a_row_opens_as_the_comparison_that_was_scored():
    report = hwdemo.evaluate(TABLE, models=["noise"], attacks=["none", "textbugger"], seed=2)
    again = hwdemo.compare(
        TABLE.text[1], "sst2", "textbugger", ["noise"], label="negative", edits="paper", seed=row_seed(2, 1), draws=32
    )
    assert timeless(report.comparison(1).to_dict()) == timeless(again.to_dict())
    with pytest.raises(hwdemo.InputError, match="was not attacked"):
        report.comparison(3)


def test_the_summary_is_saved_for_a_paper(tmp_path):
    report = hwdemo.evaluate(
        TABLE, models=[hwdemo.from_function(keyword, SENTIMENT, "my_model")], attacks=["none", "pwws"]
    )
    for ending in ("csv", "md", "tex"):
        report.save(tmp_path / f"table.{ending}")
    assert list(pd.read_csv(tmp_path / "table.csv").accuracy) == list(report.summary.accuracy) == [100, 33.3]
    assert r"my\_model & pwws" in (tex := (tmp_path / "table.tex").read_text()) and r"accuracy, \%" in tex
    assert "| 33.3 (" in (tmp_path / "table.md").read_text() and "33.3" in repr(report)
    with pytest.raises(hwdemo.InputError, match=r"must end in one of \.csv, \.md, \.tex"):
        report.save(tmp_path / "table.pdf")


def test_texts_are_saved_after_a_resume_and_can_be_trained_on(train):
    train("--model", "orig", "--epochs", "20")
    words = ["evaluate", "--checkpoints", "runs/1", "--data", "data", "--models", "orig", "--attacks", "textbugger"]
    assert main([*words, "--limit", "2", "--store-no-texts"]) == 0
    assert not any("was" in file.read_text() for file in Path("runs/results").rglob("*.jsonl"))
    assert main([*words, "--limit", "4"]) == 0
    for name in ("texts.csv", "texts.jsonl", "texts.parquet"):
        assert main([*words, "--limit", "6", "--save-texts", name]) == 0
    tables = pd.read_csv("texts.csv"), pd.read_json("texts.jsonl", lines=True), pd.read_parquet("texts.parquet")
    assert all(list(table.final_text) == list(tables[0].final_text) for table in tables)
    assert len(tables[0]) == 6 and (tables[0].final_text != tables[0].text).all()
    assert train("--data", "texts.jsonl", "--text-column", "final_text", "--model", "orig", "--steps", "2") == 0
    assert main([*words, "--save-texts", "data/test.csv"]) == 2 and "label" in Path("data/test.csv").read_text()[:10]


def test_the_committed_results_hold_no_text():
    assert not any(b'"record"' in file.read_bytes() for file in SHIPPED.rglob("rows-*.jsonl"))


def test_a_comparison_shows_itself_and_is_saved_and_loaded(mine, tmp_path):
    comparison = hwdemo.compare(f"good {MARKUP}", attack="textbugger", models=[mine])
    assert (
        len(repr(comparison)) < 140 and "<img" not in comparison._repr_html_() and "Fooled" in comparison._repr_html_()
    )
    assert comparison.figure("rankings").data[0].name.startswith("mine")
    for ending in ("json", "html", "csv"):
        comparison.save(tmp_path / f"run.{ending}")
    assert hwdemo.load(tmp_path / "run.json") == comparison == pickle.loads(pickle.dumps(comparison))
    assert main(["attack", "--models", "orig", "--save", str(tmp_path / "own.json"), "superb"]) == 0
    assert hwdemo.load(tmp_path / "own.json").text == "superb"
    for refused in (
        lambda: comparison.figure("pie"),
        lambda: comparison.save(tmp_path / "no/run.json"),
        lambda: hwdemo.load(tmp_path),
    ):
        with pytest.raises(hwdemo.InputError):
            refused()


def test_a_long_text_is_taken_up_to_its_models_limit(mine):
    assert hwdemo.predict(" ".join([REVIEW] * 20), model="orig")[0]["positive"] > 0.9
    (run,) = hwdemo.compare("It is what it is. " * 400 + "A good film.", models=[mine], attack="beam").runs
    assert (run.verdict, run.meaning_kept) == ("fooled", True)


def test_an_attack_that_outgrows_the_model_is_undecided(tiny_base, tmp_path):
    short = hwdemo.from_pretrained(
        save_classifier(tiny_base, tmp_path, max_position_embeddings=16, ignore_mismatched_sizes=True)
    )
    comparison = hwdemo.compare("good film " * 7, attack="textbugger", models=[short], edits="paper")
    assert comparison.runs[0].stop == "length" and "too long" in comparison._repr_html_()
    with pytest.raises(hwdemo.InputError, match="18 word pieces; the limit is 16"):
        hwdemo.compare("good film " * 8, models=[short])
    assert hwdemo.evaluate(pd.DataFrame({"text": ["good " * 50], "label": "label_0"}), models=[short]).rows.cut.all()


def test_the_defence_goes_on_a_users_bert_and_another_architecture_is_refused(train, tiny_base, tmp_path, capsys):
    folder = save_classifier(tiny_base, tmp_path / "own", id2label={0: "positive", 1: "negative"})
    assert train("--base", str(folder), "--model", "orig", "--steps", "1") == 0
    theirs = hwdemo.from_pretrained(folder)
    own, ours = hwdemo.compare("a good film", models=[theirs, "orig"], checkpoints="runs/1", budget=1).runs
    assert ours.probabilities == pytest.approx(own.probabilities, abs=0.03)
    assert train("--base", DISTILBERT) == 2 and f"can be attacked as hf:{DISTILBERT}" in capsys.readouterr().err


@pytest.mark.slow
def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples/own_model.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {kind for cell in notebook.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())}
    assert {"text/html", "application/vnd.plotly.v1+json"} <= shown
    assert (pd.read_json(tmp_path / "texts.jsonl", lines=True).changed_words > 0).any() and (
        tmp_path / "table.tex"
    ).exists()
