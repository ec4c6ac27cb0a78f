"""The titles and the style sheet that the page and its exports share."""

from pathlib import Path

from hwdemo.models import MODELS

ASSETS = Path(__file__).with_name("assets")

TITLE = "Hide Your Weaknesses from Attackers"
FOOTER = (
    "An independent implementation of the paper by Kun Li, Minxuan Lv and Wei Zhou. REG+AS hides 15% of the word "
    "pieces and guesses them back (Mask Regeneration), then shuffles its strongest attention weights (Attention "
    "Shuffle), afresh for every query. One sentence proves little: try other seeds. The paper’s attackers do not know "
    "that the model is random; those who know do better."
)
CHART_TITLES = {
    "rankings": ("Target rankings", "Which words does the attacker go for? The defence aims to mislead it here."),
    "queries": ("Query counts", "Confidence in the first answer, query by query. A diamond is a kept edit."),
    "perturbations": ("Perturbations", "How much did the text have to change?"),
    "attention": ("Attention Shuffle", "In each row the strongest weights change places. A dot marks one that moved."),
    "spread": ("Ranks", "In ORIG’s order. If the defence hid nothing, each dot would be in its diamond."),
    "accuracies": ("Accuracy under attack", "The shipped checkpoints against the paper’s attackers, in percent."),
    "attackers": ("Attackers who know", "On SST-2: is the defence more than noise of the same clean accuracy?"),
    "trade-off": ("Clean against attacked", "What does each defence give up?"),
    "costs": ("The cost of a successful attack", "Means over the attacks that succeeded by the openattack rule."),
}


def stylesheet() -> str:
    colours = "".join(f".hw-{name} {{ --model: {entry.colour} }}\n" for name, entry in MODELS.items())
    return colours + (ASSETS / "style.css").read_text("utf-8")
