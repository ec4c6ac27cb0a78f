"""Time hwdemo against the processor's limit and against its peers, and print Markdown. Run it on a quiet machine."""

import argparse
import logging
import sys
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import attacks, page, queries
from benchmarks.peers import Peers, ours
from benchmarks.report import Target, table

import hwdemo
from hwdemo.data.loading import load_splits
from hwdemo.models.machine import best_device, limit_threads
from hwdemo.models.store import get_classifier
from hwdemo.tasks import ATTACKS, TASKS

PARTS = ("queries", "attacks", "page", "agreement")
SHORT_SENTENCES = 11


def main(data: Path | None, parts: list[str]) -> None:
    logging.disable(logging.WARNING)  # ONNX Runtime's exporter is talkative
    task = TASKS["sst2"]
    rows = load_splits(task, data, "validation")["validation"]
    texts = [rows.texts[i] for i in np.random.default_rng(0).permutation(len(rows.texts))]
    short = [text for text in texts if 8 <= len(text.split()) <= 14][:SHORT_SENTENCES]
    orig, defended = get_classifier(task, "orig"), get_classifier(task, "reg_as")
    processor = torch.cpu.get_capabilities()["cpu_name"]
    print(f"{processor}, {limit_threads()} cores, PyTorch {torch.__version__}, {orig.precision} on {best_device()}.")
    for attack in ATTACKS:
        hwdemo.compare("a good warm-up", attack=attack)

    page_targets = page.served(short) if "page" in parts else []
    peers = Peers()
    engines = {queries.ORIG: ours(orig), queries.DEFENDED: ours(defended)}
    if {"queries", "agreement"} & set(parts):
        engines[queries.ONNX] = peers.onnx()
    engines |= {queries.FLOAT32: peers.float32, queries.WRAPPER: peers.wrapper()}
    targets: list[Target] = []
    if "queries" in parts:
        targets += queries.speed(engines, orig, texts)
    if "attacks" in parts:
        targets += attacks.against_wrapper(orig, engines[queries.WRAPPER], texts)
        targets += attacks.comparisons(peers.float32, short, texts)
        attacks.scaling(orig, texts)
    if "agreement" in parts:
        queries.agreement(engines, defended, rows)
    table("Targets", ["", "measured", "must", "aim"], targets + page_targets)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="SST-2's validation rows; default: the hub's")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    main(args.data, args.parts)
