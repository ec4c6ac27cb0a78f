"""The three Plotly views. Each takes a record, finished or not, and compares its models."""

from hwdemo.ui.charts.perturbations import perturbations
from hwdemo.ui.charts.queries import queries
from hwdemo.ui.charts.rankings import rankings

__all__ = ["perturbations", "queries", "rankings"]
