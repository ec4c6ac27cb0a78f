"""The Python API and the command line, on the shipped checkpoints."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from huggingface_hub.constants import HF_HUB_CACHE
from transformers import AutoModel, AutoTokenizer

import hwdemo
from hwdemo.attacks import ATTACKS
from hwdemo.cli import main
from hwdemo.core import TASKS
from hwdemo.models import Catalog
from hwdemo.models.auxiliary import Embedder
from hwdemo.models.constraint_models import constraint_models
from hwdemo.web import content

EXAMPLES = [text for text, _ in content.EXAMPLES["sst2"]]
MAIN_MODELS = ("orig", "reg_as", "noise", "hardened")  # converting each of the others takes seconds
ROOT = Path(__file__).parents[1]
REVIEWS = ["A wonderful, moving film with superb acting.", "A boring, badly written and pointless mess."]


@pytest.mark.parametrize(
    "model",
    [
        pytest.param(name, marks=() if name in MAIN_MODELS else pytest.mark.slow)
        for name in Catalog().models(TASKS["sst2"])
    ],
)
def test_each_model_reads_sentiment(model):
    good, bad = hwdemo.predict(REVIEWS, model=model, seed=0)
    assert good["positive"] > 0.9 and bad["negative"] > 0.9


def test_copies_of_a_text_get_independent_draws_that_the_seed_repeats():
    texts = [EXAMPLES[1]] * 4
    answers = hwdemo.predict(texts, seed=1)
    assert len({answer["positive"] for answer in answers}) == 4
    assert answers == hwdemo.predict(texts, seed=1) != hwdemo.predict(texts, seed=2)
    assert hwdemo.predict([]) == []


def test_predict_draws_afresh_on_every_call():
    assert len({hwdemo.predict(EXAMPLES[1])[0]["positive"] for _ in range(4)}) == 4


def test_predict_takes_columns_and_refuses_a_table():
    table = pd.DataFrame({"text": ["It rests.", "It flies."], "premise": ["A cat naps."] * 2}, index=[7, 3])
    expected = hwdemo.predict(list(table.text), "snli", "orig", list(table.premise))
    assert hwdemo.predict(table.text, "snli", "orig", table.premise) == expected
    assert hwdemo.predict(table.text.to_numpy(), "snli", "orig", np.array(table.premise, str)) == expected
    with pytest.raises(hwdemo.InputError, match=r"one column.*not a DataFrame"):
        hwdemo.predict(table)


@pytest.mark.parametrize("bad", [None, " ", "good, " * 300], ids=["none", "blank", "long"])
def test_predict_gives_the_index_of_a_bad_text(bad):
    with pytest.raises(hwdemo.InputError, match="At index 2: "):
        hwdemo.predict(["good", "bad", bad])


@pytest.mark.slow
def test_the_users_own_openattack_is_left_alone():
    code = """import sys, hwdemo
own = sys.modules["OpenAttack"] = type(sys)("OpenAttack")
hwdemo.predict("good"), hwdemo.compare("good", models=["orig"])
print([name for name in sys.modules if name.startswith("OpenAttack")], sys.modules["OpenAttack"] is own)"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "['OpenAttack'] True\n"


def test_a_label_may_be_a_number_as_in_files():
    assert hwdemo.compare("superb", models=["orig"], label=1).true_label == "positive"


def test_watch_refuses_bad_input_before_it_is_iterated():
    with pytest.raises(hwdemo.InputError, match="Type a sentence"):
        hwdemo.watch("")


def test_the_text_may_follow_the_models(capsys):
    assert main(["attack", "--json", "--models", "orig", "A fine cast."]) == 0
    assert json.loads(capsys.readouterr().out)["text"] == "A fine cast."
    assert main(["attack", "--models", "orig", "reg_as"]) == 2 and "Type a sentence" in capsys.readouterr().err


def test_an_unknown_task_points_to_checkpoints(capsys):
    assert main(["attack", "--task", "moods", "so glad"]) == 2 and "needs --checkpoints" in capsys.readouterr().err


@pytest.mark.parametrize("attack", ATTACKS)
def test_each_attack_really_fools_orig_on_some_examples(attack):
    runs = [hwdemo.compare(text, attack=attack, models=["orig"]).runs[0] for text in EXAMPLES]
    fooled = [run for run in runs if run.verdict == "fooled"]
    assert len(fooled) >= 2
    for run, answer in zip(fooled, hwdemo.predict([run.final_text for run in fooled], model="orig"), strict=True):
        assert answer[run.label] < 0.5


def test_similarity_is_minilms():
    inputs = AutoTokenizer.from_pretrained(Embedder.source)(REVIEWS[0], return_tensors="pt")
    expected = AutoModel.from_pretrained(Embedder.source)(**inputs).last_hidden_state[0].mean(dim=0).detach()
    assert torch.cosine_similarity(torch.from_numpy(constraint_models().embed(REVIEWS)[0]), expected, dim=0) > 0.998


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "imdb"}, "Unknown task 'imdb'. Choose from: sst2"),
        ({"attack": "fgsm"}, "Unknown attack"),
        ({"attacker": "genie"}, "Unknown attacker"),
        ({"models": ["../orig"]}, "Unknown model"),
        ({"models": []}, "at least one model"),
        ({"label": "neutral"}, "Unknown label"),
        ({"premise": "A dog runs."}, "takes no premise"),
        ({"budget": 0}, "budget must be a whole number of at least 1"),
        ({"attacker_draws": 33}, "attacker draws must be at most 32"),
        ({"probe": "pad"}, "Unknown probe"),
        ({"settings": {"top_k": 9}}, "top_k must be at most 8"),
        ({"settings": {"mask_rate": float("nan")}}, "mask_rate must be a number from 0 to 1"),
        ({"settings": {"shuffle": "no"}}, "shuffle must be true or false"),
        ({"settings": {"dropout": 0.1}}, "Unknown setting"),
        ({"task": "snli"}, "needs a premise"),
        ({"seed": 1.5}, "seed must be a whole number"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(hwdemo.InputError, match=message):
        hwdemo.compare("good", **options)


def test_attack_prints_the_record_or_a_diff(capsys, monkeypatch):
    command = ["attack", "[bold]Good[/bold] fun \x1b[2J", "--attack", "textbugger", "--seed", "2"]
    assert main([*command, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert {"format_version", "task", "attack", "attacker", "text", "premise", "seed", "runs"} <= set(record)
    assert [run["model"] for run in record["runs"]] == ["orig", "reg_as"]

    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert main(command) == 0
    printed, edit = capsys.readouterr().out, record["runs"][0]["edits"][0]
    assert f"\x1b[31m[-{edit['before']}-]" in printed and f"\x1b[32m{{+{edit['after']}+}}" in printed
    assert "\x1b[2J" not in printed and "[/bold]" in printed


def test_evaluate_prints_three_accuracies(tmp_path, capsys):
    (tmp_path / "rows.csv").write_text(f'text,label\n"{REVIEWS[0]}",positive\n{"dull " * 200},0\n')
    assert (
        main(
            [
                "evaluate",
                "--data",
                str(tmp_path / "rows.csv"),
                "--models",
                "orig",
                "--attacks",
                "none",
                "--out",
                str(tmp_path),
            ]
        )
        == 0
    )
    printed = capsys.readouterr().out
    assert printed.count("100.0 (34.2–100.0)") == 3 and "1 row had to be cut" in printed


@pytest.mark.slow
def test_a_first_attack_exits_cleanly(tmp_path):
    cold = os.environ | {"HWDEMO_CACHE": str(tmp_path)}
    words = [sys.executable, "-m", "hwdemo", "attack", "--models", "orig", "--edits", "paper", "superb"]
    done = subprocess.run(words, cwd=ROOT, env=cold, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and "ORIG: " in done.stdout


def test_bad_input_is_refused_before_pytorch_is_imported():
    code = "import sys, hwdemo.cli; print(hwdemo.cli.main(['attack', ' ']), 'torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "2 False\n" and "Type a sentence" in done.stderr


@pytest.mark.slow
def test_a_first_start_without_network_names_the_model(tmp_path):
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [sys.executable, "app.py"], cwd=ROOT, env=offline, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "Could not fetch the model google-bert/bert-base-uncased" in done.stderr


@pytest.mark.slow
def test_without_network_a_missing_entailment_model_is_named_too(tmp_path):
    for folder in Path(HF_HUB_CACHE).glob("models--*"):
        if "deberta" not in folder.name:
            (tmp_path / folder.name).symlink_to(folder)
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "hwdemo", "prepare"], cwd=ROOT, env=offline, capture_output=True, text=True
    )
    assert done.returncode == 2 and "Could not fetch the model cross-encoder/nli-deberta-v3-xsmall" in done.stderr


@pytest.mark.slow
def test_an_installed_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", tmp_path, ROOT], check=True)
    code = "import hwdemo.cli; print(hwdemo.__file__); hwdemo.cli.main(['attack', 'a lovely film'])"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.startswith(str(tmp_path)) and "ORIG: " in printed and "REG+AS: " in printed
    assert (tmp_path / "hwdemo/evaluation/revisions.json").exists()
    assert (tmp_path / "bin/hwdemo").exists() and (tmp_path / "hwdemo/views/assets/style.css").exists()
