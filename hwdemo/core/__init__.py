"""What every layer shares: the record, the `Model` interface, seeded draws, tasks, checks and errors."""

from hwdemo.core.checks import (
    DRAWS,
    MAX_TOKENS,
    NAME,
    Range,
    Registry,
    check_choice,
    check_number,
    check_path,
    check_text,
)
from hwdemo.core.errors import HwdemoError, InputError, ModelError, at_index
from hwdemo.core.files import digest, shipped
from hwdemo.core.model import MASK, ConstraintModels, Input, Model, Score
from hwdemo.core.record import Edit, Record, Run, Settings, Step, Stop, Target, apply_edits
from hwdemo.core.tasks import TASKS, Task, is_number, normalise
from hwdemo.core.threads import Cancel, final

VERSION = "0.4.0"
