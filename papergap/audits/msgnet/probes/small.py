"""Small models and generated windows, for points that hold whatever the data are."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from papergap.building import Model, build
from papergap.measure import tools
from papergap.training.calendar import calendar_features

ALL_SIDES = (*tools.SIDES, "tutorial")
SERIES, WINDOW, HORIZON, WIDTH = 5, 24, 8, 16
SIZES: dict[str, Any] = {"window": WINDOW, "horizon": HORIZON, "width": WIDTH, "layers": 1, "heads": 4}


def small(side: str, *swaps: str, seed: int = 0, **options: Any) -> Model:
    """Untrained, in float64 and evaluation mode."""
    options = SIZES | {"series": SERIES} | options
    return build("msgnet", side, swaps=swaps, seed=seed, **options).double().eval()


def at_etth1(side: str) -> Model:
    return build("msgnet", side, preset="etth1", series=7, seed=0).eval()


def noise(*shape: int, seed: int = 0) -> Tensor:
    """Standard normal float64; four windows [4, T, N] unless a shape is given."""
    return tools.noise(*shape or (4, WINDOW, SERIES), seed=seed)


def standard_noise(*shape: int) -> Tensor:
    """With mean 0 and variance 1 in every series of every window."""
    deviation, mean = torch.std_mean(values := noise(*shape), 1, correction=0, keepdim=True)
    return (values - mean) / deviation


def graphs(model: Model) -> Tensor:
    """Of all layers and scales, [graphs, N, N]."""
    sizes = model.design.sizes
    found = tools.stages_of(model, noise(1, sizes.window, sizes.series).to(next(model.parameters())))
    return torch.stack([value for name, value in found.items() if name.endswith(".adjacency")])


def sharpness(adjacencies: Tensor) -> float:
    """The median over all rows of a row's largest entry."""
    return float(adjacencies.amax(-1).median())


def steps_reached(model: Model, step: int, stage: str) -> int:
    """How many steps of a stage move with one step of the embedding, which a time stamp changes alone."""
    times = np.datetime64("2024-01-01T00") + np.arange(WINDOW, dtype="timedelta64[h]")[None]
    altered = times.copy()
    altered[:, step] += np.timedelta64(1, "h")
    x = noise(1, WINDOW, SERIES)
    before, after = (tools.stages_of(model, x, calendar_features(model, each))[stage] for each in (times, altered))
    return moved(after, before, axis=1)


def moved(new: Tensor, old: Tensor, axis: int) -> int:
    """At how many positions along an axis two float64 tensors differ by more than rounding."""
    return int(((new - old).abs().movedim(axis, 0).flatten(1).amax(1) > 1e-10).sum())


def count(model: nn.Module, part: str = "") -> int:
    """The parameters whose names contain `part`."""
    return sum(weight.numel() for name, weight in model.named_parameters() if part in name)


def with_parts(model: Model, **slots: Any) -> Model:
    """A float64 copy with other parts, which must own no weights."""
    other = cast(Model, model.design.fill(**slots).build(model.seed)).double().eval()
    other.load_state_dict(dict(model.named_parameters()))
    return other


def with_periods(model: Model, *periods: int) -> Model:
    """A copy whose scales have these periods, whatever the spectrum is."""
    return with_parts(model, period=lambda window, frequencies: torch.tensor(periods).expand_as(frequencies))


def listed(values: Iterable[float], form: str = "") -> str:
    """As in "1, 2 and 3"."""
    *most, last = (format(value, form) for value in values)
    return f"{', '.join(most)} and {last}" if most else last
