"""The hardened model: adversarial training on the tiny BERT, its stored tables, and the shipped checkpoints."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
import torch.nn.functional as F

import hwdemo
from hwdemo.core import TASKS, Input
from hwdemo.models import Catalog, checkpoint
from hwdemo.models.card import REPLACEMENTS, fingerprint
from hwdemo.models.hub import fetch_tokenizer
from hwdemo.models.inspection import look_inside
from hwdemo.text.word_counts import count_words
from hwdemo.text.words import Word
from hwdemo.training import objectives
from hwdemo.training.guessed_synonyms import guess_synonyms
from hwdemo.training.objectives import AdversarialObjective
from hwdemo.views import how_panels

TEXTS = [Input("the film was very good"), Input("a dull plot , and bad", "the flim was fine")]
LABELS = np.array([1, 0])


@pytest.fixture
def vocabulary(tiny_base):
    return sorted(ids := fetch_tokenizer(tiny_base).get_vocab(), key=ids.get)


@pytest.fixture
def objective(tiny, vocabulary):
    return AdversarialObjective(tiny("hardened", replacements=count_words(TEXTS[:1], vocabulary)), {"dull": ["fine"]})


def answers(objective, texts):
    bert, batch = objective.network.bert, objective.batch(texts, None)
    return bert.classify(bert.words(batch.input_ids), batch)


def test_the_loss_and_its_gradient_are_those_of_the_plain_formula(objective):
    edited, edit = [], objective.edit
    objective.edit = lambda *args: edited.extend(edit(*args)) or edited
    loss, weight = objective(TEXTS, LABELS, np.random.default_rng(0)), objective.network.bert.layers[0].qkv.weight
    clean, attacked, labels = answers(objective, TEXTS), answers(objective, edited), torch.tensor(LABELS)
    divergence = F.kl_div(attacked.log_softmax(-1), clean.detach().softmax(-1), reduction="batchmean")
    share = objectives.CLEAN_WEIGHT
    plain = share * F.cross_entropy(clean, labels) + (1 - share) * (F.cross_entropy(attacked, labels) + divergence)
    torch.testing.assert_close(loss, plain)
    torch.testing.assert_close(torch.autograd.grad(loss, weight), torch.autograd.grad(plain, weight))
    assert all(new.text != old.text and new.premise == old.premise for new, old in zip(edited, TEXTS, strict=True))


def test_the_edit_goes_to_the_word_and_the_candidate_that_the_gradient_favours(objective, monkeypatch):
    monkeypatch.setattr(objectives, "EDITED_SHARE", (0.01, 0.01))
    objective._candidates = lambda word, rng: ["great", "fine"]
    text = Input("a plo t was bad and dull", "the flim")
    batch, tokenizer = objective.batch([text], None), objective.tokenizer
    (bad,), (fine,) = (tokenizer.encode(Input(word))[1:-1] for word in ("bad", "fine"))
    embeddings = objective.network.bert.words.weight.detach()
    grad = (batch.input_ids == bad)[:, None] * (embeddings[fine] - embeddings[bad])
    assert objective.edit([text], batch, grad, np.random.default_rng(0))[0].text == "a plo t was fine and dull"


def test_training_has_the_language_models_synonyms_beside_wordnets(objective):
    guessed = guess_synonyms([Input("It was a terrible film."), Input("I had a terrible day at the office.")])
    assert {"horrible", "awful"} & set(guessed["terrible"]) and "wonderful" not in guessed["terrible"]
    assert "the" not in guessed and "fine" in objective._candidates(Word(0, 4, "dull"), np.random.default_rng(0))


def test_the_restoration_is_saved_whole_and_the_tables_of_release_0_3_still_open(train, vocabulary):
    assert train("--model", "hardened", "--epochs", "1") == 0
    folder = Path(shutil.copytree("runs/1", "moved"), "sst2/hardened")
    rows = map(Input, pandas.read_csv("data/train.csv")["text"])
    assert checkpoint.load(folder).card.replacements == count_words(rows, vocabulary)

    texts = ["a dull film", "a dlul film", "a dull moving picture", "a great film"]
    first, typos, swaps, other = hwdemo.predict(texts, model="hardened", checkpoints="moved")
    assert first == typos == swaps != other

    frequencies = {"a": [0.02, 0.02], "dull": [1e-3, 1e-3], "film": [0.01, 0.01], "moving picture": [1e-8, 1e-3]}
    earlier = {"frequencies": frequencies, "swaps": {"moving picture": "film"}, "typo_odds": 0.3}
    (folder / REPLACEMENTS).write_text(json.dumps(earlier))
    assert hwdemo.predict(texts, model="hardened", checkpoints="moved") == [first, first, first, other]

    before = fingerprint(folder)
    (folder / REPLACEMENTS).write_text('{"swaps": []}')
    assert fingerprint(folder) != before
    with pytest.raises(hwdemo.ModelError, match=r"codes\.json"):
        hwdemo.predict(texts, model="hardened", checkpoints="moved")


def test_the_shipped_model_is_not_random_and_its_record_names_what_it_restored(tmp_path):
    text = "A charmng film with a clever ending."
    assert hwdemo.predict([text], model="hardened") == hwdemo.predict([text.replace("mng", "ming")], model="hardened")
    comparison = hwdemo.compare(text, attack="textbugger", models=["orig", "hardened"])
    plain, ours = comparison.runs
    assert plain.restored is None and "restored" not in comparison.to_dict()["runs"][0]
    assert ours.draws == 1 and ("charmng", "charming") in [(edit.before, edit.after) for edit in ours.restored]
    undone = [text[: edit.start] + edit.after + text[edit.end :] for edit in ours.undone]
    assert undone and hwdemo.predict(undone, model="hardened") == [ours.probabilities] * len(undone)
    comparison.save(tmp_path / "run.json")
    assert hwdemo.load(tmp_path / "run.json") == comparison


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "text", "edited", "premise", "label"),
    [
        ("ag_news", "Taiwan wins the final match", "Taiwan wins the fianl mtach", None, "sports"),
        ("snli", "A person is playing music", "A prson is plxying music", "A woman plays the violin", "entailment"),
    ],
)
def test_the_other_tasks_shipped_models_read_through_typos(task, text, edited, premise, label):
    clean, attacked = hwdemo.predict([text, edited], task, "hardened", premise and [premise] * 2)
    assert clean == attacked and max(clean, key=clean.get) == label


def test_how_it_works_shows_what_was_restored_as_text():
    model = Catalog().load(TASKS["sst2"], "hardened")

    def panel(text):
        return how_panels.regeneration([look_inside(model, Input(text), None)], "hardened", 0)

    shown = panel("A <b>charmng</b> film.")
    assert "&lt;b&gt;<del>charmng</del> <ins>charming</ins>" in shown and "restored 1 word" in shown
    assert "restored no word" in panel("A charming film.")
