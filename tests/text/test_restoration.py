"""Restoration, with the shipped tables and the real language model unless a test brings its own."""

import json
from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from hwdemo.core import TASKS, Input, apply_edits
from hwdemo.core.model import Gap
from hwdemo.models import Catalog, rewriters
from hwdemo.models.card import REPLACEMENTS
from hwdemo.text.protected import NEGATIONS
from hwdemo.text.restoration import Restoration
from hwdemo.text.spelling import Speller
from hwdemo.text.typos import double_typos, is_typo, random_typo
from hwdemo.text.word_counts import count_words, read_counts
from hwdemo.text.words import split_words

REVIEWS = pandas.read_csv(Path(__file__).parents[2] / "scripts/benchmarks/reviews.csv")["text"].tolist()


def no_evidence(gaps, words):
    return [dict.fromkeys(own, 1.0) for own in words]


@pytest.fixture(scope="module")
def tables():
    return json.loads((Catalog().find(TASKS["sst2"], "hardened") / REPLACEMENTS).read_bytes())


@pytest.fixture(scope="module")
def restoration(tables):
    return rewriters.restoration(tables)


@pytest.fixture(scope="module")
def blind(tables):
    return Restoration(read_counts(tables), no_evidence)


def read(restoration, *texts):
    return [found.text for found in restoration(list(map(Input, texts)))]


def test_ordinary_text_is_left_nearly_unchanged(restoration):
    changed = sum(map(len, restoration.restore(list(map(Input, REVIEWS)))))
    assert changed / sum(len(split_words(text)) for text in REVIEWS) < 0.02


@pytest.mark.parametrize(
    ("edited", "original"),
    [
        ("A charmng flim, with a cl3ver edning.", "A charming film, with a clever ending."),
        ("a wnoderfl story", "a wonderful story"),
        ("a vonderful story", "a wonderful story"),
        ("It is BO RING and not fu nny", "It is BORING and not funny"),
        ("a wond erfl story", "a wonderful story"),
        ("it is verygood", "it is very good"),
        ("a g00d story with a 5tup1d end", "a good story with a stupid end"),
        ("a b@d story", "a bad story"),
        ("a b\u043erin\u0261 story", "a boring story"),
        ("a \uff42\uff41\uff44 story", "a bad story"),
        ("a b\u200bo\u200dr\u00adi\u2060ng story", "a boring story"),
        ("a terr" + "\u200b" * 30 + "ible, ter\x08rible story", "a terrible, terrible story"),
        ("a terr  ible, terr\u00a0ible and terr_ible story", "a terrible, terrible and terrible story"),
        (
            "it w\u0430snt good, it d\u043eesn't work and I d0nt care",
            "it wasn't good, it doesn't work and I don't care",
        ),
        ("a really risible moving-picture show", "a really funny movie"),
        ("It wasnt good, so  DONT go", "It wasn't good, so  DON'T go"),
    ],
)
def test_planted_edits_are_undone(restoration, edited, original):
    assert read(restoration, edited, original) == [original, original]


@pytest.mark.parametrize(
    "text",
    [
        "We had the chicken, and Anthony Hopkins had the stiff drink.",
        "Directed by Berling for Enron, it is overplotted.",
        "Keanu is great, and so is eBay.",
        "It has no table manners, and a non-white cast.",
        "A trillion for the 3rd film in 2D, 60 minutes long: 1star",
        "U.S. troops in the U.K., e.g. at 5 p.m.",
        "\u0430 \u0441\u043e\u0440 \u043d\u0435 \u0436\u0438\u0437\u043d\u044c",
        "The 2nd of the top 5 is in 3D, at 4k.",
        "It is a part of the way in to town.",
    ],
)
def test_names_numbers_and_rare_words_stay(restoration, text):
    assert read(restoration, text) == [text]


def test_the_context_chooses_among_a_typos_readings(restoration, blind):
    texts = "He was suick in bed with a fever.", "Thank you for the suick reply."
    assert read(restoration, *texts) == ["He was sick in bed with a fever.", "Thank you for the quick reply."]
    first, second = blind.restore(list(map(Input, texts)))
    assert first[0].after == second[0].after


def test_the_language_model_reads_only_around_a_doubtful_word(tables):
    asked = []
    own = Restoration(read_counts(tables), lambda gaps, words: asked.extend(gaps) or no_evidence(gaps, words))
    own(
        [
            Input("a good film"),
            Input("so it was a very charmng , bad and suick film" + " of it" * 9, hidden=((27, 30),)),
        ]
    )
    assert asked[-1] == Gap("was a very charming , [MASK] and ", " film of it of it")
    assert not any("good" in gap.before + gap.after for gap in asked)


@pytest.mark.parametrize(("slips", "share"), [(1, 0.9), (2, 0.8)])
def test_most_random_typos_are_undone(restoration, slips, share):
    rng, originals, edited = np.random.default_rng(0), [], []
    for text in REVIEWS[:40]:
        word = max(split_words(text), key=lambda word: len(word.text))
        typo = random_typo(word.key, rng)
        originals.append(text.lower())
        edited.append(text.lower().replace(word.key, typo if slips == 1 else random_typo(typo, rng)))
    assert np.equal(read(restoration, *edited), read(restoration, *originals)).mean() > share


def test_a_text_is_read_the_same_alone_and_in_a_batch(restoration):
    texts = [text.replace("e ", " ") for text in REVIEWS[:8]]
    assert read(restoration, *texts) == [read(restoration, text)[0] for text in texts] != texts


def test_a_premise_is_restored_too_and_a_hidden_word_stays_hidden(restoration):
    restored = restoration([Input("charmng flim borring", "a good flim", hidden=((8, 12),))])
    assert restored == [Input("charming flim boring", "a good film", hidden=((9, 13),))]


@given(text=st.lists(st.sampled_from([*sorted(NEGATIONS), "n't", "[MASK]", "1,000", "서울", "😀"])).map(" , ".join))
def test_negations_numbers_and_other_scripts_stay(blind, text):
    assert blind.restore([Input(text)]) == [[]]


@given(text=st.text("abeilot1 -.@'A\nİ\u200b\u043e", max_size=40) | st.text(max_size=20))
def test_any_texts_edits_are_in_order_and_in_their_places(blind, text):
    (edits,) = blind.restore([Input(text)])
    bounds = [bound for edit in edits for bound in (edit.start, edit.end)]
    assert bounds == sorted(bounds) and all(text[edit.start : edit.end] == edit.before for edit in edits)
    assert [apply_edits(text, edits)] == read(blind, text)


@given(
    words=st.sets(st.text("abcde", min_size=1, max_size=7)),
    typed=st.text("abcde1 ", max_size=7),
    slips=st.integers(0, 3),
)
def test_the_speller_misses_no_word(words, typed, slips):
    distances = {word: OSA.distance(word, typed) for word in words}
    assert Speller(words).near(typed, slips) == {word: found for word, found in distances.items() if found <= slips}


def test_two_slips_are_for_long_words_and_lead_towards_other_words():
    assert is_typo("boring", "bornig", 2) and is_typo("boring", "brnig", 2) and is_typo("boring", "bo rng", 2)
    assert not (is_typo("boring", "brnig") or is_typo("story", "sotr", 2) or is_typo("boring", "boxing", 2))
    typos = [typo for typo in double_typos("desperate") if is_typo("desperate", typo, 2)]
    assert any(OSA.distance(typo, "deliberate") == 1 for typo in typos) and not list(double_typos("story"))


def test_the_training_rows_decide_which_word_is_the_swap():
    for common, rare in (("movie", "picture"), ("picture", "movie")):
        own = Restoration(read_counts(count_words([Input(f"the {common}")] * 5000, [])), no_evidence)
        assert read(own, common, rare) == [common, common]


def test_a_name_is_not_taken_for_a_swap():
    def restore(word):
        rows = [Input("in china")] * 5000 + [Input(f"in {word}")] * 5
        return read(Restoration(read_counts(count_words(rows, [])), no_evidence), word)[0]

    assert (restore("Taiwan"), restore("taiwan")) == ("Taiwan", "china")
