"""Plotly figures. Each of the three VIEWS takes a record, finished or not, and compares its models."""

from hwdemo.views.charts.perturbations import perturbations
from hwdemo.views.charts.queries import queries
from hwdemo.views.charts.rankings import rankings

VIEWS = (rankings, queries, perturbations)
