"""The queue, the server's limits and its secrets, without a browser."""

import base64
import gzip
import itertools
import json
import logging
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from gradio_client.exceptions import AppError
from visiting import REVIEW, connect, request_for, serving, timeless, until

import hwdemo
from hwdemo.core import TASKS
from hwdemo.data.loading import Layout
from hwdemo.models import Catalog
from hwdemo.models.catalog import SHIPPED
from hwdemo.web import jobs, recordings
from hwdemo.web.content import EXAMPLES
from hwdemo.web.form import offered_attacks
from hwdemo.web.uploads import read_upload


def test_compare_waits_for_the_models_and_a_full_queue_refuses():
    with serving(ready=False, queue=1) as (address, runs):
        job = connect(address).submit(text=EXAMPLES["sst2"][0][0], budget=5, api_name="/compare")
        until(job.outputs)
        assert job.outputs()[0] == {"place": 1}
        with pytest.raises(AppError, match="try again in a minute"):
            connect(address).predict(text="good", api_name="/compare")
        runs.queue.open()
        assert [run["queries"] for run in job.result()["runs"]] == [5, 5]


def test_a_long_run_holds_nobody_up_and_changes_no_record(address, slow_batches):
    slow = connect(address)
    job = slow.submit(text=REVIEW * 3, attacker="averaging", edits="paper", api_name="/compare")
    until(lambda: slow_batches)
    slow_batches.seconds = 0.02

    def ask(seed):
        return timeless(connect(address).predict(text="a lovely film", seed=seed, api_name="/compare"))

    with ThreadPoolExecutor(2) as pool:
        records = list(pool.map(ask, range(2)))
    assert not job.done()
    job.cancel()
    until(lambda: not any(thread.name.startswith("hwdemo-job") for thread in threading.enumerate()))
    assert records == [timeless(hwdemo.compare("a lovely film", seed=seed).to_dict()) for seed in range(2)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 2001}, "budget must be at most 2,000"),
        ({"attacker_draws": 10**6}, "at most 32"),
        ({"settings": {"top_k": 50}}, "at most 8"),
        ({"settings": [1]}, "must map names to values"),
        ({"models": [str(SHIPPED / "sst2/orig")]}, "Unknown model"),
        ({"task": "../checkpoints/sst2"}, "Unknown task"),
        ({"models": ["orig", "reg", "as", "reg_as", "noise"]}, "at most 4 models"),
        ({"task": "snli", "premise": " "}, "^Type a premise too: this task"),
        ({"text": ["a"]}, "must be a string"),
    ],
)
def test_the_endpoint_enforces_each_limit(address, options, message):
    with pytest.raises(AppError, match=message):
        connect(address).predict(**{"text": "good"} | options, api_name="/compare")


def test_a_run_that_reaches_the_servers_limit_is_no_win(address, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_QUERIES", 6)
    record = connect(address).predict(text=REVIEW, edits="paper", api_name="/compare")
    assert [(run["queries"], run["stop"]) for run in record["runs"]] == [(6, "budget")] * 2
    assert "cut short the attack on REG+AS" in record["notes"][-1]


def test_routes_that_touch_files_are_closed_and_a_request_has_a_size(address):
    with httpx.Client(base_url=f"{address}gradio_api/", trust_env=False) as client:
        assert client.post("upload", files={"files": b"x"}).status_code == 403
        assert client.get(f"file={SHIPPED}/sst2/orig/card.json").text == "hwdemo does not use this route."
        assert client.post("queue/join", content=b" " * 9_000_001).status_code == 413
        assert client.post("run/compare", json={"data": ["good"]}).status_code == 404


def test_no_path_or_trace_reaches_a_visitor_and_no_text_reaches_the_log(tmp_path, monkeypatch, caplog, capfd):
    def refusal(**options):
        with pytest.raises(AppError) as error:
            client.predict(text="my secret words", api_name="/compare", **options)
        return error.value.message

    def fail(cancel, request):
        raise KeyError(request.text)

    shutil.copytree(SHIPPED / "sst2/orig", tmp_path / "sst2/orig")
    (tmp_path / "sst2/orig/weights.safetensors").write_bytes(b"broken")
    with serving(tmp_path) as (address, _), caplog.at_level(logging.INFO):
        client = connect(address)
        messages = [refusal(), refusal(models=["orig"])]
        monkeypatch.setattr(jobs, "race", fail)
        messages.append(refusal(models=["orig"]))
    assert ["no checkpoint of reg_as" in messages[0], "could not load" in messages[1], "went wrong" in messages[2]] == [
        True
    ] * 3
    assert "/" not in "".join(messages)
    assert "KeyError" in caplog.text and "secret" not in caplog.text + "".join(capfd.readouterr())


def test_an_upload_cannot_unpack_past_the_limit():
    content = gzip.compress(b"text,label\n" + b" " * 50_000_000)
    payload = {"name": "a.csv.gz", "size": 1, "content": base64.b64encode(content).decode()}
    with pytest.raises(hwdemo.InputError, match="unpacks to more than"):
        read_upload(payload, TASKS["sst2"], Layout())


@pytest.mark.parametrize("task", [task.name for task in Catalog().tasks()])
def test_every_example_has_a_recording_of_the_shipped_checkpoints(task):
    for text, premise in EXAMPLES[task]:
        for attack in offered_attacks():
            assert recordings.find(request_for(text=text, task=task, attack=attack, premise=premise)).text == text


def test_a_recording_is_offered_for_its_own_request_and_checkpoints_only(tmp_path):
    text = EXAMPLES["sst2"][0][0]
    assert not recordings.find(request_for(text=text, seed=1)) and not recordings.find(
        request_for(text=text, attacker="nagging")
    )
    for model in ("orig", "reg_as"):
        shutil.copytree(SHIPPED / "sst2" / model, tmp_path / "sst2" / model)
    assert recordings.find(request_for(text=text, checkpoints=tmp_path))
    card = Path(tmp_path, "sst2/reg_as/card.json")
    card.write_text(card.read_text().replace('"top_k": 5', '"top_k": 4'))
    assert not recordings.find(request_for(text=text, checkpoints=tmp_path))


def raw_call(client, data):
    event = client.post("call/compare", json={"data": data}).json()["event_id"]
    return json.loads(client.get(f"call/compare/{event}").text.strip().splitlines()[-1].removeprefix("data: "))


def test_a_raw_caller_may_leave_out_trailing_values(address):
    with httpx.Client(base_url=f"{address}gradio_api/", trust_env=False, timeout=120) as client:
        (record,) = raw_call(client, ["a lovely film", "sst2", "textbugger"])
        assert "Type a sentence" in raw_call(client, [])["error"]
    assert timeless(record) == timeless(hwdemo.compare("a lovely film", attack="textbugger").to_dict())


def test_no_endpoint_logs_the_values_that_it_was_sent(address, capfd, caplog):
    secret = "my secret words"
    with httpx.Client(base_url=f"{address}gradio_api/", trust_env=False, timeout=120) as client:
        endpoints = [found for found in client.get(f"{address}config").json()["dependencies"] if found["backend_fn"]]
        for found, value, extra in itertools.product(endpoints, (secret, {"path": secret}), (-1, 0, 1)):
            body = {"fn_index": found["id"], "data": [value] * (len(found["inputs"]) + extra), "session_hash": "s"}
            if not found["queue"]:
                client.post("run/predict", json=body)
            elif client.post("queue/join", json=body).is_success:
                client.get("queue/data?session_hash=s")
    assert "JSONDecodeError" in caplog.text  # the values did reach a handler
    assert len(endpoints) > 8 and "secret" not in caplog.text + "".join(capfd.readouterr())
