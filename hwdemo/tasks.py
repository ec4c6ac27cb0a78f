"""The public names: tasks, models and attacks."""

from dataclasses import dataclass

from hwdemo.limits import check_choice


@dataclass(frozen=True)
class Task:
    name: str
    labels: tuple[str, ...]
    hub_data: dict[str, str]  # split -> the hub's data set that holds it


TASKS = {
    "sst2": Task(
        name="sst2",
        labels=("negative", "positive"),
        # GLUE hides its test labels; SetFit's copy has the paper's 1,821 labelled rows.
        hub_data={"train": "stanfordnlp/sst2", "validation": "stanfordnlp/sst2", "test": "SetFit/sst2"},
    ),
}
MODELS = {"orig": "ORIG", "reg_as": "REG+AS"}
ATTACKS = {"textfooler": "TextFooler", "textbugger": "TextBugger", "pwws": "PWWS"}
ATTACKERS = ("standard",)


def get_task(name: object) -> Task:
    return TASKS[check_choice("task", name, TASKS)]
