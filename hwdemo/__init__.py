"""Watch text attacks race a plain BERT and the defence of *Hide Your Weaknesses from Attackers*."""

from hwdemo.api import audit, candidates, compare, evaluate, from_pretrained, load, predict, serve, watch
from hwdemo.core import HwdemoError, InputError, ModelError
from hwdemo.models.outside import from_function
from hwdemo.views.audit import Audit
from hwdemo.views.comparison import Comparison
from hwdemo.views.report import Report

__all__ = [
    "Audit",
    "Comparison",
    "HwdemoError",
    "InputError",
    "ModelError",
    "Report",
    "audit",
    "candidates",
    "compare",
    "evaluate",
    "from_function",
    "from_pretrained",
    "load",
    "predict",
    "serve",
    "watch",
]
