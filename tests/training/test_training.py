"""Training, checkpoints and evaluation, on the tiny BERT."""

import itertools
import json
import shutil
from pathlib import Path
from threading import Event

import pytest
import torch
from networks import pack
from toys import Toy, toy_request

import hwdemo
from hwdemo.cli import main
from hwdemo.evaluation.scoring import attack_row
from hwdemo.evaluation.summary import RULES
from hwdemo.models import checkpoint, read_card
from hwdemo.models.catalog import SHIPPED
from hwdemo.training import loop


@pytest.fixture
def train(train):
    """One epoch of REG+AS, unless the options say otherwise."""
    return lambda *options: train("--model", "reg_as", "--epochs", "1", *options)


def weights(out, model="reg_as"):
    return checkpoint.read_weights(Path(out, "sst2", model))


@pytest.mark.parametrize("recipe", ["adapter", pytest.param("paper", marks=pytest.mark.slow)])
def test_either_recipe_learns_and_can_be_raced_and_evaluated(train, recipe, capsys):
    assert train("--model", "orig", "--recipe", recipe, "--epochs", "40") == 0
    assert train("--model", "reg_as", "--recipe", recipe, "--start-from", "runs/1/sst2/orig") == 0
    card = read_card(Path("runs/1/sst2/orig"))
    assert card.accuracy["test"]["percent"] > 90 and card.data["train"]["rows"] == 128
    assert ("words.weight" in weights("runs/1")) == (recipe == "paper")
    orig, defended = hwdemo.compare("the plot was dull dull", checkpoints="runs/1").runs
    assert (orig.label, orig.draws, defended.draws > 1) == ("negative", 1, True)

    capsys.readouterr()
    clean = ["--attacks", "none", "--draws", "1", "--json"]
    assert main(["evaluate", "--checkpoints", "runs/1", "--data", "data", *clean]) == 0
    for result in json.loads(capsys.readouterr().out):
        accuracy = read_card(Path("runs/1/sst2", result["model"])).accuracy["test"]
        assert (result["n"], result["fresh_draws"]) == (32, accuracy["percent"])


def test_a_killed_run_resumes_to_the_same_weights(train, monkeypatch, capsys):
    monkeypatch.setattr(loop, "SAVE_EVERY_SECONDS", 0)
    train("--epochs", "2", "--out", "whole")
    saves, save = itertools.count(1), torch.save

    def die_in_the_fourth_save(state, path):
        if next(saves) == 4:
            path.write_bytes(b"half a file")
            raise KeyboardInterrupt
        save(state, path)

    monkeypatch.setattr(torch, "save", die_in_the_fourth_save)
    assert train("--epochs", "2") == 130
    assert not Path("runs/1/sst2/reg_as").exists()
    assert train("--epochs", "3", "--out", "runs/1") == 2
    assert train("--epochs", "2") == 0
    printed = capsys.readouterr()
    assert "Resuming after step 3 of 8" in printed.out and "other data or settings" in printed.err
    torch.testing.assert_close(weights("runs/1"), weights("whole"), rtol=0, atol=0)


def test_a_limit_on_the_steps_ends_training_early_and_stands_on_the_card(train, capsys):
    assert train("--steps", "3") == train("--steps", "99") == 0
    short, whole = (read_card(Path("runs", run, "sst2/reg_as")).training for run in "12")
    assert (short["most_steps"], short["steps"], whole["steps"]) == (3, 3, 4)
    assert train("--steps", "0") == 2
    assert "number of steps" in capsys.readouterr().err


def test_a_checkpoint_is_never_overwritten(train, capsys):
    train()
    before = weights("runs/1")
    assert train("--out", "runs/1", "--seed", "1") == 2
    assert "never overwrites" in capsys.readouterr().err
    assert train("--seed", "1") == 0 and weights("runs/2")
    torch.testing.assert_close(weights("runs/1"), before, rtol=0, atol=0)


def test_merging_an_adapter_gives_pefts_result(tiny):
    adapted, merged = tiny(), tiny()
    loop.add_adapters(adapted.bert, rank=4, bfloat16=False)
    trained = loop.trainable(adapted.bert)
    for tensor in trained.values():
        torch.nn.init.normal_(tensor, std=0.1)
    checkpoint.apply_weights(merged.bert, trained)
    batch = pack(merged, ["a very good film"])
    torch.testing.assert_close(merged(batch, []).logits, adapted(batch, []).logits)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("card.json", lambda data: data.replace(b'"format_version": 1', b'"format_version": 2'), "Upgrade hwdemo"),
        ("card.json", lambda data: data[:40], "Could not read .*card.json"),
        ("card.json", lambda data: data.replace(b'"top_k": 5', b'"top_k": "5"'), "card.json: defence.top_k"),
        ("weights.safetensors", lambda data: data[:-9000] + b"\xff" * 9000, "damaged: .* holds NaN"),
        ("weights.safetensors", lambda data: data[:1000], "Could not read .*weights"),
    ],
)
def test_a_damaged_checkpoint_is_named(tmp_path, file, damage, message):
    folder = shutil.copytree(SHIPPED / "sst2/orig", tmp_path / "sst2/orig")
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    with pytest.raises(hwdemo.ModelError, match=message):
        hwdemo.predict(["good"], model="orig", checkpoints=tmp_path)


def test_a_missing_checkpoint_gives_the_training_command(tmp_path):
    with pytest.raises(hwdemo.InputError, match=" train --task sst2 --model reg_as --out"):
        hwdemo.predict(["good"], checkpoints=tmp_path)


def test_the_three_accuracies_part_ways_only_on_a_random_model():
    def mean_scores(model, text, label):
        request = toy_request({"toy": model}, text, "textbugger", label=label)
        row_results = [attack_row(request, row, {"toy": model}, Event())[1][0] for row in range(40)]
        return tuple(sum(getattr(outcome, rule) for outcome in row_results) / 40 for rule in RULES)

    assert mean_scores(Toy(), "a good story", "positive") == (0, 0, 0)
    assert mean_scores(Toy(bias=2), "a good story", "positive") == (1, 1, 1)
    assert mean_scores(Toy(bias=2), "a good story", "negative") == (0, 0, 0)
    fresh, repeated, first = mean_scores(Toy(bias=2, noise=2), "story town river cast music scene heart", "positive")
    assert fresh == pytest.approx(0.84, abs=0.04) and first < 0.5 < 0.75 < repeated
