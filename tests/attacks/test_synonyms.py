"""The synonyms of the `meaning` rules: which are offered, when they are found, and how the scorer is fitted."""

import gzip
import json

import fit_synonyms
import numpy as np
import pytest
from toys import Alike, Toy, attack, space_of

import hwdemo
from hwdemo.attacks import ATTACKS
from hwdemo.attacks.context import Context
from hwdemo.attacks.synonyms import FITTED, find_swaps
from hwdemo.models.auxiliary import Entailment
from hwdemo.models.constraint_models import constraint_models
from hwdemo.models.fast.machine import choose_precision

REVIEW = "An outstanding thriller, with a clever ending and a hero who is hard to forget."


def offered(text, **options):
    return {found["word"]: found["synonyms"] for found in hwdemo.candidates(text, **options)}


@pytest.mark.parametrize(
    ("text", "word", "wrong", "right"),
    [
        ("The photography is amazing.", "amazing", {"awful", "terrible"}, "incredible"),
        ("The plot was dull and the acting was awful.", "awful", {"terrific", "amazing", "awesome"}, "terrible"),
        ("The story drags and the gags fall flat.", "drags", {"pulls", "hauls"}, None),
        ("The middle drags and the gags fall flat.", "flat", {"unconditional", "level"}, None),
        ("The town is rich and the characters feel real.", "characters", {"graphemes", "character references"}, None),
        ("The phone feels solid.", "solid", {"flat"}, None),
        ("It is made of cheap plastic.", "cheap", {"affordable"}, None),
        ("There is real warmth in the acting.", "real", {"normal"}, None),
        ("The plot is thin.", "thin", {"lean"}, None),
        ("A charming film with a clever ending.", "film", {"cinema"}, "movie"),
        ("It is the story of a homosexual in Cuba.", "homosexual", {"homo"}, None),
    ],
)
def test_a_synonym_has_the_sense_and_the_feeling_that_the_word_has_here(text, word, wrong, right):
    found = offered(text)[word]
    assert wrong.isdisjoint(found) and (right is None or right in found)


def test_dropping_swaps_early_loses_none_that_would_pass():
    context, models = Context(REVIEW), constraint_models()
    indices = range(len(context.words))
    every = find_swaps(context, indices, models)
    assert find_swaps(context, indices, models, FITTED) == FITTED.passing(every) != []
    assert len(every) > len(FITTED.passing(every))


@pytest.mark.skipif(choose_precision() != "int8", reason="Only int8 is independent of the batch.")
def test_the_constraint_models_answers_do_not_depend_on_the_batch():
    models, context = constraint_models(), Context(REVIEW)
    pairs = [("good", "fine"), (REVIEW, "It is a good thriller."), ("heartwarming", "touching"), ("slow", "fast")] * 3
    gaps = [context.gap(i, "word") for i in range(len(context.words))]
    assert models.entail(pairs).tolist() == [models.entail([pair])[0] for pair in pairs]
    assert models.guess(gaps, 20) == [models.guess([gap], 20)[0] for gap in gaps]


def test_what_does_not_depend_on_the_context_is_computed_once(monkeypatch):
    asked, entail = [], Entailment.entail
    monkeypatch.setattr(Entailment, "entail", lambda self, pairs: asked.extend(pairs) or entail(self, pairs))
    for text in ("The ship was enormous.", "The hall was enormous."):
        assert offered(text)["enormous"]
    assert asked and len(set(asked)) == len(asked)


class Counting(Alike):
    """Notes how many texts the model under attack had scored whenever a word's gap is guessed."""

    def __init__(self, model):
        super().__init__(["fine"])
        self.model, self.moments = model, []

    def guess(self, gaps, count):
        self.moments += [len(self.model.scored) for gap in gaps if gap.hint]
        return super().guess(gaps, count)


@pytest.mark.parametrize("name", sorted({*ATTACKS} - {"decisions"}))  # which ranks without a query
def test_synonyms_are_found_after_the_ranking_and_only_once(name):
    text, checkers = "The long story is good and the cast is funny", Counting(model := Toy(bias=9))
    for _ in range(2):
        attack(model, text, name, checkers, edits="meaning")
    targets = len(space_of(text, name, edits="meaning").targets)
    assert 0 < len(checkers.moments) <= targets < min(checkers.moments)


def test_an_attack_that_ends_at_its_first_word_finds_no_others_synonyms():
    checkers = Counting(model := Toy(bias=-1))
    run = attack(model, "The long story is wonderful and the cast is young", "textbugger", checkers, edits="meaning")
    assert (run.verdict, len(checkers.moments)) == ("fooled", 1)


@pytest.mark.parametrize("edits", ["meaning", "paper"])
def test_candidates_are_what_an_attack_tries(edits):
    found = {one["start"]: one for one in hwdemo.candidates(REVIEW, edits)}
    assert all(REVIEW[start : one["end"]] == one["word"] for start, one in found.items())
    comparison = hwdemo.compare(REVIEW, attack="beam", models=["orig"], edits=edits)
    tried = [step for step in comparison.runs[0].steps if step.kind == "candidate" and not step.also]
    assert comparison.targets == len(found) and tried
    allowed = {start: {one["word"], *one["synonyms"], *one["typos"]} for start, one in found.items()}
    assert all(step.after in allowed[step.start] for step in tried if step.start in allowed)


def test_candidates_keep_the_letter_case_and_leave_out_what_must_stay():
    dull, _ = hwdemo.candidates("Not DULL, but the film with Meg Ryan is 10/10")
    assert (dull["word"], dull["start"], dull["end"]) == ("DULL", 4, 8)
    assert "DLUL" in dull["typos"] and "DUL" not in dull["typos"] and all(map(str.isupper, dull["synonyms"]))
    assert json.loads(json.dumps(dull)) == dull and hwdemo.candidates("?!") == []
    assert offered("It is amazing.", synonyms={"amazing": ["awful", "incredible"]}) == {"amazing": ["incredible"]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([" "], "empty"), ([None], "string"), (["good", "loose"], "meaning, paper"), (["good " * 600], "limit")],
)
def test_candidates_refuses_bad_input(arguments, cause):
    with pytest.raises(hwdemo.InputError, match=cause):
        hwdemo.candidates(*arguments)


def test_fitting_learns_which_swaps_the_voters_accept(tmp_path, monkeypatch, capsys):
    words = {"awful": "terrible", "big": "large", "hard": "difficult", "smart": "clever", "quick": "fast"}
    texts = {f"The {noun} is {word}.": word for noun in ("answer", "machine") for word in words}
    swords = {
        "contexts": {text: {"context": text} for text in texts},
        "targets": {text: {"context_id": text, "offset": text.index(word)} for text, word in texts.items()},
        "substitutes": {text: {"target_id": text, "substitute": words[word]} for text, word in texts.items()},
        "substitute_labels": {text: ["TRUE", "UNSURE", "TRUE", "FALSE"] for text in texts},
    }
    (path := tmp_path / "votes.json.gz").write_bytes(gzip.compress(json.dumps(swords).encode()))
    monkeypatch.setattr(fit_synonyms, "SCORER", tmp_path / "scorer.json")
    fit_synonyms.main(path)
    assert "accept 100.0%" in capsys.readouterr().out
    scorer = fit_synonyms.Scorer(**json.loads(fit_synonyms.SCORER.read_text()))
    features, rows = fit_synonyms.measure(swords)
    scores = features @ np.array([scorer.weights[name] for name in features])
    assert scores[rows["vote"].notna()].mean() > scores[rows["vote"].isna()].mean()
