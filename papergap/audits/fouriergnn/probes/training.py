"""The training loop: gradients, rates, the choice of an epoch, and seeds."""

import itertools
import math

import torch
from torch.nn.utils import parameters_to_vector

from faithful.recipe import Recipe
from papergap.audits.fouriergnn.probes.tools import few_windows, recipe_of
from papergap.building import assemble, plan
from papergap.data.generated import generated_table
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.tools import SIDES, SquaredErrors, ratio
from papergap.training.baselines import window_mean
from papergap.training.loop import Run, Stepper
from papergap.training.scores import forecasts_by, own_score
from papergap.training.splits import split

TESTED_EPOCH = 49  # the checkpoint that the release's test function would load, counted from 1


def no_zero_grad(lab: Lab) -> Figures:
    training = lab.splits(lab.trained("official")).training
    groups = training.groups(recipe_of(lab, "official").training_batches, 2, lab.seed)[: min(20, lab.caps.steps)]
    lengths, moves = [], []
    for model in (lab.build("official"), lab.build("official", "no-zero-grad")):
        start, stepper = parameters_to_vector(model.parameters()).detach(), Stepper(model)
        for origins in groups:
            stepper.step(training.batch(origins))
        lengths.append(math.hypot(*(float(w.grad.norm()) for w in model.parameters() if w.grad is not None)))
        moves.append(parameters_to_vector(model.parameters()).detach() - start)
    return {"steps": len(groups), "longer": ratio(*lengths), "apart": relative_change(*moves)}


def _summed_rates(recipe: Recipe) -> list[float]:
    """After each epoch, in units of the first epoch's rate."""
    return list(itertools.accumulate(map(recipe.schedule, range(recipe.epochs))))


def lr_schedule(lab: Lab) -> Figures:
    recipe = recipe_of(lab, "official")
    summed = _summed_rates(recipe)
    return {
        "epochs": recipe.epochs,
        "last_rate": recipe.learning_rate * recipe.schedule(recipe.epochs - 1),
        "worth": summed[-1],
        "spent_after": next(epoch for epoch, total in enumerate(summed, 1) if total >= 0.99 * summed[-1]),
    }


def training_length(lab: Lab) -> Figures:
    summed = {side: _summed_rates(recipe_of(lab, side)) for side in SIDES}
    return {side: 1 - totals[TESTED_EPOCH - 1] / totals[-1] for side, totals in summed.items()}


def ecg_batch_size(lab: Lab) -> Figures:
    training = lab.splits(lab.trained("official")).training
    figures: Figures = {"windows": len(training)}
    for side in SIDES:
        recipe = recipe_of(lab, side, "ecg")
        figures[f"{side}_batch"] = recipe.batch_size
        figures[f"{side}_steps"] = len(training.groups(recipe.training_batches, recipe.batch_size))
    return figures


def no_model_selection(lab: Lab) -> Figures:
    """Whole runs of a tiny model, since the lab's brief training has no epochs."""
    # The validation loss is put on the paper's side too, so that its shuffling cannot choose the epoch.
    tiny = plan(lab.audit.name, "official", ["no-model-selection", "validation-loss-average"])
    tiny, table = tiny.setting(series=2, width=8, hidden=16, epochs=10), generated_table(rows=300, series=2)
    figures: Figures = {"epochs": tiny.design().recipe.epochs}
    for name, rate in (("released", tiny.design().recipe.learning_rate), ("raised", 3e-3)):
        model = assemble(tiny.setting(learning_rate=rate), lab.seed)
        run = Run(model, split(model, table))
        while not run.finished:
            run.epoch()
        figures |= {f"{name}_rate": rate, f"{name}_epoch": run.chosen_epoch + 1}
        figures[f"{name}_last"] = own_score(model, run.splits).mse
        figures[f"{name}_best"] = own_score(run.complete(), run.splits).mse
    return figures


def no_seed(lab: Lab) -> Figures:
    one, other = (lab.trained("official", seed=seed) for seed in (lab.seed, lab.seed + 1))
    x = few_windows(lab)
    with torch.no_grad():
        apart = relative_change(other(x), one(x))
    return {"one": lab.leak_free(one).mae, "other": lab.leak_free(other).mae, "apart": apart}


def validation_loss_average(lab: Lab) -> Figures:
    """The window mean is the forecast, because it is cheap enough for every validation window."""
    splits, passes = lab.splits(lab.trained("official")), 20
    windows, recipe = splits.validation, splits.recipe
    errors = SquaredErrors(forecasts_by(window_mean(windows), windows), windows)

    def printed(seed: int) -> float:
        batches = windows.groups(recipe.validation_batches, recipe.batch_size, seed)
        means = [mean for each in batches if not math.isnan(mean := errors.mean([each]))]
        return ratio(sum(means), len(means))

    losses = [printed(seed) for seed in range(passes)]
    return {
        "windows": len(windows),
        "batch": recipe.batch_size,
        "passes": passes,
        "exact": errors.mean([windows.every_origin()]),
        "lowest": min(losses),
        "highest": max(losses),
    }
