"""Measure, on validation data, the settings that docs/method.md and docs/hardened.md give reasons for."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from hwdemo.attacks.open_attack import SIMILARITY_THRESHOLD
from hwdemo.core import TASKS
from hwdemo.data.loading import load_splits
from hwdemo.data.splits import Split
from hwdemo.experiments.scoring import CLEAN_DRAWS, clean_shares
from hwdemo.models import Defence, checkpoint
from hwdemo.models.catalog import SHIPPED
from hwdemo.models.classifier import Classifier
from hwdemo.models.fast.machine import choose_precision
from hwdemo.models.hardened import Restoration
from hwdemo.models.store import get_helpers
from hwdemo.text.words import split_words


def check_shuffle(rows: Split, folder: Path) -> None:
    numbered = dict(enumerate(zip(rows.texts, rows.labels, strict=True)))
    for special in (True, False):
        model, pieces, card = checkpoint.load(folder)
        model.defence = Defence(shuffle=True, shuffle_special=special)
        classifier = Classifier(model, pieces, replace(card, defence=model.defence), choose_precision()).placed()
        accuracy = clean_shares(classifier.start(), numbered, CLEAN_DRAWS, seed=0).mean()
        print(f"ORIG with Attention Shuffle, [CLS] and [SEP] {'in' if special else 'left out'}: {accuracy:.1%}")


def check_threshold(rows: Split) -> None:
    vectors = get_helpers().embed([" ".join(row.text.split()[:15]) for row in rows.texts])  # TextFooler's window
    unrelated = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    print(f"Pairs of different reviews below {SIMILARITY_THRESHOLD}: {(unrelated < SIMILARITY_THRESHOLD).mean():.1%}")


def check_restoration(rows: Split, checkpoints: Path) -> None:
    restoration = Restoration(checkpoint.load(checkpoints / "sst2/hardened")[2].codes)
    edits, words = (sum(len(find(row.text)) for row in rows.texts) for find in (restoration.restore, split_words))
    print(f"Restorations for each 100 words: {100 * edits / words:.1f}")
    model = Classifier(*checkpoint.load(checkpoints / "sst2/orig"), choose_precision()).placed().start()
    for name, texts in (("as written", rows.texts), ("restored", map(restoration, rows.texts))):
        accuracy = clean_shares(model, dict(enumerate(zip(texts, rows.labels, strict=True))), 1, seed=0).mean()
        print(f"ORIG on the texts {name}: {accuracy:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="default: the hub's data set")
    parser.add_argument("--checkpoints", type=Path, default=SHIPPED)
    args = parser.parse_args()
    validation = load_splits(TASKS["sst2"], args.data, "validation")["validation"]
    check_shuffle(validation, args.checkpoints / "sst2/orig")
    check_threshold(validation)
    check_restoration(validation, args.checkpoints)
