"""Whether a set of departures reproduces a port's traces: cheaply for a search, and in full for a verdict."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from papergap.gate.comparing import QUANTITIES, Check, Comparison, gap
from papergap.gate.stages import Values
from papergap.gate.target import Departures, Target
from papergap.gate.traces import Trace
from papergap.gate.twin import Bench, Twin

# These two only order a search. Whatever it finds is then held to the tolerances of `comparing`.
FORECASTS_NEAR, STAGES_NEAR = 1e-3, 3e-5
OF_THE_GRADIENT = ("gradient", "steps")


class Screening(NamedTuple):
    probes: int  # how many forecasts are near, before the first that is not
    stages: int  # how many stages of that probe the port holds
    gap: float  # of that probe's forecast


class Judgement(NamedTuple):
    checks: list[Check]
    gradient: str | None  # its name, where a model has two that pass

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


class Judge:
    def __init__(self, target: Target, traces: list[Trace]) -> None:
        self.target, self.benches = target, [Bench(target, trace) for trace in traces]
        self.work = 0  # roughly in forward passes; it bounds a search, which so does not depend on the clock
        self._values: Callable[[Trace], Values] = functools.cache(Values)
        self._screenings: dict[Departures, Screening | None] = {}
        self._comparisons: Callable[[Bench, Departures], Comparison] = functools.lru_cache(32)(Comparison)
        self._checks: dict[tuple[Bench, Departures, str], Check] = {}

    def screen(self, departures: Departures) -> Screening | None:
        """None if these cannot be made together, or not at the probes' sizes."""
        if departures not in self._screenings:
            try:
                self._screenings[departures] = None if self.target.conflict(departures) else self._screen(departures)
            except ValueError, RuntimeError, AttributeError, LookupError:  # a trap may need a part that is swapped
                self._screenings[departures] = None
        return self._screenings[departures]

    def _screen(self, departures: Departures) -> Screening:
        for index, bench in enumerate(self.benches):
            self.work += 1
            stages = Twin(bench, departures).stages()
            distance = gap({"": bench.trace.arrays["forecast"]}, {"": stages["forecast"]})
            if distance > FORECASTS_NEAR:
                values = self._values(bench.trace)
                return Screening(index, sum(values.hold(stage, STAGES_NEAR) for stage in stages.values()), distance)
        return Screening(len(self.benches), 0, 0.0)

    def reproduces(self, departures: Departures) -> bool:
        screening = self.screen(departures)
        if screening is None or screening.probes < len(self.benches):
            return False
        return all(check.passed for check in self._each(departures, ("forecast", "windows"))) and any(
            all(check.passed for check in self._each(option, OF_THE_GRADIENT))
            for option in self._gradients(departures).values()
        )

    def judge(self, departures: Departures) -> Judgement:
        """Every check, with the gradient that fits best."""
        forward, options = list(self._each(departures, ("forecast", "windows"))), []
        for name, option in self._gradients(departures).items():
            checks = list(self._each(option, OF_THE_GRADIENT))
            if all(check.passed for check in checks):
                return Judgement(forward + checks, name if checks else None)
            options.append(checks)
        return Judgement(forward + min(options, key=lambda checks: max(check.gap for check in checks)), None)

    def _gradients(self, departures: Departures) -> dict[str | None, Departures]:
        if self.target.probing.either_gradient is None:
            return {None: departures}
        id, papers, official = self.target.probing.either_gradient
        return {papers: departures | {id}, official: departures}

    def _each(self, departures: Departures, quantities: tuple[str, ...]) -> Iterator[Check]:
        for quantity in (each for each in QUANTITIES if each in quantities):
            for bench in self.benches:
                comparison, key = self._comparisons(bench, departures), (bench, departures, quantity)
                if comparison.holds(quantity):
                    if key not in self._checks:
                        self._checks[key] = comparison.check(quantity)
                        self.work += (4 if quantity in OF_THE_GRADIENT else 1) * (1 if self._checks[key].passed else 3)
                    yield self._checks[key]
