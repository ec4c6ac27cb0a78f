"""Watch text attacks race a plain BERT and the defence of *Hide Your Weaknesses from Attackers*."""

from hwdemo.api import compare, predict, watch
from hwdemo.core import Comparison, HwdemoError, InputError, ModelError

__all__ = ["Comparison", "HwdemoError", "InputError", "ModelError", "compare", "predict", "watch"]
