"""What several probes share."""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor

from faithful.design import Design
from faithful.recipe.steps import Batch
from faithful.stages import recording
from papergap.building import Model, build, plan
from papergap.measure import tools

noise = functools.partial(tools.noise, dtype=np.float32)


def released(side: str, *swaps: str, preset: str | None = None) -> Design:
    """A side as its authors set it, whatever options the audit was given."""
    return plan("stemgnn", side, swaps, preset).design()


def fresh(side: str, *swaps: str, **options: Any) -> Model:
    """An untrained model in evaluation mode, with the code's 5 channels on either side."""
    options.setdefault("channels", 5)
    return build("stemgnn", side, swaps=swaps, seed=0, **options).eval()


def noise_batch(model: Model, windows: int, seed: int = 0) -> Batch:
    sizes = model.design.sizes
    rows = noise(windows, sizes.window + sizes.horizon, sizes.series, seed=seed).to(next(model.parameters()))
    return Batch(rows[:, : sizes.window], rows[:, sizes.window :])


@torch.no_grad()
def graph_stage(model: Any, x: Tensor, name: str) -> Tensor:
    """The "attention", "adjacency" or "laplacian" of one pass, as float64 [graphs, N, N]."""
    with recording() as stages:
        model.single_pass(x)
    return stages[name].double().reshape(-1, x.shape[2], x.shape[2])


def flat(tensors: dict[str, Tensor]) -> Tensor:
    return torch.cat([tensor.flatten() for tensor in tensors.values()])
