"""The Space: its files, and ZeroGPU's fork, with the real `spaces` worker and a stand-in for its scheduler."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from unittest.mock import DEFAULT, Mock, create_autospec

import gradio as gr
import pytest
from huggingface_hub import HfApi, RepoCard
from huggingface_hub.errors import HfHubHTTPError
from visiting import REVIEW, connect, request_for, serving, timeless, until

import hwdemo
from hwdemo.cli import main
from hwdemo.core import Input, final
from hwdemo.models import BASE, Catalog, loading
from hwdemo.models.auxiliary import Embedder, Entailment
from hwdemo.models.catalog import SHIPPED
from hwdemo.web import jobs
from hwdemo.web.queue import Queue, Ticket, Visitor
from hwdemo.web.zero_gpu import on_zero_gpu, prepare

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


@pytest.fixture
def zero_gpu(monkeypatch):
    """The device, and the scheduler that lends it the GPU."""
    if sys.version_info >= (3, 15):
        pytest.skip("spaces has no build for this Python")
    monkeypatch.setitem(sys.modules, "spaces.zero.torch", Mock(size=lambda: 0))  # it needs CUDA
    from spaces.zero.wrappers import _worker, _wrappers, generator_function_wrapper

    scheduler, workers = Mock(), []
    scheduler.schedule.return_value = SimpleNamespace(allowToken="", nvidiaIndex=0, nvidiaUUID="", idle=True)
    scheduler.get_duration_seconds.return_value = 600
    for module in (_worker, _wrappers):
        monkeypatch.setattr(module, "client", scheduler)
    monkeypatch.setattr(_worker.Worker, "watch", lambda worker: workers.append(worker))
    yield on_zero_gpu(lambda task: generator_function_wrapper(task, 30, None)), scheduler
    for worker in workers:
        worker.process.kill()


def test_a_comparison_streams_from_a_forked_process_in_one_call(zero_gpu, slow_batches):
    device, scheduler = zero_gpu
    text = "A warm, funny and deeply moving family film."
    updates = list(device(jobs.race, Event(), request_for(text=text, attack="textfooler")))
    assert not slow_batches and scheduler.schedule.call_count == 1
    assert len({update.runs[1].queries for update in updates}) > 2
    assert timeless(updates[-1].to_dict()) == timeless(hwdemo.compare(text, attack="textfooler").to_dict())

    cancel = Event()
    stream = device(jobs.race, cancel, request_for(text=REVIEW))
    next(stream)
    cancel.set()
    assert [run.stop for run in final(stream).runs] == ["cancelled"] * 2
    assert final(device(jobs.draws, Event(), request_for(text="so good", models=["reg_as"]), range(1)))[
        0
    ].before.shape == (
        12,
        12,
        4,
        4,
    )
    with pytest.raises(hwdemo.HwdemoError, match="no word to attack"):
        final(device(jobs.rankings, Event(), request_for(text="the", models=["reg_as"])))


def silent_row(cancel, request):
    yield "begun"
    until(cancel.is_set)
    yield "stopped"


def test_stop_reaches_a_forked_job_that_sends_no_update(zero_gpu):
    stream = zero_gpu[0](silent_row, cancel := Event(), request_for(text="good"))
    assert next(stream) == "begun"
    cancel.set()
    assert list(stream) == ["stopped"]


def test_the_endpoint_works_on_zero_gpu_and_says_when_the_quota_is_spent(zero_gpu, monkeypatch):
    from spaces.zero.errors import ZeroGPUQuotaExceeded

    (device, scheduler), sessions = zero_gpu, []
    scheduler.schedule.side_effect = lambda **_: (
        sessions.append(gr.context.LocalContext.request.get().session_hash) or DEFAULT
    )
    run, here = jobs.run_request, os.getpid()
    monkeypatch.setattr(jobs, "run_request", lambda *args: run(*args) if os.getpid() != here else 1 / 0)
    with serving(run_job=device) as (address, _):
        client = connect(address)
        assert client.predict(text="a lovely film", draws=32, api_name="/compare")["runs"][1]["draws"] == 32
        assert sessions == [client.session_hash]  # `spaces` learns from the context whose quota to charge
        advice = "Try again in 1:00:00."
        for error in (ZeroGPUQuotaExceeded(advice), gr.Error(advice, title="ZeroGPU quota exceeded")):
            scheduler.schedule.side_effect = error
            with pytest.raises(Exception, match=f"account's GPU time, .* is used up for now. {advice}"):
                client.predict(text="a lovely film", api_name="/compare")


def test_the_front_matter_fits_the_code():
    card = RepoCard.load(ROOT / "README.md").data
    assert (card["sdk"], card["python_version"]) == ("gradio", (ROOT / ".python-version").read_text().strip())
    assert (ROOT / card["app_file"]).exists()
    assert f"gradio>={card['sdk_version']}" in (ROOT / "requirements.txt").read_text()
    assert [entry.split()[0] for entry in card["preload_from_hub"]] == [BASE, Embedder.source, Entailment.source]
    assert len(card["short_description"]) <= 60


@pytest.mark.slow
def test_the_dry_run_folder_serves_a_comparison_with_no_network(tmp_path):
    deploy = [sys.executable, ROOT / "scripts/deploy.py", "someone/demo", "--zero-gpu", "--dry-run", tmp_path]
    subprocess.run(deploy, check=True)
    assert re.findall(r"(?m)^torch.*", (tmp_path / "requirements.txt").read_text()) == ["torch==2.13.0"]
    assert RepoCard.load(tmp_path / "README.md").data["python_version"] == "3.12.12"
    assert (tmp_path / "hwdemo/evaluation/revisions.json").exists()
    assert max(file.stat().st_size for file in tmp_path.rglob("*")) < 10**7
    assert "not an empty folder" in subprocess.run(deploy, capture_output=True, text=True).stderr
    assert main(["prepare"]) == 0
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONUNBUFFERED": "1", "PYTHONPATH": ""}
    with subprocess.Popen(
        [sys.executable, "app.py"], cwd=tmp_path, env=offline, stdout=subprocess.PIPE, text=True
    ) as app:
        try:
            address = next(line for line in app.stdout if "Running on" in line).split()[-1]
            record = connect(address).predict(text="a lovely film", api_name="/compare")
        finally:
            app.terminate()
    assert address.startswith("http://127.0.0.1:")
    assert timeless(record) == timeless(hwdemo.compare("a lovely film").to_dict())


def test_deploy_uploads_the_files_of_the_dry_run(monkeypatch, tmp_path):
    def files(folder):
        return sorted(file.relative_to(folder) for file in folder.rglob("*"))

    api, uploaded = create_autospec(HfApi), []
    api().upload_folder.side_effect = lambda folder_path, **_: uploaded.extend(files(folder_path))
    monkeypatch.setattr("huggingface_hub.HfApi", api)
    deploy = runpy.run_path(str(ROOT / "scripts/deploy.py"))["main"]
    for options in ([], ["--dry-run", str(tmp_path)]):
        monkeypatch.setattr(sys, "argv", ["deploy.py", "someone/demo", *options])
        assert deploy() == 0
    assert uploaded == files(tmp_path) and api().create_repo.call_count == 1
    assert all(
        (tmp_path / name).read_bytes() == (ROOT / name).read_bytes() for name in ("README.md", "requirements.txt")
    )


@pytest.mark.slow
def test_on_zero_gpu_every_model_is_loaded_before_the_launch_and_a_table_is_three_calls(
    zero_gpu, monkeypatch, tmp_path
):
    (device, lender), spaces = zero_gpu, Mock()
    for task in ("sst2", "snli"):
        shutil.copytree(SHIPPED / task / "orig", tmp_path / task / "orig")
    monkeypatch.setattr(loading, "MAX_KEPT", 1)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "spaces", spaces)
        scheduler = prepare(Queue(), Catalog(tmp_path))
    assert spaces.GPU.return_value.call_count == 1 and scheduler.run_job.__module__ == on_zero_gpu.__module__
    scheduler.run_job = device
    scheduler.queue.open()
    monkeypatch.setattr(loading, "_load", lambda *_: 1 / 0)
    request = request_for(text="-", models=["orig"], attacker="nagging", checkpoints=tmp_path)
    done = final(
        scheduler.run_on_items(
            Ticket(Visitor("a")), jobs.rows, request, [(n, Input("good"), "positive") for n in range(50)]
        )
    )
    assert [type(found) for _, found in done] == [tuple] * 50 and lender.schedule.call_count == 3


def test_no_free_gpu_is_not_blamed_on_the_visitor(zero_gpu):
    from spaces.zero.errors import ZeroGPUQueueTimeout

    device, scheduler = zero_gpu
    scheduler.schedule.side_effect = ZeroGPUQueueTimeout("No GPU was available after 60s.")
    with pytest.raises(hwdemo.HwdemoError, match=r"^No GPU is free"):
        final(device(jobs.race, Event(), request_for(text="good")))


def test_deploy_keeps_a_zero_gpu_spaces_torch_and_names_a_paid_plan(monkeypatch, capsys):
    api, pins = create_autospec(HfApi), []
    api().get_space_runtime.return_value.requested_hardware = "zero-a10g"
    api().upload_folder.side_effect = lambda folder_path, **_: pins.append(
        (folder_path / "requirements.txt").read_text()
    )
    monkeypatch.setattr("huggingface_hub.HfApi", api)
    monkeypatch.setattr(sys, "argv", ["deploy.py", "someone/demo"])
    deploy = runpy.run_path(str(ROOT / "scripts/deploy.py"))["main"]
    assert deploy() == 0 and "torch==2.13.0" in pins[0]
    api().create_repo.side_effect = HfHubHTTPError("", response=Mock(status_code=402, headers={}))
    assert deploy() == 2 and "paid plan" in capsys.readouterr().err
