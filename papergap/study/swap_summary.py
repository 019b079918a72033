"""One model's stored runs, gathered into the tables of its report."""

import functools
import math
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from papergap.catalogue.audit import find
from papergap.report.text import number
from papergap.study.arm import ENDS, Arm
from papergap.study.design import PLANTED, Cell, Experiment, Pair
from papergap.study.facts import facts_of
from papergap.study.statistics import FAILED_RATIO, Effect, judge, log_ratio
from papergap.study.store import Row
from papergap.study.tuning import geometric_mean

END_NAMES = {"paper": "paper's", "official": "official"}
# An end that cannot beat these on validation rows has not learned, and a swap on it says little.
TRIVIAL = ("last value", "window mean")
ON_REPEATING = {"yes": "robust", "no, it flips": "flips when repeated", "not shown": "not shown to be robust"}


def ratio_text(effect: Effect) -> str:
    if not effect.pairs:
        return ""
    span = f" ({_factor(effect.low)} to {_factor(effect.high)})" if effect.verdict else ""
    return f"{_factor(effect.ratio)}×{span}"


def _factor(ratio: float) -> str:
    return f"{ratio:.3f}" if 0.1 <= ratio < 10 else number(ratio)


def effect_text(effect: Effect) -> str:
    return ", ".join(filter(None, [effect.label, ratio_text(effect)]))


@dataclass(frozen=True)
class Summary(Experiment):
    def rows(self, arm: Arm, seeds: int) -> list[Row]:
        """None until the rate is chosen, since the arms then only stand in."""
        return self.store.of(arm, range(seeds)) if self.choice or not arm.trains else []

    @functools.cached_property
    def baseline_rows(self) -> dict[str, Row]:
        return {arm.base: row for arm in self.baselines() if (row := self.store.get(arm, 0))}

    def tuning_errors(self, candidate: tuple[float, int], name: str = "validation") -> list[float | None]:
        """For each end; None until all its seeds are stored."""
        rows = [self.store.of(arm, self.tuning_seeds) for arm in self.candidates[candidate]]
        return [
            geometric_mean([r.extra[name] for r in each]) if len(each) == len(self.tuning_seeds) else None
            for each in rows
        ]

    @property
    def unlearned(self) -> list[str]:
        """The ends that, as tuned, fail to beat their own initial weights or a trivial forecast."""
        if not (self.candidates and self.choice):
            return []
        trivial = [row.extra["validation"] for name, row in self.baseline_rows.items() if name in TRIVIAL]
        errors = (self.tuning_errors(self.choice[:2], name) for name in ("validation", "initial validation"))
        return [
            end
            for end, now, then in zip(ENDS, *errors, strict=True)
            if now and then and now >= min(then, *trivial, math.inf)
        ]

    @functools.cached_property
    def ends(self) -> dict[str, list[Row]]:
        return {end: self.rows(self.end(end), self.plan.seeds) for end in ENDS}

    @property
    def best_baseline(self) -> Row | None:
        return min(self.baseline_rows.values(), key=lambda row: row.mae, default=None)

    @functools.cached_property
    def against_baseline(self) -> dict[str, Effect]:
        best = self.best_baseline
        table = [[log_ratio(row.mae, best.mae) for row in rows] if best else [] for rows in self.ends.values()]
        return dict(zip(ENDS, judge(table, self.plan.margin), strict=True))

    @functools.cached_property
    def whole(self) -> Effect:
        """The official end over the paper's."""
        return self._judged({("", ""): (self.end("official"), self.end("paper"))}, self.plan.seeds)["", ""]

    def _judged(self, pairs: dict[Cell, Pair], seeds: int) -> dict[Cell, Effect]:
        return self.effects(pairs, seeds if self.choice else 0)

    def verdict(self, id: str, end: str) -> str:
        if (id, end) in self.skipped:
            return self.skipped[id, end][0] + " (not run)"
        pair = self.swaps([id])[id, end]
        diverged = sum(bool(row.diverged) for arm in pair for row in self.rows(arm, self.plan.seeds))
        far = sum(abs(each) > math.log(FAILED_RATIO) for each in self.log_ratios(pair, self.plan.seeds).values())
        remarks = {"of its runs diverged": diverged, f"of its pairs had a factor beyond {FAILED_RATIO:.0f}": far}
        counted = (f"{count} {words}" for words, count in remarks.items() if count)
        return "; ".join([effect_text(self.main_effects[id, end]), *counted])

    @property
    def listed(self) -> list[str]:
        return list(dict.fromkeys([*self.by_size, *self.ids]))

    @property
    def unswappable(self) -> dict[str, str]:
        """The architecture and training rows that have no pair of parts, with a reason where the model gives one."""
        audit, reasons = find(self.model), facts_of(self.model).meaningless
        further = audit.binding.designs.keys() - set(ENDS)
        rows = [r for r in audit.records.values() if r.kind in ("architecture", "training") and not r.swap]
        return {r.id: reasons.get(r.id, "") for r in rows if r.id.partition("-")[0] not in further}

    @functools.cached_property
    def interactions(self) -> dict[str, Effect]:
        """The effect at the official end over that at the paper's, seed by seed."""
        ratios = {cell: self.log_ratios(pair, self.plan.seeds) for cell, pair in self.swaps(self.by_size).items()}
        table = {
            id: [
                value - ratios[id, "paper"][seed]
                for seed, value in ratios[id, "official"].items()
                if seed in ratios[id, "paper"]
            ]
            for id in self.by_size
            if self.choice and all((id, end) in ratios for end in ENDS)
        }
        return dict(zip(table, judge(list(table.values()), self.plan.margin), strict=True))

    @property
    def largest(self) -> dict[str, str]:
        """In words, each discrepancy that is better or worse, at the end where its effect is larger."""
        found: dict[str, dict[str, str]] = {}  # by id and by verdict, so the other end is named if it is opposite
        for (id, end), effect in sorted(self.main_effects.items(), key=lambda item: -item[1].size):
            if effect.differs:
                again = ON_REPEATING.get(self.repeated.get((id, end), {}).get("robust", ""), "not repeated")
                text = f"{effect.label}, {number(effect.ratio)}× at the {END_NAMES[end]} end ({again})"
                found.setdefault(id, {}).setdefault(effect.verdict, text)
        return {id: ", but ".join(texts.values()) for id, texts in found.items()}

    @functools.cached_property
    def repeated(self) -> dict[Cell, dict[str, Any]]:
        """The largest effects under "rate" and "data", and whether they are "robust"."""
        if not (self.plan.robustness and self.complete):
            return {}
        tables = {name: self.effects(pairs, self.plan.robustness.seeds) for name, pairs in self.repeats().items()}
        found = {}
        for cell in tables["data"]:
            first, again = self.main_effects[cell], {name: table[cell] for name, table in tables.items()}
            found[cell] = again | {"robust": robustness(first, list(again.values()))}
        return found

    def on_second_data(self) -> dict[str, list[float]]:
        """The test MAE of both ends and the baselines, which shows whether the ends learn there too."""
        if not (again := self.plan.robustness):
            return {}
        arms = {f"{END_NAMES[end]} end": replace(self.end(end), data=again.data) for end in ENDS}
        arms |= {arm.base: arm for arm in self.baselines(again.data)}
        return {name: [row.mae for row in rows] for name, arm in arms.items() if (rows := self.rows(arm, again.seeds))}

    @property
    def weak_on_second_data(self) -> list[str]:
        """The ends whose mean error there is no lower than a trivial forecast's."""
        means = {name: fmean(errors) for name, errors in self.on_second_data().items()}
        trivial = min(means.get(name, math.inf) for name in TRIVIAL)
        return [name for end in ENDS if means.get(name := f"{END_NAMES[end]} end", 0) >= trivial]

    @functools.cached_property
    def ablated(self) -> dict[Cell, Effect]:
        return self._judged(self.ablations(), self.plan.ablations.seeds) if self.plan.ablations else {}

    @property
    def fixed_graphs(self) -> dict[Cell, Effect]:
        return self._judged(self.given_graphs(), self.plan.recovery.seeds) if self.plan.recovery else {}

    def recovered(self, what: str) -> list[tuple[str, list[float]]]:
        """The scores for "graph" or "periods", by who made them. Empty until a trained model has one."""
        rows = {
            end: self.rows(self.on_planted(end), self.plan.recovery.seeds if self.plan.recovery else 0) for end in ENDS
        }
        found = [
            (
                f"{END_NAMES[end]} end, {state}",
                [row.extra[prefix + what] for row in rows[end] if prefix + what in row.extra],
            )
            for end in ENDS
            for state, prefix in (("trained", ""), ("untrained", "initial "))
        ]
        plain = self.store.get(self.baselines(PLANTED, "recovery")[0], 0)
        if plain is None or not any(scores for _, scores in found):
            return []
        method = "plain correlation" if what == "graph" else "strongest frequencies of the raw windows"
        chance = 0.5 if what == "graph" else plain.extra["periods by chance"]
        return [*(each for each in found if each[1]), (method, [plain.extra[what]]), ("chance", [chance])]


def robustness(first: Effect, again: list[Effect]) -> str:
    if not first.differs:
        return "no effect to repeat"
    if any(each.verdict and each.verdict != first.verdict for each in again):
        return "no, it flips" if any(each.differs and each.verdict != first.verdict for each in again) else "not shown"
    return "yes" if len(again) == 2 and all(each.verdict for each in again) else "not known yet"


def spread_text(values: list[float]) -> str:
    """The mean, with the least and the greatest."""
    if not values:
        return "not run yet"
    return number(fmean(values)) + (f" ({number(min(values))} to {number(max(values))})" if len(values) > 1 else "")
