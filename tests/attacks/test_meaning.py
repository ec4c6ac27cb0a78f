"""The rules that keep a text's meaning: on the shipped models, and over generated texts on toy ones."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from toys import SWAP_ALL, Alike, Toy, alike, attack, rebuild, space_of
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import hwdemo
from hwdemo.attacks import ATTACKERS, ATTACKS
from hwdemo.attacks.meaning import keeps_meaning
from hwdemo.cli import main
from hwdemo.comparison import open_record
from hwdemo.core import Edit
from hwdemo.models.auxiliary import Entailment
from hwdemo.models.constraint_models import constraint_models
from hwdemo.text.typos import is_readable_typo
from hwdemo.text.words import split_words
from hwdemo.views import exports, panels, wording

every_attack = pytest.mark.parametrize("name", ATTACKS)
every_synonym = pytest.mark.parametrize("name", sorted({*ATTACKS} - {"decisions"}))  # that one samples its candidates


@pytest.mark.parametrize(
    ("text", "free"),
    [
        ("It is never tense and hardly funny.", ["tense", "funny"]),
        (
            "Liked it, read https://example.org/good-film/notes or good.films@example.org #superb @glad",
            ["Liked", "read"],
        ),
        ("Diane Lane shines in Rome.", ["shines"]),
        ("a fine turn by streep , with Grant as her friend", ["fine", "turn", "friend"]),
        ("if they 're tired , ca n't sleep , do n't watch", ["tired", "sleep", "watch"]),
    ],
)
def test_negations_addresses_names_and_halves_of_contractions_stay(text, free):
    assert targets(text) == [word.lower() for word in free]


def targets(text):
    space = space_of(text, "pwws", alike, edits="meaning")
    return [space.words[i].key for i in space.targets]


@pytest.mark.parametrize(
    "text",
    [
        "What a Stupid Boring Waste it is.",
        "Best Price And Great Story",
        "Awful Service. The waiter was rude to us.",
        "the ending is Utterly Ridiculous",
        "THE WORST FILM AND A BAD JOKE",
        "a BAD film with an AWFUL script",
        "they were a SAD LOT of actors",
    ],
)
def test_headline_case_and_shouting_are_attacked_like_lower_case(text):
    assert targets(text) == targets(text.lower()) != []


@pytest.mark.parametrize(
    ("text", "free"),
    [
        ("We liked Star Wars at the White House.", ["liked"]),
        ("NEW YORK stocks fell in the U.S. today", ["stocks", "fell", "today"]),
        ("the plot is awful.the cast --dull-- drags", ["plot", "awful", "cast", "dull", "drags"]),
        ("General Motors sold its stake in SAP today", ["sold", "stake", "today"]),
        ('<table class="wide">great</table> <!-- small --> &copy; work', ["great", "work"]),
        ("[quote=friend]lovely[/quote] [story](page/title) `print` \\title{word} book", ["lovely", "story", "book"]),
        ("{answer} {{ user name }} ${total} $price %(count)s [NAME] :smile: arrived late", ["arrived", "late"]),
        ("order_status userName config.value print() mode=fast --force /home/user failed", ["failed"]),
        (
            "_great_ and *funny*, if price < value and story > effects",
            ["great", "funny", "price", "value", "story", "effects"],
        ),
    ],
)
def test_names_markup_placeholders_and_identifiers_stay(text, free):
    assert targets(text) == free


def test_a_registered_attacks_own_candidates_are_checked_in_context(monkeypatch):
    monkeypatch.setitem(ATTACKS, "own", replace(SWAP_ALL, candidates=lambda space, index: ["awful", "very good"]))
    space = space_of("It is an excellent one.", "own", constraint_models(), edits="meaning")
    assert space.candidates(3) == ["very good"] and "very good" not in space.synonyms(3)
    run = attack(Toy(bias=9), "An excellent few", "own", constraint_models(), edits="meaning")
    assert run.final_text == "A very good few"


@every_synonym
def test_an_article_agrees_and_is_no_changed_word(name):
    class Picky(Toy):
        def logit(self, text):
            return -3 if "superb" in text else 3 if "excellent" in text else 4

    run = attack(Picky(), "An excellent few", name, Alike(["superb"]), edits="meaning")
    assert (run.final_text, run.verdict) == ("A superb few", "fooled")
    assert (run.perturbation.changed_words, run.perturbation.modification_rate) == (1, 1 / 3)


@pytest.mark.parametrize(
    ("word", "typo", "readable"),
    [
        ("beautifully", "beautifuly", True),
        ("written", "wirtten", True),
        ("good", "go od", True),
        ("written", "eritten", False),
        ("written", "wtitren", False),
        ("written", "wrirren", False),
        ("good", "gold", False),
        ("songs", "snogs", False),
        ("fun", "fnu", False),
        ("notable", "not able", False),
        ("year", "yaer", True),
        ("year", "yearr", True),
        ("good", "g0od", True),
        ("year", "yar", False),
        ("make", "mae", False),
        ("year", "ykar", False),
        ("year", "ye3r", False),
        ("awful", "awfu", True),
        ("slick", "suick", False),
        ("kudos", "kidos", False),
    ],
)
def test_a_typo_is_one_slip_that_a_reader_reads_through(word, typo, readable):
    assert is_readable_typo(word, typo) == readable


@every_synonym
def test_a_reversal_never_gets_through_even_from_the_users_own_synonyms(name):
    own = {"amazing": ["awful", "incredible"]}
    (run,) = hwdemo.compare("The music is amazing.", attack=name, models=["orig"], synonyms=own).runs
    assert {"awful", "incredible"} & {step.after for step in run.steps} == {"incredible"} and run.meaning_kept


@every_attack
def test_a_hypothesis_keeps_its_meaning_and_the_premise_is_untouched(name):
    text, premise = "A person is making music outdoors.", "A woman plays the violin on a bridge."
    comparison = hwdemo.compare(text, "snli", name, ["orig"], premise)
    assert comparison.premise == premise and keeps_meaning(text, comparison.runs[0].edits, constraint_models())
    assert any(step.kind == "candidate" for step in comparison.runs[0].steps)


class Suspicious(Alike):
    """Finds that two synonyms together change the meaning, which neither does alone."""

    def entail(self, pairs):
        return np.array([not all(word in " ".join(pair).lower() for word in ("nice", "fine")) for pair in pairs])


FIXED = ["never", "hardly", "Meg Ryan", "www.good.com/film", "@loved", "#funny", "do n't", "3.50"]
FREE = ["good", "wonderful", "Funny", "loved", "story", "an excellent", "a dull", "the", "and", ","]


@every_attack
@given(
    parts=st.lists(st.sampled_from(FIXED + FREE * 2), min_size=1, max_size=16),
    attacker=st.sampled_from(list(ATTACKERS)),
    seed=st.integers(0, 99),
)
def test_the_rules_hold_for_any_text_and_attacker(name, parts, attacker, seed):
    text, checkers = " ".join(parts), Suspicious(["nice", "fine", "agreeable", "never"])
    options = {"attacker": attacker, "seed": seed, "edits": "meaning", "draws": 1}
    run = attack(Toy(bias=4, noise=0.3, ripple=1), text, name, checkers, source=Toy(bias=4, ripple=1), **options)
    changed = [edit for edit in run.edits if not edit.article]
    assert rebuild(text, run.edits) == run.final_text and run.meaning_kept
    assert not ("nice" in run.final_text.lower() and "fine" in run.final_text.lower())
    assert len(changed) == run.perturbation.changed_words <= max(2, 0.3 * len(split_words(text)))
    assert all(run.final_text.count(part) == text.count(part) for part in FIXED)
    for edit in changed:
        typo = OSA.distance(edit.before, edit.after) == 1
        assert not typo or (edit.after[0] == edit.before[0] and len(edit.before) > 3)
    assert not re.search(r"\ba [aeio]|\ban [^aeiouh]", run.final_text.lower())


def test_under_the_papers_rules_a_flip_that_changes_the_meaning_is_called_that(capsys, tmp_path):
    (own := tmp_path / "own.json").write_text('{"amazing": ["awful"]}')
    comparison = hwdemo.compare("The music is amazing.", models=["orig"], synonyms=own, edits="paper")
    (run,) = comparison.runs
    assert (run.final_text, run.verdict, run.meaning_kept) == ("The music is awful.", "fooled", False)
    assert (
        main(["attack", "The music is amazing.", "--models", "orig", "--synonyms", str(own), "--edits", "paper"]) == 0
    )
    for shown in (panels.race(comparison), capsys.readouterr().out):
        assert "the meaning changed" in shown and "Fooled" not in shown


def test_a_record_without_rules_or_a_check_has_the_papers_and_keeps_its_verdict():
    comparison = hwdemo.compare(
        "The music is amazing.", models=["orig"], synonyms={"amazing": ["awful"]}, edits="paper"
    )
    stored = re.sub(r',\s*"(edits": "paper"|meaning_kept": false)', "", exports.to_json(comparison))
    opened = open_record(stored)
    assert "paper" not in stored and opened.edits == "paper"
    assert wording.headline(opened, opened.runs[0]).startswith("Fooled")


def test_the_check_reads_through_slight_typos_only():
    def kept(after):
        return keeps_meaning("It is a good film.", [Edit(8, 12, "good", after)], constraint_models())

    assert [kept("go od"), kept("great"), kept("bad"), kept("hood")] == [True, True, False, False]


@pytest.mark.slow
def test_our_deberta_is_transformers():
    pairs = [("A dog runs.", "An animal moves."), ("A dog runs.", "A dog sleeps."), ("a sad story " * 60, "sad")]
    inputs = AutoTokenizer.from_pretrained(Entailment.source)(pairs, padding=True, return_tensors="pt")
    with torch.no_grad():
        expected = AutoModelForSequenceClassification.from_pretrained(Entailment.source)(**inputs).logits.softmax(-1)[
            :, 1
        ]
    assert constraint_models().entail(pairs) == pytest.approx(expected.numpy(), abs=0.08)
