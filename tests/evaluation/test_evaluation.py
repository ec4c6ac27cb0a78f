"""Evaluations that are killed, shared out or repeated, and a user's own task, on the tiny BERT."""

import errno
import gc
import gzip
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect
from visiting import choose, finish, press, serving, settled

import hwdemo
from hwdemo.attacks import AttackConfig
from hwdemo.cli import main
from hwdemo.core import TASKS
from hwdemo.data.splits import Split
from hwdemo.evaluation import results, revisions, running
from hwdemo.evaluation.request import EvaluationRequest
from hwdemo.evaluation.results import RowResult, Setup
from hwdemo.evaluation.summary import summarise
from hwdemo.findings.stored import SHIPPED as SHIPPED_RESULTS
from hwdemo.models import Catalog, loading, read_card
from hwdemo.web.content import EXAMPLES

SCRIPTS = Path(__file__).parents[2] / "scripts"
OPTIONS = ["--checkpoints", "runs/1", "--data", "data", "--models", "reg_as", "--draws", "4", "--json"]
OPTIONS += ["--store-no-texts"]
OPTIONS += ["--attacks", "none", "textbugger"]


@pytest.fixture
def evaluate(train, capsys):
    train("--model", "reg_as", "--epochs", "1")

    def run(*options):
        capsys.readouterr()
        assert main(["evaluate", *OPTIONS, *options]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def two_processes(script, *options):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    return subprocess.check_output([*launch, "--main_process_port", port, SCRIPTS / script, *options], text=True)


def stored(folder):
    return [
        line for file in sorted(Path(folder).glob("*/*/textbugger*/rows-*")) for line in file.read_text().splitlines()
    ]


@pytest.mark.slow
def test_a_killed_evaluation_resumes_with_nothing_lost_or_counted_twice(evaluate, monkeypatch):
    Path("data/test.csv").write_text(Path("data/train.csv").read_text())
    with subprocess.Popen([sys.executable, SCRIPTS / "evaluate.py", *OPTIONS], stderr=subprocess.DEVNULL) as process:
        while len(stored("runs/results")) < 3 and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
    done, (file,) = len(stored("runs/results")), Path("runs/results").glob("*/*/textbugger*/rows-0.jsonl")
    file.write_text(file.read_text() + '{"row": 3, "fresh_dr')
    attacked, attack_row = [], running.attack_row
    monkeypatch.setattr(running, "attack_row", lambda *args: attacked.append(args[1]) or attack_row(*args))
    resumed = evaluate()
    assert 0 < len(attacked) == 128 - done
    assert resumed == evaluate("--out", "unbroken") and [result["n"] for result in resumed] == [128, 128]


@pytest.mark.slow
def test_two_processes_give_the_results_of_one(evaluate):
    printed = two_processes("evaluate.py", *OPTIONS, "--out", "shared")
    assert json.loads(printed[printed.index("[\n") :]) == evaluate()
    assert sorted(stored("shared")) == sorted(stored("runs/results"))
    assert len(list(Path("shared").glob("*/*/textbugger*/rows-*"))) == 2


@pytest.mark.slow
@pytest.mark.parametrize("model", ["orig", "hardened"])
def test_two_processes_train_one_checkpoint(train, tiny_base, model):
    two_processes("train.py", "--base", tiny_base, "--data", "data", "--model", model, "--epochs", "40")
    card = read_card(Path("runs/1/sst2", model))
    assert card.training["processes"] == 2 and card.accuracy["test"]["percent"] > 90 and not Path("runs/2").exists()


def test_results_of_other_data_checkpoints_or_settings_are_kept_apart(evaluate, train):
    def setups(*options):
        evaluate("--attacks", "textbugger", "--limit", "2", *options)
        return len(results.read_all(Path("runs/results")))

    train("--model", "reg_as", "--epochs", "1", "--seed", "1")
    Path("other.csv").write_text("text,label\na good film,1\nbad,0\n")
    Path("own.json").write_text('{"good": ["fine"]}')
    others = [
        ["--checkpoints", "runs/2"],
        ["--data", "other.csv"],
        ["--seed", "1"],
        ["--draws", "2"],
        ["--budget", "3"],
    ]
    others += [["--set", "top_k=2"], ["--attacker", "nagging"], ["--probe", "mask"], ["--synonyms", "own.json"]]
    others += [["--edits", "meaning"]]
    assert [setups(), setups("--limit", "4"), setups("--set", "top_k=5")] == [1, 1, 1]
    assert [setups(*options) for options in others] == list(range(2, 12))
    assert evaluate("--attacks", "textbugger", "--limit", "3")[0]["n"] == 3
    assert not any("film" in file.read_text() for file in Path("runs/results").rglob("*.json*"))


def test_rows_are_not_reused_once_the_base_or_the_synonyms_change(evaluate, train, tiny_base, monkeypatch):
    def setups():
        evaluate("--attacks", "textfooler", "--limit", "1", "--checkpoints", "mine")
        return len(results.read_all(Path("runs/results")))

    shutil.copytree(tiny_base, "base")
    train("--model", "reg_as", "--steps", "1", "--base", "base", "--out", "mine")
    assert setups() == setups() == 1
    weights = Path("base/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + bytes([0, 0, 128, 63]))
    assert setups() == 2
    Path("table.gz").write_bytes(gzip.compress(b"{}"))
    monkeypatch.setattr(revisions, "SYNONYM_TABLE", Path("table.gz"))
    assert setups() == 3


def test_a_full_folder_is_named_and_a_finished_one_is_only_read(evaluate, monkeypatch, capsys):
    first, real_open = evaluate("--limit", "2"), Path.open

    def refuse_writing(path, mode="r", *args, **options):
        if "results" in path.parts and mode not in ("r", "rb"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, mode, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse_writing)
        assert evaluate("--limit", "2") == first and not list(Path("runs").rglob(results.UNFINISHED))
        assert main(["evaluate", *OPTIONS, "--limit", "3"]) == 2
    assert re.search(r"Cannot write to runs/results/sst2/reg_as/none-\S+: No space left", capsys.readouterr().err)
    assert list(Path("runs").rglob(results.UNFINISHED))
    assert evaluate("--limit", "3")[0]["n"] == 3 and not list(Path("runs").rglob(results.UNFINISHED))


def test_a_row_with_a_further_field_opens(evaluate):
    first = evaluate("--attacks", "none")
    (rows,) = Path("runs/results").rglob("rows-0.jsonl")
    rows.write_text(rows.read_text().replace("{", '{"note": 1, '))
    assert evaluate("--attacks", "none") == first and rows.read_text().count("\n") == 32


def test_results_of_a_later_format_are_not_resumed(evaluate, capsys):
    evaluate("--attacks", "none")
    (setup,) = Path("runs/results").rglob("setup.json")
    setup.write_text(setup.read_text().replace('"format_version": 1', '"format_version": 2'))
    assert main(["evaluate", *OPTIONS]) == 2 and "format version 2" in capsys.readouterr().err


def test_undecided_rows_are_counted_also_among_rows_stored_without_that_field(evaluate, capsys):
    Path("data/test.csv").write_text(
        "text,label\n" + "".join(f"{text},{n}\n" for text in ("the film was good", "it is") for n in "01")
    )
    options = ["--attacks", "textbugger", "--budget", "3", "--set", "regenerate=false", "--set", "shuffle=false"]
    (first,) = evaluate(*options)
    assert first["rows_undecided"] == {"budget": 1, "no_target": 1}
    (rows,) = Path("runs/results").rglob("rows-0.jsonl")
    rows.write_text(re.sub(r', "undecided": [^}]*', "", rows.read_text()))
    assert evaluate(*options) == [first]
    main(["evaluate", *[option for option in OPTIONS if option != "--json"], *options])
    assert "in 1 row, the budget ran out" in capsys.readouterr().out


@pytest.mark.parametrize("model", ["reg_as", "noise"])
def test_the_committed_results_are_resumed_until_their_rules_change(model, tmp_path, monkeypatch):
    stored = {setup.folder(SHIPPED_RESULTS) for setup, _ in results.read_all(SHIPPED_RESULTS)}
    assert stored == {file.parent for file in SHIPPED_RESULTS.glob("*/*/*/setup.json")}
    task, table = TASKS["sst2"], Split([], [], [], "")
    vars(table)["fingerprint"] = read_card(Catalog().find(TASKS["sst2"], "orig")).data["test"]["sha256"]
    loaded, sources = Catalog().load(task, model), {"orig": Catalog().load(task, "orig")}

    def resumed(attacks, attackers, edits="paper"):
        request = EvaluationRequest(task, table, [], attacks, attackers, AttackConfig(edits=edits), Catalog(), {})
        setups = running.Evaluation(request, tmp_path).setups(model, loaded, sources)
        return {replace(setup, precision="int8").folder(SHIPPED_RESULTS) in stored for setup in setups}

    assert resumed(["pwws"], ["standard"], edits="meaning") == {True}
    with monkeypatch.context() as patch:
        patch.setitem(revisions.listed(), "edits meaning", (0, revisions.listed()["edits meaning"][1]))
        assert resumed(["pwws"], ["standard"], edits="meaning") == {False}
    assert resumed(["pwws"], ["standard"]) == {False}  # the paper's edits were measured with an earlier lemminflect
    monkeypatch.setitem(revisions.listed(), "words", (1, revisions.listed()["words"][1]))
    assert resumed(["none", "pwws"], ["standard"]) == {True}
    assert resumed(["textbugger"], ["averaging", "transfer"]) == {True}


def test_the_papers_edits_are_the_default_and_the_report_names_its_rules(evaluate, capsys):
    options = ["--attacks", "textbugger", "--limit", "2"]
    assert [evaluate(*options, *rules)[0]["edits"] for rules in ([], ["--edits", "meaning"])] == ["paper", "meaning"]
    main(["evaluate", *[option for option in OPTIONS if option != "--json"], *options])
    assert "Edits: paper." in capsys.readouterr().out


def test_costs_are_means_over_the_attacks_that_succeeded():
    row_results = [
        RowResult(0, 0.25, 0, 0, queries=10, modification_rate=0.1, levenshtein=1),
        RowResult(1, 0.0, 0, 0, queries=30, modification_rate=0.3, levenshtein=5),
        RowResult(2, 0.75, 1, 0, queries=80, modification_rate=0.9, levenshtein=9),
        RowResult(3, 0.0, 0, 0),
    ]
    result = summarise(
        Setup("sst2", "reg_as", "", "", "int8", 4, attack="pwws", options={"edits": "paper"}), row_results
    )
    assert (result.n, result.fresh_draws, result.openattack, result.first_flip, result.queries.mean) == (
        4,
        25,
        25,
        0,
        40,
    )
    assert {name: (cost.mean, cost.n, cost.interval) for name, cost in result.successes.items()} == {
        "modification_rate": (20, 2, (10, 30)),
        "levenshtein": (3, 2, (1, 5)),
        "queries": (20, 2, (10, 30)),
    }


def test_noise_matches_the_defended_models_validation_accuracy(train, capsys):
    train("--model", "orig", "--epochs", "40")
    assert train("--model", "noise") == 2 and "no file named validation" in capsys.readouterr().err
    shutil.copy("data/train.csv", "data/validation.csv")
    train("--model", "as", "--epochs", "1", "--start-from", "runs/1/sst2/orig")
    card = Path("runs/1/sst2/as/card.json")
    card.write_text(card.read_text().replace('"noise": 0.0', '"noise": 3.0'))  # so that it loses some accuracy
    assert train("--model", "noise", "--match", "runs/1/sst2/as") == 0
    noise = read_card(Path("runs/1/sst2/noise"))
    capsys.readouterr()
    clean = ["--models", "noise", "--split", "validation", "--attacks", "none", "--draws", "50", "--json"]
    assert main(["evaluate", "--checkpoints", "runs/1", "--data", "data", *clean]) == 0
    (result,) = json.loads(capsys.readouterr().out)
    assert result["fresh_draws"] == pytest.approx(noise.training["match"]["percent"], abs=3)
    assert noise.training["match"]["percent"] < 90 and noise.noise > 1


@pytest.mark.slow
def test_few_models_stay_loaded_however_many_are_tried(train):
    train("--model", "orig")
    for number in range(loading.MAX_KEPT + 3):
        shutil.copytree("runs/1", f"copy{number}")
        hwdemo.compare("good", models=["orig"], checkpoints=f"copy{number}")
    gc.collect()
    assert sum("copy" in str(folder) for folder, *_ in loading._in_use) == loading.MAX_KEPT
    assert Catalog(Path("copy0")).load(TASKS["sst2"], "orig").card.model == "orig"


@pytest.mark.slow
def test_from_a_small_csv_with_three_classes_to_a_served_comparison(train, visit):
    moods = {"good": "Glad", "bad": "<b>Cross</b>", "dull": "bored"}
    Path("moods.csv").write_text(
        "Note;Mood\n" + "".join(f"the film was {w} {w};{mood}\n" for w, mood in moods.items()) * 40
    )
    own = ["--task", "moods", "--data", "moods.csv", "--text-column", "note", "--label-column", "mood"]
    assert train(*own, "--model", "orig", "--epochs", "40") == train(*own, "--start-from", "runs/1/moods/orig") == 0
    Path("pairs.csv").write_text("premise,hypothesis,label\n" + "a film,good,neutral\nthe plot,bad,entailment\n" * 4)
    for task in ("snli", "pairs"):
        assert train("--task", task, "--data", "pairs.csv", "--model", "reg_as", "--epochs", "1") == 0
    assert main(["evaluate", *own, "--checkpoints", "runs/1", "--limit", "3"]) == 0
    assert (
        main(["evaluate", "--task", "snli", "--data", "pairs.csv", "--checkpoints", "runs/1", "--models", "reg_as"])
        == 0
    )
    first, second = hwdemo.predict(["good"] * 2, "pairs", premises=["a film", "dull"], checkpoints="runs/1")
    assert first.keys() == {"entailment", "neutral"} and first != second

    with serving(Path("runs/1").resolve()) as (address, _):
        page, (hypothesis, premise) = settled(visit(address)), EXAMPLES["snli"][1]
        press(page, "Next example")
        expect(page.get_by_label("Premise, which")).to_have_value(premise)
        finish(page)
        expect(page.locator("#race .hw-caption")).to_contain_text(f"“{hypothesis}” after the premise “{premise}”")
        expect(page.locator(".hw-verdict")).to_have_count(1)

        choose(page, "Task", "moods")
        page.get_by_label("Your text").fill("the film was bad bad")
        expect(page.locator("#premise, #examples").locator("visible=true")).to_have_count(0)
        press(page, "Attack")
        expect(page.locator("[data-model=orig] .hw-answer b").first).to_have_text("<b>cross</b>")
        expect(page.locator(".hw-verdict")).to_have_count(2)
        page.close()
