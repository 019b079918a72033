"""Dropout, the schedule, the seed and the debugging mode of the release's training."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from faithful.recipe.steps import Batch
from faithful.streams import seed_dropout
from papergap.audits.msgnet.probes.published import stored
from papergap.audits.msgnet.probes.small import HORIZON, SERIES, SIZES, WINDOW, noise, small, standard_noise
from papergap.building import Model, plan
from papergap.data.generated import generated_table
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.tools import SIDES, epoch_rates, stages_of


def _training(*swaps: str, **options: Any) -> Model:
    model = small("official", *swaps, **options).train()
    seed_dropout(model, 0)
    return model


def dropped_forecasts(lab: Lab) -> Figures:
    x = standard_noise(128, WINDOW, SERIES)  # so the forecast is in the units of the stage `head`
    model = _training()
    official, swapped = stages_of(model, x), stages_of(_training("forecast-dropout"), x)
    dropped, whole = official["forecast"], official["head"]
    return {
        "rate": model.design.sizes.dropout,
        "values": dropped.numel(),
        "official": float((dropped.abs() < 1e-12).double().mean()),
        "swapped": float((swapped["forecast"].abs() < 1e-12).double().mean()),
        # If `whole` were the target, this multiple of it would have the least training loss.
        "best_factor": float((dropped * whole).sum() / dropped.square().sum()),
    }


def dropout_at_zero(lab: Lab) -> Figures:
    models = {"official": _training(dropout=0.0), "swapped": _training("fixed-attention-dropout", dropout=0.0)}
    return {
        name: relative_change(stages_of(model, noise())["forecast"], stages_of(model, noise())["forecast"])
        for name, model in models.items()
    }


def rates(lab: Lab) -> Figures:
    paper, official = (epoch_rates(plan("msgnet", side).design().recipe) for side in SIDES)
    return {
        "epochs": len(official),
        "official_total": sum(official) / official[0],
        "paper_total": sum(paper) / paper[0],
        "last_rate": official[-1],
    }


def seeds(lab: Lab) -> Figures:
    ablations = dict(stored("published")["ablations"])
    whole, margin = ablations.pop("whole"), 0.02
    effects = [abs(mse / own - 1) for row in ablations.values() for mse, own in zip(row, whole, strict=True)]

    caps = {"steps": 20, "batch": 8, "test_windows": 64}
    table = generated_table(rows=600, series=4)
    own = Lab("msgnet", table, caps=caps, channels=8, mixed_channels=8, **SIZES)
    scores = [own.own_score(own.trained("official", seed=seed, learning_rate=0.01)).mse for seed in range(3)]
    return {
        "close": sum(effect <= margin for effect in effects),
        "comparisons": len(effects),
        "margin": margin,
        "steps": caps["steps"],
        "seeds": len(scores),
        "lowest": min(scores),
        "highest": max(scores),
        "range": max(scores) / min(scores) - 1,
    }


class _Searches(TorchDispatchMode):
    """Counts the tensors that are searched for NaN. A time could not be repeated, and the profiler prints."""

    count = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.count += func is torch.ops.aten.isnan.default
        return func(*args, **(kwargs or {}))


def anomaly_mode(lab: Lab) -> Figures:
    model, batch = small("official"), Batch(noise(), noise(4, HORIZON, SERIES, seed=1))
    figures: Figures = {}
    gradients = []
    for name, checking in {"plain": False, "checked": True}.items():
        loss, searches = model.design.recipe.loss(model, batch), _Searches()
        with torch.autograd.set_detect_anomaly(checking), searches:
            found = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
        gradients.append(torch.cat([each.flatten() for each in found]))
        figures[name] = searches.count
    return figures | {"gradient_change": relative_change(gradients[1], gradients[0])}
