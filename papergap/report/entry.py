"""A record beside its measurements, put into words. Reports, `explain` and the tests' table share it."""

import inspect
import math
import textwrap
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from papergap.blueprint import OTHER_SIDE, Blueprint
from papergap.catalogue.audit import Audit
from papergap.catalogue.record import Record
from papergap.report.text import cost_text, percent
from papergap.results import ModelResults, Row

# Two float32 runs differ by a few times the distance of one from float64.
ROUNDING_MULTIPLE = 10
CONSEQUENCES = ("major", "notable", "minor")
GAPS = {
    "difference": "paper and code differ",
    "paper-omission": "the paper is silent",
    "code-omission": "the code lacks it",
    "agreement": "true of both",
}
CONDITIONS = {
    "training": "with dropout on",
    "second-step": "in the second of two steps",
    "test-batches": "in the recipe's test batches",
}


def moves(change: dict[str, Any], rounding: dict[str, Any], what: str) -> bool:
    """Whether the forecast or the gradient changes by more than float32 rounding."""
    return change[what] is None or change[what] > ROUNDING_MULTIPLE * max(rounding[what] or 0, 1e-7)


def verdict(change: dict[str, Any] | None, rounding: dict[str, Any]) -> str:
    if change is None:
        return "weights do not carry over"
    moved = next((what for what in ("forecast", "gradient") if moves(change, rounding, what)), None)
    return {"forecast": "moves the forecast", "gradient": "moves the gradient only", None: "neutral"}[moved]


@dataclass(frozen=True)
class Entry:
    audit: Audit
    record: Record
    row: Row  # empty where nothing has been measured
    run: dict[str, Any]
    trained: str = ""  # the study's verdict, as plain text

    @property
    def rank(self) -> tuple[float, ...]:
        sizes = (-(self.row.get(name) or 0) for name in ("output_change", "gradient_change"))
        return CONSEQUENCES.index(self.record.consequence), *sizes

    @property
    def labels(self) -> list[str]:
        record = self.record
        marks = {"contested": record.contested, "paper cited at second hand": record.second_hand}
        return [record.consequence, record.kind, GAPS[record.gap], record.evidence, *(m for m in marks if marks[m])]

    @property
    def finding(self) -> str:
        figures = self.row.get("figures")
        if not figures:
            return ""
        try:
            text = self.record.finding.format(**{n: math.nan if v is None else v for n, v in figures.items()})
        except KeyError:  # results of a release whose probe gave other figures
            return "; ".join(f"{name}: {value}" for name, value in figures.items())
        return text + " (nan: a figure that is not finite, or that these data cannot give.)" * (
            None in figures.values()
        )

    @property
    def headline(self) -> str:
        """The swap's effect, or the probe's finding where no swap moves anything."""
        side = self.row.get("measured_from")
        moved = side and {self.change(side), self.change(side, "gradient")} != {"none"}
        return self.effect if moved else self.finding or self.effect

    def change(self, side: str, what: str = "forecast", weights: str = "trained") -> str:
        if side not in self.row.get("changes", {}):
            return "not run"
        change = self.row["changes"][side][weights]
        if change is None:
            return "new weights"
        return percent(change[what]) if moves(change, self.run["ends"][side]["rounding"][weights], what) else "none"

    def time(self, task: str, interval: bool = False) -> str:
        if not self.row.get("cost"):
            return "not run"
        return cost_text(self.row["cost"][task], interval)

    @property
    def memory(self) -> str:
        cost = self.row.get("cost")
        return f"{cost['official']['peak_bytes'] / cost['paper']['peak_bytes']:.2f}×" if cost else "not run"

    @property
    def effect(self) -> str:
        """The headline measurement of a swap, in a sentence or two."""
        if self.row.get("not_run"):
            return f"It was not run: {self.row['not_run']}."
        if not self.row.get("changes") or self.record.swap is None:
            return ""
        if not (side := self.row["measured_from"]):
            return "The two parts share no weights, so only training can compare their forecasts."
        whose = "the paper's" if side == "official" else "the code's"
        part = "this variant" if self.record.swap.variant else f"{whose} part"
        start = f"Putting {part} into the trained {'official' if side == 'official' else 'paper-side'} model"
        forecast, gradient = self.change(side), self.change(side, "gradient")
        if forecast != "none":
            outcome = f"moves its forecast by {forecast}"
        elif gradient != "none":
            outcome = f"leaves its forecast as it is and moves the gradient by {gradient}"
        elif self.record.swap.carry:
            outcome = "changes nothing at once, as it can compute all that the other does; only training can differ"
        else:
            outcome = "changes neither its forecast nor its gradient at these sizes and on these windows"
        sentence = " ".join(filter(None, [start, outcome, CONDITIONS.get(str(self.record.swap.seen_in))])) + "."
        if company := self.record.swap.company:
            sentence += f" It matters together with {' and '.join(f'`{id}`' for id in company)}."
        return sentence

    def parts(self) -> dict[str, str]:
        """The source of what each side holds in the swap's slots. This imports the models."""
        if (swap := self.record.swap) is None:
            return {}
        blueprint = Blueprint(self.audit.name, "paper")
        held = {f"the {side} side": blueprint.parts_of(self.record.id, side) for side in OTHER_SIDE}
        if swap.variant:
            usual = "paper" if self.record.kind == "variant" else "official"
            held = {f"the {usual} side": held[f"the {usual} side"]}
            held["the variant"] = {swap.slots[0]: resolve_name(swap.variant)}
        return {who: "\n\n".join(_source(*item) for item in slots.items()) for who, slots in held.items()}


def _source(slot: str, part: Any) -> str:
    if not (inspect.isclass(part) or inspect.isfunction(part)):
        return f"{slot} = {part!r}"
    if part.__module__.startswith("torch."):
        return f"{slot} = {part.__name__}  # torch's"
    return f"# {slot} = {part.__module__}.{part.__qualname__}\n{textwrap.dedent(inspect.getsource(part)).strip()}"


def entries(audit: Audit, results: ModelResults | None, verdicts: dict[str, str] | None = None) -> dict[str, Entry]:
    """By id, the most consequential first."""
    rows = {row["id"]: row for row in results.rows} if results else {}
    run, verdicts = results.run if results else {}, verdicts or {}
    found = [Entry(audit, r, rows.get(r.id, {}), run, verdicts.get(r.id, "")) for r in audit.records.values()]
    return {entry.record.id: entry for entry in sorted(found, key=lambda entry: entry.rank)}
