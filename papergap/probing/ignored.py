"""Inputs, and steps or series of an input, that never affect the forecast."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

import torch
from torch import Tensor

from papergap.foreign.failures import FAILURES
from papergap.measure.distance import relative_change
from papergap.probing.outcome import Outcome
from papergap.probing.precision import is_continuous
from papergap.probing.specimen import Specimen, pulled_back, spread
from papergap.probing.trials import trials, without_effect
from papergap.report.text import some

WHOLE = (0, 0)  # in place of (axis, index): the batch axis is never sliced
Part = tuple[int, int]


def ignored_inputs(specimen: Specimen) -> Outcome:
    idle = {name: _parts(x) for name, x in specimen.tensors.items() if x.numel()}
    count = 0
    for trial in trials(specimen):
        slopes, forecast = _slopes(trial), trial.forecast()
        for name, parts in idle.items():
            flat = [
                part for part in parts if part == WHOLE or name not in slopes or not _view(slopes[name], part).any()
            ]
            idle[name] = without_effect(flat, partial(_matter, trial, forecast, name))
        if not any(idle.values()):
            return Outcome("clear", "Every input affects the forecast, at each index of each axis.")
        count += 1
    names = [text for name, parts in idle.items() for text in _slices(name, parts)]
    return Outcome("found", f"No effect on the forecast in {count} trials: {some(names, 6)}.", names=names)


def _slopes(trial: Specimen) -> dict[str, Tensor]:
    """They only save calls. Training needs no gradient of an input, so a sound model may be unable to give one."""
    leaves = {name: x.detach().requires_grad_() for name, x in trial.tensors.items() if is_continuous(x)}
    try:
        slopes = pulled_back(trial, trial.given(leaves).outputs()[0], leaves)
    except FAILURES:
        return {}
    return {name: slope for name, slope in slopes.items() if slope is not None}


def _parts(x: Tensor) -> list[Part]:
    axes = [axis for axis in range(1, x.ndim) if is_continuous(x) and x.shape[axis] > 1]
    return [WHOLE, *((axis, index) for axis in axes for index in range(x.shape[axis]))]


def _view(x: Tensor, part: Part) -> Tensor:
    return x if part == WHOLE else x.select(*part)


def _replacements(trial: Specimen, x: Tensor) -> list[Tensor]:
    """An input can act without a gradient: as a mask, an index, or through a threshold or a maximum."""
    if x.dtype == torch.bool:
        return [~x]
    if not is_continuous(x):
        return [torch.zeros_like(x), x + 1]
    far = 10 * spread(x) * (1 + trial.noise(x, 99).abs())
    return [x + far, x - far, torch.zeros_like(x)]


def _matter(trial: Specimen, forecast: Tensor, name: str, parts: Sequence[Part]) -> bool:
    x = trial.inputs[name]
    chosen = torch.zeros(x.shape, dtype=torch.bool)
    for part in parts:
        _view(chosen, part).fill_(True)
    others = (trial.given({name: torch.where(chosen, other, x)}).attempt() for other in _replacements(trial, x))
    # For a slice only an exact zero counts: a recurrent model's faint memory of early steps is not blindness.
    limit = trial.nothing if WHOLE in parts else 0.0
    return any(other is None or relative_change(other, forecast) > limit for other in others)


def _slices(name: str, parts: Sequence[Part]) -> Iterator[str]:
    """In Python's notation, with neighbours joined."""
    if WHOLE in parts:
        yield name
        return
    for (axis, _), run in groupby(enumerate(parts), lambda each: (each[1][0], each[1][1] - each[0])):
        indices = [index for _, (_, index) in run]
        span = f"{indices[0]}:{indices[-1] + 1}" if len(indices) > 1 else indices[0]
        yield f"{name}[{':, ' * axis}{span}]"
