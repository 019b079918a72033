"""The runs at one of the papers' own settings, beside the published figure."""

import functools
import math
from dataclasses import dataclass
from statistics import fmean

from papergap.catalogue.audit import find
from papergap.report.text import number
from papergap.study.arm import ENDS
from papergap.study.facts import Published, facts_of
from papergap.study.plan import PaperSetting
from papergap.study.rescoring import changes_the_score
from papergap.study.schedule import paper_arms
from papergap.study.store import Row, Store
from papergap.study.swap_summary import END_NAMES

METRICS = ("mae", "mse", "rmse", "mape")
REPRODUCED = 0.02  # the share by which a score may miss the published one, beyond that figure's rounding


def metric_text(metric: str, value: float) -> str:
    return f"{number(100 * value)} %" if metric == "mape" and math.isfinite(value) else number(value)


@dataclass(frozen=True)
class PaperSummary:
    setting: PaperSetting
    store: Store

    @property
    def published(self) -> Published | None:
        return facts_of(self.setting.model).published.get(self.setting.name)

    @property
    def headline(self) -> str:
        return next(iter(self.published.figures)) if self.published else "mae"

    @functools.cached_property
    def rows(self) -> dict[str, list[Row]]:
        """By end and by baseline."""
        return {base: self.store.of(arm, range(self.setting.seeds)) for base, arm in paper_arms(self.setting).items()}

    def scores(self, base: str, metric: str) -> list[float]:
        found = [row.extra["published"] for row in self.rows[base]]
        return [math.sqrt(each["mse"]) if metric == "rmse" else each[metric] for each in found]

    def mean(self, base: str) -> float:
        return fmean(self.scores(base, self.headline))

    def cell(self, base: str, metric: str) -> str:
        if not (scores := self.scores(base, metric)):
            return "not run yet"
        low, mean, high = (metric_text(metric, each(scores)) for each in (min, fmean, max))
        return f"{mean} ({low} to {high})" if len(scores) > 1 and metric == self.headline else mean

    def done(self, end: str) -> bool:
        return len(self.rows[end]) == self.setting.seeds

    def reproduces(self, end: str) -> str:
        if not self.rows[end] or not self.published:
            return "not run yet" if self.published else "no published figure is known"
        mean, figure = self.mean(end), self.published.figures[self.headline]
        miss, allowed = abs(mean - figure), REPRODUCED * figure
        if not self.done(end):
            answer = f"no verdict ({len(self.rows[end])} of {self.setting.seeds} seeds)"
        elif miss <= allowed:
            answer = "yes"
        elif miss <= allowed + self.published.rounding:
            answer = "yes, within its rounding"
        else:
            answer = "yes, and lower" if mean < figure else "no"
        printed = f"{100 * figure:g} %" if self.headline == "mape" else f"{figure:g}"
        return f"{answer}: {self.headline.upper()} {metric_text(self.headline, mean)} against {printed}"

    @property
    def beats_baselines(self) -> str:
        """In the headline metric. So few seeds carry no test, so they are counted. Empty until both ends are done."""
        simple = [base for base in self.rows if base not in ENDS]
        if not all(map(self.done, ENDS)) or not all(self.rows[base] for base in simple):
            return ""
        best = min(simple, key=self.mean)
        bar, seeds = self.mean(best), self.setting.seeds
        wins = {end: sum(score < bar for score in self.scores(end, self.headline)) for end in ENDS}
        ahead = [
            f"the {END_NAMES[end]} end" + (f" in {count} of {seeds} seeds" if count < seeds else "")
            for end, count in wins.items()
            if count
        ]
        who = "both" if min(wins.values()) == seeds else ", and ".join(ahead) or "neither"
        return f"{who} ({best}: {metric_text(self.headline, bar)})"

    @functools.cached_property
    def score_changes(self) -> dict[tuple[str, str], dict[str, float]]:
        """By id and end: the mean over seeds of the score under that row, over the score as printed."""
        found = {}
        for record in filter(changes_the_score, find(self.setting.model).records.values()):
            for end in ENDS:
                if rows := [row for row in self.rows[end] if record.id in row.extra["rows"]]:
                    found[record.id, end] = {
                        metric: fmean(
                            _over(row.extra["rows"][record.id][metric], getattr(row, f"own_{metric}")) for row in rows
                        )
                        for metric in ("mae", "mse", "mape")
                    }
        return found


def _over(score: float, printed: float) -> float:
    return score / printed if printed else math.nan


def change_text(ratio: float) -> str:
    if not math.isfinite(ratio):
        return number(ratio)
    if abs(ratio - 1) < 1e-6:
        return "none"
    return f"{'+' if ratio > 1 else '−'}{number(100 * abs(ratio - 1), 2)} %" if 0.5 < ratio < 2 else f"{number(ratio)}×"
