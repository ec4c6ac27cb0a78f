"""Fit the synonym scorer to people's votes, print its cross-validated precision, and write its weights.

The votes are those of SWORDS (Lee et al., 2021, CC BY 3.0 US): assets/parsed/swords-v1.1_dev.json.gz in
https://github.com/p-lambda/swords.
"""

import argparse
import gzip
import json
import sys
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from hwdemo.attacks import AttackConfig
from hwdemo.attacks.running import search_space
from hwdemo.attacks.synonyms import SCORER, Scorer, find_swaps
from hwdemo.core import Input
from hwdemo.core.draws import wilson
from hwdemo.models.constraint_models import constraint_models
from hwdemo.text.grammar import lemmas

OFFERED = 0.85  # synonyms for each target, on average; this sets the threshold
FOLDS = 10
# The voters saw what a thesaurus or another person had proposed. Any other candidate counts as rejected, with this
# weight: without them the scorer would never meet an antonym.
UNJUDGED_WEIGHT = 0.3


def read_votes(swords: dict[str, Any]) -> dict[str, dict[str, float]]:
    """For each target and substitute, the share of the sure votes that accept it."""
    votes: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for key, substitute in swords["substitutes"].items():
        if sure := [label == "TRUE" for label in swords["substitute_labels"][key] if label != "UNSURE"]:
            votes[substitute["target_id"]][substitute["substitute"].lower()] = sum(sure) / len(sure)
    return votes


def measure(swords: dict[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The features of every swap that an attack could meet, and beside them its target and its votes, if any."""
    votes, models, features, rows = read_votes(swords), constraint_models(), [], []
    for key, target in swords["targets"].items():
        space = search_space(Input(swords["contexts"][target["context_id"]]["context"]), AttackConfig(), models)
        indices = [i for i in space.targets if space.words[i].start == target["offset"]]
        for swap in find_swaps(space.context, indices, models):
            forms = (*lemmas(swap.new, space.context.tags[swap.index]), swap.new)
            features.append(swap.features)
            rows.append({"target": key, "vote": next((votes[key][f] for f in forms if f in votes[key]), np.nan)})
    return pd.DataFrame(features).fillna(0).sort_index(axis=1), pd.DataFrame(rows)


def fit(features: pd.DataFrame, votes: pd.Series, targets: float) -> Scorer:
    """Each swap is both a positive and a negative example, weighted by its share of the votes."""
    share, weight = votes.fillna(0), np.where(votes.isna(), UNJUDGED_WEIGHT, 1)
    model = LogisticRegression(fit_intercept=False, max_iter=1000).fit(
        pd.concat([features, features]), np.repeat([1, 0], len(features)), np.r_[weight * share, weight * (1 - share)]
    )
    weights = pd.Series(model.coef_[0], features.columns).round(3)
    threshold = (features @ weights).nlargest(round(OFFERED * targets)).min()
    return Scorer(weights.to_dict(), round(float(threshold), 3))


def main(path: Path) -> None:
    swords = json.loads(gzip.decompress(path.read_bytes()))
    (features, rows), targets = measure(swords), len(swords["targets"])
    offered = np.zeros(len(rows), dtype=bool)
    for train, test in GroupKFold(FOLDS).split(features, groups=rows["target"]):
        scorer = fit(features.iloc[train], rows["vote"].iloc[train], targets * (1 - 1 / FOLDS))
        offered[test] = features.iloc[test] @ pd.Series(scorer.weights) >= scorer.threshold
    accepted = rows["vote"][offered].dropna() > 0.5
    low, high = wilson(accepted.sum(), len(accepted))
    print(f"Cross-validated on {targets} targets: {offered.sum() / targets:.2f} synonyms offered for each.")
    print(
        f"Voters judged {len(accepted)} of {offered.sum()}, and accept {accepted.mean():.1%} ({low:.1%} to {high:.1%})."
    )
    SCORER.write_text(json.dumps(asdict(fit(features, rows["vote"], targets)), indent=2) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, help="SWORDS' gzipped JSON file")
    main(parser.parse_args().path)
