"""The docs, the committed results and the checkpoints must agree."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import doc_tables
import pytest
import report
from report import results_csv

from hwdemo.cli.arguments import build_parser
from hwdemo.core import TASKS
from hwdemo.evaluation import results
from hwdemo.evaluation.results import RowResult, Setup
from hwdemo.findings import attackers, audits, claims, paper
from hwdemo.findings.paper import ATTACKS
from hwdemo.findings.stored import StoredResults, difference
from hwdemo.models import MODELS, Catalog, catalog, read_card
from hwdemo.models.card import fingerprint
from hwdemo.views.charts import results as charts

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def store(root, model, scores, attack="pwws", attacker="standard"):
    setup = Setup("sst2", model, "", "", "int8", 32, attack=attack, attacker=attacker)
    results.begin(folder := setup.folder(root), setup)
    results.append(folder, [RowResult(row, score, score, score, queries=5) for row, score in enumerate(scores)])


def test_the_docs_tables_are_those_of_the_committed_results():
    measured, texts = StoredResults(), [page.read_text() for page in PAGES]
    assert [doc_tables.refresh(text, measured) for text in texts] == texts, "Run python scripts/report.py"
    assert all(f"<!-- {name} -->" in "".join(texts) for name in doc_tables.BLOCKS)
    assert results_csv(measured) == (ROOT / "docs/results.csv").read_text()


def test_the_committed_results_are_those_of_the_shipped_checkpoints():
    cells = StoredResults().cells
    for setup in (cell.setup for cell in cells):
        folder = Catalog().find(TASKS[setup.task], setup.model)
        assert setup.checkpoint == fingerprint(folder)
        assert setup.source in (None, fingerprint(Catalog().find(TASKS[setup.task], "orig")))
        assert setup.data == read_card(folder).data["test"]["sha256"]
    assert cells


def test_the_shipped_checkpoints_stay_small():
    sizes = {folder: sum(file.stat().st_size for file in folder.iterdir()) for folder in catalog.SHIPPED.glob("*/*")}
    assert max(sizes.values()) < 10e6
    assert sum(size for folder, size in sizes.items() if folder.name != "hardened") < 60e6


@pytest.mark.parametrize("attack", ATTACKS)
def test_the_labs_findings_in_words_still_hold(attack):
    lines = attackers.lines(StoredResults(), attack)
    defended, orig = {name: line.accuracies[0].mean for name, line in lines.items()}, lines["standard"].orig.result
    assert all(lines[name].difference.mean < 0 for name in ("standard", "averaging", "confirming", "random_order"))
    assert 5 <= round(lines["transfer"].difference.mean) <= 8 and defended["transfer"] < defended["standard"]
    assert defended["standard"] - defended["averaging"] >= 0.4 * (defended["standard"] - orig.fresh_draws)
    assert defended["random_order"] == pytest.approx(defended["standard"], abs=4)
    assert lines["nagging"].cells[0].result.first_flip < 50


def test_the_shipped_noise_matches_the_shipped_defence():
    noise = read_card(Catalog().find(TASKS["sst2"], "noise"))
    assert noise.training["match"]["checkpoint"] == fingerprint(Catalog().find(TASKS["sst2"], "reg_as"))


def test_an_attackers_difference_is_paired_on_the_rows_that_both_models_have(tmp_path):
    store(tmp_path, "reg_as", [0, 0.5, 1])
    store(tmp_path, "noise", [0.25, 0.75])
    line = attackers.lines(StoredResults(tmp_path), "pwws")["standard"]
    assert [(found.mean, found.n) for found in line.accuracies] == [(25, 2), (50, 2)]
    assert line.difference.interval == (-25, -25)


@pytest.mark.parametrize(
    ("scores", "verdict"), [([1] * 20, "reproduced"), ([0] * 20, "contradicted"), ([0, 1] * 10, "not shown")]
)
def test_a_claim_is_judged_by_its_intervals(tmp_path, scores, verdict):
    for attack in ATTACKS:
        store(tmp_path, "orig", [0.5] * 20, attack)
        store(tmp_path, "reg_as", scores, attack)
    assert [claim.verdict for claim in claims.claims(StoredResults(tmp_path))[:2]] == [verdict, "not measured"]


def test_a_claim_states_the_rows_that_both_models_have(tmp_path):
    for attack, rows in zip(ATTACKS, (10, 20, 30), strict=True):
        store(tmp_path, "orig", [0.5] * 20, attack)
        store(tmp_path, "reg_as", [1] * rows, attack)
    assert "+50 points on 10 to 20 rows;" in claims.claims(StoredResults(tmp_path))[0].evidence


def test_models_in_one_table_are_scored_on_the_same_rows(tmp_path):
    store(tmp_path, "orig", [1, 0, 0, 0])
    store(tmp_path, "reg_as", [1, 1, 1, 0])
    store(tmp_path, "fgm", [1, 0])

    measured = StoredResults(tmp_path)
    lineup = {title: cell.result.fresh_draws for title, cell in measured.lineup("sst2", "pwws").items()}
    assert lineup == {"ORIG": 50, "FGM": 50, "REG+AS": 100}
    assert measured.published("sst2", "reg_as", "pwws").result.fresh_draws == 100


def test_the_committed_audit_is_one_run_of_the_shipped_checkpoints_on_the_rows_of_the_other_tables():
    measured = StoredResults()
    assert [cell.setup.model for cell in measured.audits.cells if cell.setup.attack == "audit"] == sorted(
        audits.AUDITED
    )
    rows = measured.lineup("sst2", "pwws")["ORIG"].row_results.keys()
    for model, line in audits.lines(measured).items():
        assert line.robust.setup.checkpoint == fingerprint(Catalog().find(TASKS["sst2"], model))
        assert line.robust.row_results.keys() == rows


@pytest.mark.parametrize("attack", ATTACKS)
def test_a_figure_is_the_same_in_the_charts_and_in_every_table(attack):
    measured = StoredResults()
    for kind in paper.COSTS:
        hovers = charts.costs(measured, "sst2", attack, kind).data[0].hovertext
        shown = dict(zip(measured.lineup("sst2", attack), hovers, strict=True))
        for title in ("ORIG", "REG+AS"):
            figure = shown[title].partition(": ")[2].partition(", n")[0]
            (line,) = re.findall(
                f"\\| {ATTACKS[attack]} \\| {re.escape(title)} .*", doc_tables.BLOCKS["costs"](measured)
            )
            assert figure in line
    mean = f"| {measured.lineup('sst2', attack)['ORIG'].result.fresh_draws} "
    assert all(mean in doc_tables.BLOCKS[name](measured) for name in ("headline", "baselines"))


def test_the_claim_on_queries_is_about_the_figures_in_the_charts():
    measured = StoredResults()
    means = [
        [measured.lineup("sst2", a)[m].result.successes["queries"].mean for m in ("REG+AS", "ORIG")] for a in ATTACKS
    ]
    (claim,) = (found for found in claims.claims(measured) if found.claim.endswith("needs more queries"))
    gaps = [defended - plain for defended, plain in means]
    assert claim.evidence.startswith(f"{min(gaps):+z.0f} to {max(gaps):+z.0f} queries on 200 rows")


@pytest.mark.parametrize("cause", ["is unfinished", "of the rows that a table needs"])
def test_the_report_refuses_unfinished_results_and_writes_nothing(tmp_path, capsys, cause):
    for name in ("results", "docs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "README.md").write_text(readme := "<!-- headline -->\n<!-- end -->")
    folder = StoredResults().find("sst2", "noise", "pwws").setup.folder(tmp_path / "results")
    if cause == "is unfinished":
        (folder / results.UNFINISHED).touch()
    else:
        (folder / "rows-0.jsonl").write_text((folder / "rows-0.jsonl").read_text()[:3000])
    assert report.main(tmp_path) == 2 and cause in capsys.readouterr().err
    assert (tmp_path / "README.md").read_text() == readme


def list_jobs(out, *options):
    command = [
        sys.executable,
        ROOT / "scripts/reproduce.py",
        "--parts",
        "paper",
        "hardened",
        "--list",
        "--out",
        out,
        *options,
    ]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [build_parser().parse_args(shlex.split(line)[1:]) for line in lines]


def test_the_job_list_trains_what_the_shipped_cards_say(tmp_path):
    listed = {(job.task, job.model): job for job in list_jobs(tmp_path) if job.command == "train"}
    shipped = {(task.name, model) for task in Catalog().tasks() for model in Catalog().models(task)}
    assert listed.keys() == shipped - {("sst2", "noise")}
    for (task, model), job in listed.items():
        training = read_card(Catalog().find(TASKS[task], model)).training
        assert (job.steps, bool(job.start_from)) == (training.get("most_steps"), bool(training["start_from"]))


def test_the_full_grid_trains_and_evaluates_every_model_of_the_paper(tmp_path):
    jobs = list_jobs(tmp_path, "--full")
    grid = {(task, model) for task in TASKS for model in MODELS if model != "noise"}
    assert {(job.task, job.model) for job in jobs if job.command == "train" and job.recipe == "paper"} == grid
    assert {(job.task, m) for job in jobs if job.command == "evaluate" and not job.limit for m in job.models} == grid


def test_the_readmes_words_on_keeping_the_meaning_still_hold():
    measured = StoredResults()

    def gain(attack, edits):
        rows = measured.find("sst2", "orig", attack, edits="meaning").row_results
        defended, plain = (measured.find("sst2", model, attack, edits=edits).on(rows) for model in ("reg_as", "orig"))
        return round(defended.result.fresh_draws - plain.result.fresh_draws)

    gains = [gain(attack, edits) for edits in ("meaning", "paper") for attack in ("pwws", "textfooler")]
    assert gains == [-5, -5, 34, 37] and gain("textbugger", "meaning") == pytest.approx(30, abs=2)


def test_the_words_on_the_hardened_model_still_hold():
    def gain(attack, **options):
        ours, plain = (StoredResults().published("sst2", model, attack, **options) for model in ("hardened", "orig"))
        return difference(ours.scores(), plain.scores())

    assert round(gain("none").mean) == -1 and all(gain(attack).interval[0] > 15 for attack in ATTACKS)
    assert 0 < gain("textfooler", wordnet=False).mean < gain("textfooler").mean / 2
    lineups = [StoredResults().lineup("sst2", attack) for attack in ATTACKS]
    ahead = [cells["Hardened"].result.fresh_draws > cells["REG+AS"].result.fresh_draws for cells in lineups]
    assert dict(zip(ATTACKS, ahead, strict=True)) == {"textfooler": False, "textbugger": True, "pwws": False}


@pytest.mark.parametrize("task", ["ag_news", "snli"])
def test_the_hardened_model_costs_little_accuracy_on_the_other_tasks(task):
    cells = StoredResults().lineup(task, "none")
    assert abs(cells["Hardened"].result.fresh_draws - cells["ORIG"].result.fresh_draws) < 1.5
