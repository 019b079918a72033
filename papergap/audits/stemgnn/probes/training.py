"""The loss, its gradient and the steps that follow it."""

import math
from typing import Any

import torch

from faithful.recipe.steps import Batch, mean_square
from faithful.streams import seed_dropout
from papergap.audits.stemgnn.probes.common import flat, fresh, noise_batch, released
from papergap.building import Model, State
from papergap.lab import Figures, Lab
from papergap.measure.distance import gradient, relative_change
from papergap.measure.tools import SIDES, cosine, epoch_rates, ratio
from papergap.swapping import swap
from papergap.training.loop import Stepper
from papergap.training.scores import predict

TINY = {"series": 2, "window": 4, "channels": 1}
DRAWS = 24  # of the dropout mask
STEP = 1e-6  # of a finite difference


@torch.no_grad()
def no_backcast_loss(lab: Lab) -> Figures:
    figures = Figures()
    for side in SIDES:
        model: Any = lab.trained(side)
        x = lab.batch(model).x
        figures[side] = ratio(float(mean_square(model.single_pass(x).backcast, x)), float(x.square().mean()))
    return figures


@torch.no_grad()
def _slope(model: Model, batch: Batch, direction: State) -> float:
    """Of the loss, by a central difference. Moves the model's weights."""
    losses = []
    for step in (STEP, -2 * STEP):
        for name, share in direction.items():
            model.get_parameter(name).add_(share, alpha=step)
        losses.append(float(model.design.recipe.loss(model, batch)))
    return (losses[0] - losses[1]) / (2 * STEP)


def irfft_gradient(lab: Lab) -> Figures:
    """Layers after the inverse get their true gradient and can outweigh the rest, so the cells are shown apart."""
    model = swap(lab.trained("official")).double()
    batch = lab.batch(model, min(4, lab.caps.windows))
    whole = [gradient(each, batch) for each in (model, swap(model, "irfft-gradient"))]
    faulty, true = ({name: grad for name, grad in each.items() if ".cell." in name} for each in whole)
    length = float(flat(true).norm())
    return {
        "cosine": cosine(*map(flat, whole)),
        "cell_cosine": cosine(flat(faulty), flat(true)),
        "true": length,
        "released": ratio(float(flat(faulty) @ flat(true)), length),
        "measured": _slope(model, batch, {name: grad / length for name, grad in true.items()}),
    }


def _spoiled_gradients(*swaps: str) -> int:
    model = fresh("official", *swaps, **TINY).train()
    batch = noise_batch(model, 1)
    seed_dropout(model, 0)
    return sum(not flat(gradient(model, batch)).isfinite().all() for _ in range(DRAWS))


def zero_degree_nan(lab: Lab) -> Figures:
    """Provoked with few series and one window: on most tables, dropout never empties a row."""
    model = lab.trained("official")
    size, series = model.design.recipe.batch_size, lab.sizes.series
    last = len(lab.splits(model).training) % size or size
    empty_row = lab.sizes.dropout ** (series * last)
    return {
        "few": TINY["series"],
        "draws": DRAWS,
        "official": _spoiled_gradients(),
        "guarded": _spoiled_gradients("zero-degree-nan"),
        "last": last,
        "chance": abs(math.expm1(series * math.log1p(-empty_row))),
    }


def _first_step(*swaps: str) -> float:
    """How far the weight that moves most is moved."""
    model = fresh("official", *swaps, **TINY).double()
    before = flat(model.state_dict())
    Stepper(model).step(noise_batch(model, 4))
    return float((flat(model.state_dict()) - before).abs().max())


def _rates(side: str, *swaps: str) -> list[float]:
    return epoch_rates(released(side, *swaps).recipe)


def learning_rate(lab: Lab) -> Figures:
    return {
        "official": _first_step(),
        "paper": _first_step("learning-rate"),
        "summed": sum(_rates("paper")) / sum(_rates("official")),
    }


def lr_decay(lab: Lab) -> Figures:
    figures = Figures()
    for side in SIDES:
        rates = _rates(side)
        figures[f"{side}_late"] = sum(rates[len(rates) // 2 :]) / sum(rates)
        figures[f"{side}_last"] = rates[-1]
    return figures | {"summed": sum(_rates("official", "lr-decay")) / sum(_rates("official"))}


def batch_size(lab: Lab) -> Figures:
    model = lab.trained("official")
    splits, sizes = lab.splits(model), {side: released(side).recipe.batch_size for side in SIDES}
    test, recipe = splits.test[: min(max(sizes.values()), lab.caps.test_windows)], splits.recipe
    figures, made = Figures(windows=len(test)), {}
    for side, size in sizes.items():
        figures[f"{side}_steps"] = len(splits.training.groups(recipe.training_batches, size))
        made[side] = torch.cat([predict(model, test.batch(each)) for each in test.groups(recipe.test_batches, size)])
    return figures | {"change": relative_change(made["paper"], made["official"])}


def fixed_seed(lab: Lab) -> Figures:
    first, second = (lab.leak_free(lab.trained("official", seed=seed)) for seed in (lab.seed, lab.seed + 1))
    return {
        "first": first.mae,
        "second": second.mae,
        "apart": ratio(abs(first.mae - second.mae), (first.mae + second.mae) / 2),
    }
