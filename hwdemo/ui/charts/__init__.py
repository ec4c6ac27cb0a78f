"""Plotly figures. Each of the three VIEWS takes a record, finished or not, and compares its models."""

from hwdemo.ui.charts.perturbations import perturbations
from hwdemo.ui.charts.queries import queries
from hwdemo.ui.charts.rankings import rankings

VIEWS = (rankings, queries, perturbations)
