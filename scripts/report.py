"""Rewrite the tables in the README and the docs, and docs/results.csv, from results/ and checkpoints/."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from doc_tables import refresh
from results_csv import results_csv

from hwdemo.experiments.reports.measured import Measured

ROOT = Path(__file__).resolve().parents[1]

if __name__ == "__main__":
    measured = Measured()
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        page.write_text(refresh(page.read_text(encoding="utf-8"), measured), encoding="utf-8")
    (ROOT / "docs/results.csv").write_text(results_csv(measured), encoding="utf-8")
