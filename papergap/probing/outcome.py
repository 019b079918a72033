"""What a probe answers."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

FORMAT = 1
QUESTIONS = {
    "dead-parameters": "Does every trainable tensor affect the output?",
    "batch-dependence": "Is a forecast independent of the other windows of its batch?",
    "gradient": "Does the gradient agree with finite differences?",
    "randomness": "Does evaluation mode give the same forecast every time?",
    "ignored-inputs": "Does every input, step and series affect the forecast?",
    "series-order": "Does reordering the series only reorder the forecast?",
    "stale-gradients": "Does training clear the gradients between updates?",
    "scaler-leak": "Are windows scaled without sight of later test rows?",
    "dropped-windows": "Does the loader deliver every test window?",
}


class NotRun(Exception):
    """The probe cannot decide. The message says why."""


@dataclass(frozen=True)
class Outcome:
    status: Literal["found", "clear", "not run", "raised"]
    detail: str
    size: float | None = None  # a share or a relative change
    names: list[str] = field(default_factory=list)  # the parameters or inputs concerned


@dataclass(frozen=True)
class Report:
    outcomes: dict[str, Outcome]  # by probe
    error: str | None = None  # why the model could not be built or called

    @property
    def found(self) -> list[str]:
        return [name for name, outcome in self.outcomes.items() if outcome.status == "found"]

    @property
    def verdict(self) -> str:
        statuses = {"raised" if self.error else "", *(outcome.status for outcome in self.outcomes.values())}
        return next((status for status in ("raised", "found", "clear") if status in statuses), "not run")

    @property
    def passed(self) -> bool:
        return self.verdict == "clear"

    def as_dict(self) -> dict[str, Any]:
        summary = {"format": FORMAT, "passed": self.passed, "verdict": self.verdict, "found": self.found}
        return summary | {"error": self.error, "probes": {name: asdict(each) for name, each in self.outcomes.items()}}
