"""The titles and the style sheet that the page and its exports share."""

from pathlib import Path

ASSETS = Path(__file__).with_name("assets")

TITLE = "Hide Your Weaknesses from Attackers"
FOOTER = (
    "An independent implementation of the paper by Kun Li, Minxuan Lv and Wei Zhou. REG+AS hides 15% of the word "
    "pieces and guesses them back (Mask Regeneration), then shuffles its strongest attention weights (Attention "
    "Shuffle), anew for every query. One sentence proves little: try other seeds. The paper’s attackers do not know "
    "that the model is random; those who know do better."
)
CHART_TITLES = {"rankings": "Target rankings", "queries": "Query counts", "perturbations": "Perturbations"}


def stylesheet() -> str:
    """For races and charts, wherever they are shown."""
    return (ASSETS / "style.css").read_text("utf-8")
