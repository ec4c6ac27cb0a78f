"""The examples of docs/audit.md run as they are written."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import hwdemo

PAGE = (Path(__file__).parents[2] / "docs/audit.md").read_text("utf-8")
TOXICITY, PIPELINE, SPELLING = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, rows):
    pd.DataFrame({"text": list(rows), "label": list(rows.values())}).to_csv(name, index=False)


@pytest.mark.slow
def test_the_toxicity_filter():
    write("comments.csv", {"You are a complete idiot.": 1, "Thanks for the help.": 0})
    exec(TOXICITY, {"hwdemo": hwdemo})
    assert re.search(r"toxic is above 0\.8", saved := Path("audit.html").read_text("utf-8")) and "<del>idiot" in saved


def test_the_scikit_learn_pipeline(capsys):
    write("messages.csv", rows := {"prize": "spam", "Lunch is ready": "ham", "Dinner is late": "ham"})
    pipe = make_pipeline(TfidfVectorizer(), LogisticRegression(alpha=0.01))
    exec(PIPELINE, {"hwdemo": hwdemo, "pipe": pipe.fit(list(rows), list(rows.values()))})
    clean, robust = re.search(r"mine +3 +(\S+) +(\S+)", capsys.readouterr().out).groups()
    assert float(robust) < float(clean) == 100


@pytest.mark.slow
def test_the_spell_checker(capsys, monkeypatch):
    speller = SimpleNamespace(correction=lambda word: "stunning" if word.startswith("stu") else None)
    monkeypatch.setitem(sys.modules, "spellchecker", SimpleNamespace(SpellChecker=lambda distance: speller))
    write("reviews.csv", {"It is stunning": "positive"})
    exec(SPELLING, {"hwdemo": hwdemo})
    assert re.search(r"mine +1 +100.*\n +orig +1 +100", capsys.readouterr().out)
