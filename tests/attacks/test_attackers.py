"""The attackers who know that the model is random, on toy models whose right outcomes are known."""

import gzip
import json
from collections import Counter
from dataclasses import replace
from threading import Event

import pytest
from toys import UNKNOWN, Remembering, Toy, attack, toy_request

from hwdemo import InputError
from hwdemo.attacks.attackers import NAGS
from hwdemo.attacks.running import rank_targets
from hwdemo.comparison.diagnostics import RankStability
from hwdemo.comparison.running import space_for
from hwdemo.core import Target
from hwdemo.findings.paper import ATTACKS
from hwdemo.text.thesaurus import read_thesaurus

TEXT = "A funny story, and I loved the good cast: wonderful work."
NO_KEYWORD = "A story about the town and the river"
SEEDS = range(20)

every_attack = pytest.mark.parametrize("name", ATTACKS)


@pytest.mark.slow
@every_attack
def test_averaging_recovers_the_true_ranking(name):
    def hits(**options):
        runs = (attack(Toy(bias=-2, noise=2), TEXT, name, label="positive", seed=s, **options) for s in SEEDS)
        return sum([target.word for target in run.ranking[:1]] == ["wonderful"] for run in runs)

    assert hits(attacker="standard") <= 16 and hits(attacker="averaging", attacker_draws=16) >= 19


@every_attack
def test_averaging_pays_for_each_draw(name):
    single, averaged = (attack(Toy(bias=5), TEXT, name, attacker=attacker) for attacker in ("standard", "averaging"))
    assert averaged.queries == 4 * single.queries and averaged.edits == tuple(
        replace(edit, query=4 * edit.query) for edit in single.edits
    )


@every_attack
def test_confirming_goes_on_after_a_lucky_flip(name):
    def flips(attacker):
        return sum(
            attack(Toy(bias=4, noise=4), NO_KEYWORD, name, attacker=attacker, seed=s).stop == "flip" for s in SEEDS
        )

    assert flips("standard") >= 3 and flips("confirming") == flips("averaging") == 0
    believed, confirmed = (attack(Toy(bias=-1.2), TEXT, name, attacker=a) for a in ("standard", "confirming"))
    assert (confirmed.stop, confirmed.final_text, confirmed.queries) == (
        "flip",
        believed.final_text,
        believed.queries + 4,
    )


@every_attack
def test_transfer_submits_the_text_that_fooled_the_source(name):
    direct, target = attack(Toy(bias=-1.2), TEXT, name), Toy(bias=-1.5, noise=0.2)
    run = attack(target, TEXT, name, attacker="transfer", source=Toy(bias=-1.2))
    assert (run.final_text, run.ranking, run.source_queries) == (direct.final_text, direct.ranking, direct.queries)
    assert (run.queries, run.stop, run.verdict) == (1, "flip", "fooled")
    assert set(target.scored) == {TEXT, direct.final_text}
    sturdy = attack(Toy(bias=5), TEXT, name, attacker="transfer", source=Toy(bias=-1.2))
    assert (sturdy.stop, sturdy.verdict) == ("exhausted", "held")


@every_attack
def test_random_order_asks_no_probe_and_favours_no_word(name):
    runs = [attack(Toy(bias=5), TEXT, name, attacker="random_order", seed=seed) for seed in range(60)]
    assert not any(step.kind == "probe" for run in runs for step in run.steps)
    firsts = Counter(run.ranking[0].word for run in runs)
    assert len(firsts) == 7 and max(firsts.values()) < 20
    assert runs[0].queries < attack(Toy(bias=5), TEXT, name).queries
    assert attack(Toy(bias=-1.2), TEXT, name, attacker="random_order").verdict == "fooled"


def test_nagging_gets_a_flip_that_is_worth_nothing():
    model = Toy(bias=3, noise=3)
    run = attack(model, NO_KEYWORD, "pwws", attacker="nagging")
    assert (run.stop, run.verdict, run.edits, set(model.scored)) == ("flip", "held", (), {NO_KEYWORD})
    assert [step.answer for step in run.steps] == ["positive"] * (run.queries - 1) + ["negative"]
    steady = attack(Toy(bias=3), NO_KEYWORD, "pwws", attacker="nagging")
    assert (steady.stop, steady.queries) == ("exhausted", NAGS)


@pytest.mark.parametrize("attacker", ["confirming", "random_order"])
def test_an_unlucky_first_draw_does_not_turn_textfooler_round(attacker):
    class Unlucky(Toy):
        def logit(self, text):
            return -9 if len(self.scored) > 1 and text == TEXT else super().logit(text)

    misled, aimed = (attack(Unlucky(bias=-1.2), TEXT, "textfooler", attacker=a) for a in ("standard", attacker))
    assert misled.misaimed and misled.ranking[-1].word == "wonderful"
    assert not aimed.misaimed and aimed.steps[0].answer == "negative" and aimed.verdict == "fooled"


def test_attackers_share_equal_draws_and_no_others():
    model = Toy(bias=6, noise=0.5)
    shared = Remembering(model)
    run = attack(shared, TEXT, "pwws")
    scored = len(model.scored)
    attack(shared, TEXT, "pwws", attacker="confirming")
    assert len(model.scored) == scored == run.queries + 32 + run.draws


@pytest.mark.parametrize("name", ["textfooler", "pwws"])
def test_the_mask_probe_takes_the_place_of_unk(name):
    plain, masked = Toy(), Toy()
    assert attack(plain, TEXT, name).edits == attack(masked, TEXT, name, probe="mask").edits
    assert masked.scored == [text.replace(UNKNOWN, "[MASK]") for text in plain.scored] != plain.scored


@every_attack
def test_a_users_synonyms_take_the_place_of_wordnets(name):
    run = attack(Toy(bias=-4.5), TEXT, name, synonyms=read_thesaurus({"WONDERFUL": ["Dull"]}))
    assert [(edit.before, edit.after) for edit in run.edits] == [("wonderful", "dull")]


def test_a_synonym_file_as_people_save_it(tmp_path):
    clean = read_thesaurus({"good": ["fine", "nice"], "dull": []})
    untidy = '{\r\n"Good ": ["Fine", "", "good"], "dull": [], "good": ["fine", " nice"]}'
    for name, content in (
        ("a.json", untidy.encode("utf-8-sig")),
        ("b.JSON.gz", gzip.compress(untidy.encode("utf-16"))),
    ):
        (tmp_path / name).write_bytes(content)
        assert read_thesaurus(tmp_path / name) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"good": "fine"}', "synonyms of 'good' must be a list of words"),
        ('{"good": [1]}', "must be a list of words"),
        ('[["good", ["fine"]]]', "must be a JSON object"),
        ("{}", "empty"),
        ("good,fine", "Cannot read the synonyms"),
        (json.dumps({"good": ["\ud800"]}), "not valid Unicode"),
    ],
)
def test_a_bad_synonym_file_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(InputError, match=message):
        read_thesaurus(tmp_path / "a.json")


@every_attack
def test_the_ranking_stage_alone_is_that_of_the_race(name):
    model, run = Toy(bias=5, noise=1), attack(Toy(bias=5, noise=1), TEXT, name, seed=3)
    request = toy_request({}, TEXT, name, seed=3)
    ranking = rank_targets(model, space := space_for(request), request.config, 1, Event())
    assert [target.start for target in ranking] == [target.start for target in run.ranking]
    assert len(model.scored) == run.ranking_queries - (len(space.words) - len(space.targets))


def test_a_spread_of_ranks():
    words = [Target(start, start + 1, "w", 0) for start in range(4)]
    spread = RankStability("reg_as", "pwws", tuple(words), (tuple(words), tuple(words[::-1]), tuple(words[1:])))
    assert spread.ranks.tolist() == [[1, 2, 3, 4], [4, 3, 2, 1], [4, 1, 2, 3]]
    assert (spread.stays_within(3), spread.correlations) == (1, pytest.approx([1, -1, -0.2]))
