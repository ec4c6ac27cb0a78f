"""Time hwdemo against the processor's limit and against its peers, and print Markdown. Run it on a quiet machine."""

import argparse
import logging
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import cast

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import attacks, interfaces, page, queries, throughput
from benchmarks.peers import Peers, ours
from benchmarks.report import Figure, table

import hwdemo
from hwdemo.core import TASKS
from hwdemo.data.loading import load_splits
from hwdemo.findings.paper import ATTACKS
from hwdemo.models import Catalog
from hwdemo.models.classifier import Classifier
from hwdemo.models.fast.machine import best_device, limit_threads

PARTS = (
    "queries",
    "hardened",
    "outside",
    "matmuls",
    "attacks",
    "overhead",
    "audit",
    "page",
    "memory",
    "jobs",
    "agreement",
    "interfaces",
)
SHORT_SENTENCES = 11


def main(data: Path | None, parts: list[str], interface: str, beside: Path | None) -> None:
    logging.disable(logging.WARNING)  # ONNX Runtime's exporter is talkative
    task = TASKS["sst2"]
    rows = load_splits(task, data, "validation")["validation"]
    texts = [rows.texts[i].text for i in np.random.default_rng(0).permutation(len(rows.texts))]
    short = [text for text in texts if 8 <= len(text.split()) <= 14]
    short, more = short[:SHORT_SENTENCES], short[SHORT_SENTENCES:][: 3 * throughput.VISITORS]
    orig, defended, hardened = (cast(Classifier, Catalog().load(task, name)) for name in ("orig", "reg_as", "hardened"))
    processor = torch.cpu.get_capabilities()["cpu_name"]
    precision = orig.network.precision
    print(f"{processor}, {limit_threads()} cores, PyTorch {torch.__version__}, {precision} on {best_device()}.")
    for attack in ATTACKS:
        hwdemo.compare("a good warm-up", attack=attack)

    page_figures = page.served(short, more) if "page" in parts else []
    page_figures += page.memory(short[0]) if "memory" in parts else []
    peers = Peers()
    engines = {queries.ORIG: ours(orig), queries.DEFENDED: ours(defended)}
    if {"queries", "agreement"} & set(parts) and find_spec("onnxruntime"):  # it has no build for Python 3.15 yet
        engines[queries.ONNX] = peers.onnx()
    engines |= {queries.FLOAT32: peers.float32, queries.WRAPPER: peers.wrapper()}
    figures: list[Figure] = []
    if "queries" in parts:
        figures += queries.speed(engines, orig, texts)
    if "hardened" in parts:
        figures += queries.hardened_cost(hardened, orig, texts)
    if "outside" in parts:
        figures += queries.outside(texts)
    if "matmuls" in parts and orig.network.precision == "int8":
        queries.matmul_kinds(texts)
    if "attacks" in parts:
        figures += attacks.against_wrapper(orig, engines[queries.WRAPPER], texts)
        figures += attacks.comparisons(peers.float32, short, texts)
        attacks.scaling(orig, texts)
    if "overhead" in parts:
        attacks.overhead(texts, beside)
    if "audit" in parts:
        figures += attacks.audit(orig, rows)
    if "jobs" in parts:
        figures += throughput.evaluation(orig, rows) + throughput.start(peers.model, peers.tokenizer, short[0])
        figures += throughput.training(orig.card.base, rows)
    if "agreement" in parts:
        queries.agreement(engines, defended, rows)
    table("Ratios and times", ["", "measured"], figures + page_figures)
    if "interfaces" in parts:
        interfaces.every_interface(texts, interface)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="SST-2's validation rows; default: the hub's")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--interface", default="", help="of the interfaces, time only those whose names hold this")
    parser.add_argument("--beside", type=Path, help="another checkout, whose overhead is measured too")
    args = parser.parse_args()
    main(args.data, args.parts, args.interface, args.beside)
