"""What models cost: the time of inference and of a training step, peak memory, and live parameters."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from faithful.recipe.steps import Batch
from faithful.streams import seed_dropout
from papergap.building import Model, live_parameters
from papergap.foreign.devices import wait_for
from papergap.foreign.memory import peak_bytes
from papergap.measure.distance import gradient
from papergap.measure.threads import threads
from papergap.measure.timing import Job, Ratio, interleaved
from papergap.training.loop import Stepper
from papergap.training.scores import predict

TASKS = ("step", "inference")


class Cost(NamedTuple):
    seconds: dict[str, np.ndarray]  # by task, [repeats]
    peak_bytes: int
    parameters: int

    @classmethod
    def median(cls, copies: list[Cost]) -> Cost:
        """Of copies of one model, round by round."""
        return copies[0]._replace(seconds={t: np.median([copy.seconds[t] for copy in copies], axis=0) for t in TASKS})

    def summary(self) -> dict[str, Any]:
        medians = {f"{task}_seconds": float(np.median(self.seconds[task])) for task in TASKS}
        return medians | {"peak_bytes": self.peak_bytes, "parameters": self.parameters}

    def over(self, other: Cost) -> dict[str, Ratio]:
        return {task: Ratio.of(self.seconds[task], other.seconds[task]) for task in TASKS}


def jobs_of(model: Model, batch: Batch) -> dict[str, Job]:
    """A whole training step and inference. The rate is 0 and the dropout masks repeat, so the work does too."""
    stepper = Stepper(model.train())
    stepper.set_rate(0)

    def step() -> None:
        seed_dropout(model, model.seed)
        stepper.step(batch)
        wait_for(batch.x.device)

    def inference() -> None:
        predict(model, batch)
        wait_for(batch.x.device)

    return {"step": step, "inference": inference}


def costs(
    candidates: Mapping[str, tuple[Model, Batch]], repeats: int, after_round: Callable[[], object]
) -> dict[str, Cost]:
    """On one thread. A model whose loss or gradient is not finite has no training step, and is left out."""
    jobs: dict[tuple[str, str], Job] = {}
    peaks = {}
    with threads(1):
        for name, (model, batch) in candidates.items():
            with contextlib.suppress(FloatingPointError):
                own = jobs_of(model, batch)
                for job in own.values():
                    job()
                if not all(weight.isfinite().all() for weight in model.parameters()):
                    continue  # a NaN gradient spoils the weights even at the rate 0
                peaks[name] = peak_bytes(lambda: gradient(model, batch))  # noqa: B023 (called at once)
                jobs |= {(name, task): job for task, job in own.items()}
        seconds = interleaved(jobs, repeats, after_round)
    return {
        name: Cost({task: seconds[name, task] for task in TASKS}, peak, live_parameters(candidates[name][0]))
        for name, peak in peaks.items()
    }
