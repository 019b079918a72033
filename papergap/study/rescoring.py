"""The same trained weights, scored on the published scale and under each data and metric row."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from torch import Tensor

from faithful.recipe import Recipe
from faithful.recipe.scalers import Scaler, min_max, unscaled, z_score
from papergap.building import Model
from papergap.catalogue.record import Record
from papergap.data.table import Table
from papergap.errors import InputError
from papergap.study.arm import Arm
from papergap.training.baselines import BASELINES
from papergap.training.scores import Score, forecasts, forecasts_by, score
from papergap.training.splits import rows_and_borders, split

# From the training rows and all rows.
UNITS: dict[str, Callable[[Tensor, Tensor], Scaler]] = {
    "z-scores": lambda training, every: z_score(training),
    "min-max": lambda training, every: min_max(training),
    "min-max of all rows": lambda training, every: min_max(every),
    "own": lambda training, every: unscaled(training),
}


def changes_the_score(record: Record) -> bool:
    return record.swap is not None and record.kind in ("data", "metric")


def of_model(arm: Arm, model: Model, scaler: Scaler, table: Table) -> dict[str, Any]:
    """`scaler` is the one that the model was trained behind. Rows that change nothing in its recipe are left out."""
    blueprint, own = model.blueprint, model.design.recipe
    trained, rows = split(model, table), {}
    first_unseen = trained.rows[trained.borders.validation]
    for record in filter(changes_the_score, blueprint.audit.records.values()):
        if blueprint.swap_of(record.id).data_set not in (None, arm.preset):
            continue
        try:
            recipe = blueprint.toggled(record.id).design().recipe
            kept, borders = rows_and_borders(table, recipe)
            if recipe != own and kept[borders.test] >= first_unseen:
                rows[record.id] = _figures(_score_under(recipe, model, scaler, table))
        except InputError:  # as when the other side's splits have no room for a window
            continue
    return {"published": _figures(_score_under(_published(arm, model, table), model, scaler, table)), "rows": rows}


def of_baseline(arm: Arm, model: Model, table: Table) -> dict[str, Any]:
    recipe = _published(arm, model, table)
    splits = split(model, table, replace(recipe, scaler=z_score))
    windows = sum(map(len, splits.test.groups(recipe.test_batches, recipe.batch_size)))
    made = forecasts_by(BASELINES[arm.base](splits.training), splits.test[:windows])
    return {"published": _figures(score(made, splits))}


def _published(arm: Arm, model: Model, table: Table) -> Recipe:
    """The release's test windows and batches, in the published unit and with the paper's MAPE."""
    official, paper = (replace(arm, base=end).fitted(table).design().recipe for end in ("official", "paper"))
    every = split(model, table, official).observed
    return replace(official, unit=lambda scaler, rows: UNITS[arm.unit](rows, every), mape=paper.mape)


def _score_under(recipe: Recipe, model: Model, scaler: Scaler, table: Table) -> Score:
    """The model reads its inputs as it was trained to; windows, targets, unit and metric are the recipe's."""
    splits, fed = split(model, table, recipe), split(model, table, replace(recipe, scaler=lambda rows: scaler))
    made = ((origins, each.cpu()) for origins, each in forecasts(model, fed.test, recipe.test_batches))
    # `Scaler.scale` is the plain map, so that a scaler which clips targets leaves the forecasts whole.
    return score(((origins, Scaler.scale(splits.scaler, scaler.restore(each))) for origins, each in made), splits)


def _figures(found: Score) -> dict[str, float]:
    return {"mae": found.mae, "mse": found.mse, "mape": found.mape, "windows": found.windows}
