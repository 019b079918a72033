"""Interleaved timings and their ratios. Nothing here knows what it times."""

import gc
import random
import time
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

Job = Callable[[], object]


class Ratio(NamedTuple):
    """A geometric mean over pairs, with its 95 % t interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, numerators: np.ndarray, denominators: np.ndarray) -> Ratio:
        logs = np.log(numerators / denominators)
        reach = stdtrit(len(logs) - 1, 0.975) * logs.std(ddof=1) / len(logs) ** 0.5
        return cls(*np.exp(logs.mean() + np.array([0, -reach, reach])).tolist())

    @property
    def reach(self) -> float:
        """For a job against its twin: the factor within which two timings cannot be told apart."""
        return max(self.high, 1 / self.low)

    def differs(self, floor: float) -> bool:
        return not (self.low <= 1 <= self.high or 1 / floor <= self.value <= floor)


def interleaved[Name: Hashable](
    jobs: Mapping[Name, Job], repeats: int, after_round: Callable[[], object] = lambda: None, settle: bool = False
) -> dict[Name, np.ndarray]:
    """Seconds [repeats] of each job. Each round runs all jobs, in a new order.

    With `settle`, an untimed run precedes each timed one: the threads of another process spin for a while after
    its turn. Without, the caller warms the jobs up.
    """
    seconds = {name: np.empty(repeats) for name in jobs}
    order = random.Random(0)
    gc.disable()  # a collection would be charged to whichever job it fell in
    try:
        for repeat in range(repeats):
            for name in order.sample(list(jobs), len(jobs)):
                if settle:
                    jobs[name]()
                start = time.perf_counter()
                jobs[name]()
                seconds[name][repeat] = time.perf_counter() - start
            after_round()
    finally:
        gc.enable()
    return seconds
