"""Time and memory of one model on one batch, alone or beside another implementation."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from faithful.recipe.steps import Batch
from faithful.stages import recording
from papergap.building import Model, live_parameters
from papergap.foreign.memory import peak_bytes
from papergap.measure.cost import TASKS, jobs_of
from papergap.measure.distance import gradient
from papergap.measure.threads import threads
from papergap.measure.timing import Job, Ratio, interleaved
from papergap.training.scores import predict

AGREEMENT = 1e-4  # the largest difference of two forecasts, over the largest value

Ask = Callable[..., Any]


def forecast_gap(model: Model, batch: Batch, ask: Ask) -> float:
    ours, theirs = predict(model, batch).cpu(), torch.tensor(ask("forecast"))
    return float((ours - theirs).abs().max() / ours.abs().max()) if ours.shape == theirs.shape else float("inf")


def benchmark(
    model: Model, batch: Batch, thread_counts: Sequence[int], repeats: int, ask: Ask | None = None
) -> dict[str, Any]:
    ours = jobs_of(model, batch)
    jobs: dict[tuple[str, str], Job] = {("ours", task): job for task, job in ours.items()}
    if ask:
        jobs |= {("theirs", task): functools.partial(ask, task) for task in TASKS}
    timings = []
    for count in thread_counts:
        with threads(count):
            if ask:
                ask("threads", count)
            seconds = interleaved(jobs, repeats, settle=True)
        for task in TASKS:
            row = {"threads": count, "task": task, "ours": Ratio.of(seconds["ours", task], np.ones(repeats))._asdict()}
            if ask:
                row["theirs"] = Ratio.of(seconds["theirs", task], np.ones(repeats))._asdict()
                row["speed_up"] = Ratio.of(seconds["theirs", task], seconds["ours", task])._asdict()
            timings.append(row)
    peak = peak_bytes(lambda: gradient(model, batch), batch.x.device.type)
    return {
        "windows": len(batch.x),
        "repeats": repeats,
        "parameters": live_parameters(model),
        "timings": timings,
        "peak_bytes": {"ours": peak, "theirs": ask and ask("peak_bytes")},
    }


def first_passes(model: Model, batch: Batch, thread_count: int) -> float:
    """Seconds of the first step and the first inference, which for a compiled model is its compilation."""
    with threads(thread_count):
        return float(sum(seconds[0] for seconds in interleaved(jobs_of(model, batch), 1).values()))


def chosen_periods(model: Model, batch: Batch) -> list[int]:
    """For a model whose time depends on the periods that it finds, in the order of its layers."""
    with recording(only=".periods") as stages:
        predict(model, batch)
    return [int(p) for periods in stages.values() for p in torch.atleast_2d(periods)[0]]
