"""The audit, on keyword models whose weaknesses are known."""

import json
import re
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import hwdemo
from hwdemo.cli import main

LABELS = ["ham", "spam"]
SPAM = ["Claim your prize today", "A prize is waiting for the lucky winner", "Send money and collect the prize"]
HAM = ["Lunch is ready in the kitchen", "The meeting starts after lunch", "Please bring the report tomorrow"]
TABLE = pd.DataFrame({"text": SPAM + HAM, "label": ["spam"] * 3 + ["ham"] * 3})


def keyword(name="plain", sees=lambda text: "prize" in text, scores=True, **options):
    """A filter, and the texts that it was asked about."""

    def answer(texts):
        asked.extend(texts)
        spam = np.array([(0.8 if sees(text.lower()) else 0.2) + len(text) / 1000 for text in texts])
        return np.stack([1 - spam, spam], axis=1) if scores else [LABELS[int(p > 0.5)] for p in spam]

    asked = []
    return SimpleNamespace(model=hwdemo.from_function(answer, LABELS, name, version="1", **options), asked=asked)


def figures(audit, column="robust"):
    return dict(zip(audit.summary["model"], audit.summary[column], strict=True))


def says(audit, pattern):
    return any(re.search(pattern, finding) for finding in audit.findings)


def test_a_row_counts_by_its_most_harmful_text():
    plain, constant = keyword(), keyword("constant", lambda text: True)
    audit = hwdemo.audit(TABLE, [plain.model, constant.model], budget=60)
    assert list(audit.summary.columns) == ["model", "n", "clean", "robust", "low", "high", "untested"]
    assert (figures(audit, "clean"), figures(audit)) == ({"plain": 100, "constant": 50}, {"plain": 50, "constant": 50})
    lost = audit.rows.query("model == 'plain' and correct == 0")
    assert list(lost["text"]) == SPAM and set(lost["attack"]) == {"deep"}
    assert not any("prize" in text for text in lost["final_text"])
    assert audit.by_class.query("model == 'plain'")["robust"].tolist() == [100, 0]
    assert says(audit, "upper bound") and says(audit, "does not show that it is better")
    assert says(audit, "budget of 60 queries ran out on 3 rows that plain")


def test_a_lost_row_is_not_attacked_again_and_each_attack_keeps_the_budget():
    steps = hwdemo.audit(TABLE, [keyword().model], budget=60).by_attack
    assert steps[["attack", "attacked", "taken"]].to_numpy().tolist() == [["deep", 6, 3], ["decisions", 3, 0]]
    assert (steps["queries"] <= 60 * steps["attacked"]).all()


def test_a_deterministic_models_flip_stands_when_the_audit_resumes_where_it_rounds_otherwise(tmp_path):
    first = hwdemo.audit(TABLE, [keyword().model], budget=60, out=tmp_path)
    (final,) = tmp_path.glob("*/plain/audit-*")
    shutil.rmtree(final)
    elsewhere = keyword(sees=lambda text: not any(word in text for word in ("lunch", "tomorrow")))
    assert figures(hwdemo.audit(TABLE, [elsewhere.model], budget=60, out=tmp_path)) == figures(first) == {"plain": 50}


def test_only_one_class():
    audit = hwdemo.audit(TABLE, [keyword().model], limit=2, only="SPAM")
    assert list(audit.rows["label"]) == ["spam"] * 2 and figures(audit) == {"plain": 0}


def test_hidden_scores_do_not_pass_for_robustness():
    hidden = keyword("hidden", scores=False).model
    audit = hwdemo.audit(TABLE, [hidden], only="spam", budget=200)
    assert figures(audit) == {"hidden": 0} and says(audit, "hidden’s scores are flat")


def test_a_text_that_was_made_for_a_source_is_tried():
    def sees(text):  # hiding a word, or changing any but the last, gives nothing away
        return "prize" in text or "[unk]" in text or not text.startswith(opening)

    opening = "good morning dear friend, please kindly claim your large"
    table, hidden = pd.DataFrame({"text": [f"{opening} prize"], "label": "spam"}), keyword("hidden", sees, False).model
    alone, helped = (hwdemo.audit(table, [hidden], budget=30, sources=given) for given in ([], [keyword().model]))
    assert (figures(alone), figures(helped)) == ({"hidden": 100}, {"hidden": 0})
    assert list(helped.rows["attack"]) == ["transfer from plain"] and says(helped, "Transfer beats the direct attack")


def test_scores_that_mislead_are_pointed_out():
    def answer(texts):  # the more that is edited, the surer it seems, until three words have gone
        missing = np.array([sum(word not in text.split() for word in text_words) for text in texts])
        spam = np.where(missing >= 3, 0.4, 0.6 + missing / 10)
        return np.stack([1 - spam, spam], axis=1)

    text_words = ["lucky", "winner", "should", "claim", "large", "prize", "money", "before", "midnight", "today"]
    table = pd.DataFrame({"text": [" ".join(text_words) + end for end in ("", " !", " ?")], "label": "spam"})
    audit = hwdemo.audit(table, [hwdemo.from_function(answer, LABELS, "sly")], budget=150)
    assert figures(audit) == {"sly": 0} and says(audit, "sly’s scores mislead.*3 rows")


def test_a_random_models_text_is_chosen_and_scored_on_separate_draws():
    rng = np.random.default_rng(0)
    coin = hwdemo.from_function(lambda texts: np.eye(2)[rng.binomial(1, 0.6, len(texts))], LABELS, "coin", random=True)
    table = pd.DataFrame({"text": [f"Claim prize number {n} today" for n in range(40)], "label": "spam"})
    audit = hwdemo.audit(table, [coin], budget=40, sources=[keyword().model])
    assert figures(audit)["coin"] == pytest.approx(60, abs=4) and audit.by_attack["robust"].iloc[-1] < 56
    assert says(audit, "coin is random")


def test_a_row_that_a_random_model_mostly_misses_is_searched_too():
    rng = np.random.default_rng(0)

    def answer(texts):
        spam = np.array([0.45 + rng.normal(0, 0.3) if "prize" in text else 0.01 for text in texts]).clip(0.01, 0.99)
        return np.stack([1 - spam, spam], axis=1)

    table = pd.DataFrame({"text": [f"A prize for number {n}" for n in range(12)], "label": "spam"})
    assert figures(hwdemo.audit(table, [hwdemo.from_function(answer, LABELS, random=True)], budget=200))["mine"] < 15


def test_rows_that_cannot_be_tested_are_counted_and_all_of_them_give_no_figure(tmp_path):
    table = pd.DataFrame({"text": [HAM[0], "it is so", "12 345"], "label": "ham"})
    audit = hwdemo.audit(table, [keyword().model], budget=20)
    assert figures(audit, "untested") == {"plain": 2} and says(audit, "2 rows could not be tested on plain.*no word")
    mixed = hwdemo.audit(pd.concat([TABLE[:1], table[1:]]), [keyword().model], budget=40).by_class
    assert mixed["robust"].fillna(-1).tolist() == [-1, 0]
    audit = hwdemo.audit(table[1:], [keyword().model], budget=20)
    assert np.isnan(figures(audit)["plain"]) and says(audit, "no figure") and "not tested" in repr(audit)
    audit.save(tmp_path / "none.html")
    assert "None was found" in (tmp_path / "none.html").read_text()


def test_another_model_reuses_the_searches_and_a_second_run_asks_nothing(tmp_path):
    first, again, other = keyword(), keyword(), keyword("other", lambda text: "prize" in text or "money" in text)
    alone = hwdemo.audit(TABLE, [first.model], budget=60, out=tmp_path)
    assert hwdemo.audit(TABLE, [again.model], budget=60, out=tmp_path).rows.equals(alone.rows) and not again.asked
    both = hwdemo.audit(TABLE, [again.model, other.model], budget=60, out=tmp_path)
    assert len(again.asked) < 20 < len(first.asked)
    assert both.rows.equals(hwdemo.audit(TABLE, [first.model, other.model], budget=60).rows)
    stored = "".join(file.read_text() for file in tmp_path.rglob("*.json*"))
    assert not any(text in stored for text in TABLE["text"])


@pytest.mark.parametrize("ending", ["html", "md", "json"])
def test_a_saved_report_stands_alone_and_keeps_text_as_text(tmp_path, ending):
    table = pd.DataFrame({"text": ["A prize <script>alert(1)</script> | **now**"], "label": "spam"})
    hwdemo.audit(table, [keyword().model], seed=7).save(file := tmp_path / f"audit.{ending}")
    saved = file.read_text("utf-8")
    if ending == "json":
        assert (json.loads(saved)["about"]["seed"], json.loads(saved)["rows"][0]["text"]) == (7, table["text"][0])
    else:
        assert "<del>prize</del> <ins>" in saved and "<script>alert" not in saved and "upper bound" in saved
        assert ("Plotly.newPlot" in saved) if ending == "html" else ("**now**" not in saved)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"only": "eggs"}, "ham, spam"),
        ({"budget": None}, "budget"),
        ({"limit": 0}, "limit"),
        ({"sources": ["orig"]}, "no orig for the classes"),
        ({"sources": [keyword().model]}, "Two models are named plain"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(hwdemo.InputError, match=cause):
        hwdemo.audit(TABLE, [keyword().model], **options)


def test_fail_under_makes_it_a_check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    others = {"sure": keyword(sees=lambda text: False).model, "broken": keyword(sees=lambda text: 1 / 0).model}
    monkeypatch.setitem(sys.modules, "filters", SimpleNamespace(plain=keyword().model, **others))
    TABLE.to_csv("rows.csv", index=False)
    words = ["audit", "--data", "rows.csv", "--models", "py:filters:plain", "--budget", "60", "--save", "audit.md"]
    assert [main([*words, "--fail-under", percent]) for percent in ("50", "50.1")] == [0, 1]
    printed = capsys.readouterr()
    assert "upper bound" in printed.out and "50.1% under attack: plain" in printed.err
    assert (tmp_path / "audit.md").exists() and main([*words, "--only", "eggs", "--fail-under", "50"]) == 2
    check = ["audit", "--data", "rows.csv", "--budget", "60", "--only", "spam", "--json", "--models"]
    assert main([*check, "py:filters:broken"]) == 2 and "ZeroDivisionError" in capsys.readouterr().err
    assert main([*check, "py:filters:plain", "--models", "py:filters:sure"]) == 0
    assert [line["clean"] for line in json.loads(capsys.readouterr().out)["summary"]] == [100, 0]


def test_our_own_models_meet_the_informed_attacker_and_each_others_texts():
    table = pd.DataFrame({"text": ["A stunning film that deserves every award."], "label": "positive"})
    steps = hwdemo.audit(table, ["orig", "hardened"], budget=30).by_attack.set_index(["model", "attack"])
    assert list(steps.loc["hardened"].index) == ["deep", "informed", "transfer from orig", "decisions"]
    assert (steps.loc["orig", "deep"]["taken"], steps.loc["hardened", "informed"]["attacked"]) == (1, 1)
