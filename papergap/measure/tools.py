"""What the probes of every audit share."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from faithful.recipe import Recipe
from faithful.stages import recording
from papergap.training.scores import Forecasts
from papergap.training.windows import Windows

SIDES = ("paper", "official")


def noise(*shape: int, seed: int = 0, dtype: Any = np.float64) -> Tensor:
    """Standard normal, from NumPy, whose draws do not depend on the processor."""
    return torch.from_numpy(np.random.default_rng(seed).standard_normal(shape, dtype))


def ratio(part: Tensor | float, whole: Tensor | float) -> float:
    return float(part) / float(whole) if whole else math.nan


def cosine(first: Tensor, second: Tensor) -> float:
    return ratio((first * second).sum(), first.norm() * second.norm())


def stages_of(model: nn.Module, *inputs: Tensor | None) -> dict[str, Tensor]:
    """With the forecast as the last."""
    with torch.no_grad(), recording() as stages:
        stages["forecast"] = model(*inputs)
    return stages


def epoch_rates(recipe: Recipe) -> list[float]:
    return [recipe.learning_rate * recipe.schedule(epoch) for epoch in range(recipe.epochs)]


class SquaredErrors:
    """Kept by window, so that any subset of the windows is cheap to score."""

    def __init__(self, made: Forecasts, windows: Windows) -> None:
        self.sums = torch.zeros(windows.origins.stop, 2, dtype=torch.float64)  # the errors, and their number
        for origins, forecast in made:
            squares = (forecast - windows.ahead(windows.targets, origins)).double().square()
            self.sums[origins] = torch.stack([squares.nansum((1, 2)), (~squares.isnan()).sum((1, 2))], 1)

    def mean(self, groups: list[Tensor]) -> float:
        """Over the windows at these origins; NaN if they have no target."""
        return ratio(*self.sums[torch.cat(groups)].sum(0)) if groups else math.nan
