"""The loaders: which rows and series are used, and how they are split and scaled."""

import math
from dataclasses import replace

import numpy as np
import torch

from faithful.recipe import Recipe
from papergap.audits.fouriergnn.probes.tools import few_windows, recipe_of, swapped_recipe
from papergap.building import assemble, build
from papergap.data.generated import generated_table
from papergap.data.table import Table
from papergap.errors import InputError
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.tools import SIDES, ratio, stages_of
from papergap.training.baselines import last_value
from papergap.training.fitting import fit
from papergap.training.scores import forecasts, forecasts_by, predict, score
from papergap.training.splits import Splits, origins_by_split, rows_and_borders, split


def scaler_leak(lab: Lab) -> Figures:
    model = lab.trained("official")
    pinned, leaking = lab.splits(model), split(model, lab.table, swapped_recipe(model, "scaler-leak"))
    values = lab.table.values.copy()
    values[-1] = leaking.scaler.restore(torch.tensor(2.0)).numpy()
    altered = replace(lab.table, values=values)

    def first_forecast(splits: Splits) -> torch.Tensor:
        """In one unit for all scalers, so that a change of the unit is no change of the forecast."""
        return pinned.scaler.scale(splits.scaler.restore(predict(model, splits.test[:1].batch())))

    def moved(splits: Splits) -> float:
        return relative_change(first_forecast(split(model, altered, splits.recipe)), first_forecast(splits))

    made = list(forecasts(model, pinned.test.thinned(lab.caps.test_windows), pinned.recipe.test_batches))
    leaking_unit = replace(pinned, recipe=replace(pinned.recipe, unit=lambda scaler, rows: leaking.scaler))
    return {
        "leaking": moved(leaking),
        "pinned": moved(pinned),
        "range_ratio": float((leaking.scaler.spread / pinned.scaler.spread).quantile(0.5)),
        "mae_leaking": score(iter(made), leaking_unit).mae,
        "mae_pinned": score(iter(made), pinned).mae,
    }


def partial_normalisation(lab: Lab) -> Figures:
    """At initial weights, since trained ones would suit only the scale that they were trained on."""
    model = lab.build("official")
    splits = lab.splits(model)
    values, training = splits.scaler.restore(few_windows(lab)), splits.observed[: splits.borders.validation]
    figures: Figures = {}
    for side in SIDES:
        x = recipe_of(lab, side, "traffic").scaler(training).scale(values).float()
        first = stages_of(model, x)["layer1"].double()
        figures[f"{side}_size"] = float(x.double().square().mean().sqrt())
        figures[f"{side}_shrunk"] = ratio(first.clamp(max=lab.sizes.threshold).sum(), first.sum())
    return figures


def _last_value_mae(splits: Splits, windows: int | None = None) -> float:
    return score(forecasts_by(last_value(splits.training), splits.test.thinned(windows)), splits).mae


def solar_daytime_filter(lab: Lab) -> Figures:
    """On a generated plant, because the audited data need have neither hours nor nights."""
    days = 100
    sun = -np.cos(2 * np.pi * np.arange(24 * days) / 24)
    table = replace(generated_table(24 * days, 1), values=sun.clip(0)[:, None])
    model = build(lab.audit.name, "official", series=1, width=1, seed=0)
    whole, daytime = (
        split(model, table, replace(model.design.recipe, keep_rows=recipe_of(lab, side, "solar").keep_rows))
        for side in SIDES
    )
    test = daytime.test
    spans = daytime.rows.unfold(0, test.window + test.horizon, 1)[test.every_origin() - test.window]
    return {
        "days": days,
        "kept": len(daytime.rows) / len(whole.rows),
        "fewest_cuts": int((spans.diff() > 1).sum(1).min()),
        "zero_whole": float((whole.observed < 1e-9).double().mean()),
        "zero_daytime": float((daytime.observed < 1e-9).double().mean()),
        "mae_whole": _last_value_mae(whole),
        "mae_daytime": _last_value_mae(daytime),
    }


def solar_drops_last_plant(lab: Lab) -> Figures:
    model, windows = lab.trained("paper"), lab.caps.test_windows
    figures: Figures = {"series": lab.sizes.series, "mae_all": _last_value_mae(lab.splits(model), windows)}
    steps = {"window": lab.sizes.window, "horizon": lab.sizes.horizon}
    try:
        blueprint = fit(model.blueprint.toggled("solar-drops-last-plant"), lab.table, **steps)
    except InputError:  # a single series
        return figures | {"served": 0, "mae_served": math.nan}
    splits = lab.splits(assemble(blueprint, lab.seed))
    return figures | {"served": splits.observed.shape[1], "mae_served": _last_value_mae(splits, windows)}


def _test_windows(lab: Lab, recipe: Recipe) -> int | float:
    try:
        _, borders = rows_and_borders(lab.table, recipe)
        return len(origins_by_split(lab.table, recipe, borders, lab.sizes.window, lab.sizes.horizon)["test"])
    except InputError:  # the table was fitted to the lab's own shares, and is too short for these
        return math.nan


def covid_split(lab: Lab) -> Figures:
    return {
        "default": _test_windows(lab, recipe_of(lab, "official")),
        "readme": _test_windows(lab, recipe_of(lab, "official", "covid")),
    }


def last_window_dropped(lab: Lab) -> Figures:
    model = lab.trained("official")
    return {
        "official": _test_windows(lab, model.design.recipe),
        "paper": _test_windows(lab, swapped_recipe(model, "last-window-dropped")),
    }


def _test_start(table: Table, recipe: Recipe) -> int:
    """The table's first test row, counted from 1."""
    rows, borders = rows_and_borders(table, recipe)
    return int(rows[borders.test]) + 1


def csv_header_row(lab: Lab) -> Figures:
    model, table = lab.trained("official"), replace(lab.table, has_header=False)
    figures: Figures = {}
    for side, recipe in zip(SIDES, (swapped_recipe(model, "csv-header-row"), model.design.recipe), strict=True):
        figures[f"{side}_rows"] = len(rows_and_borders(table, recipe)[0])
        figures[f"{side}_start"] = _test_start(table, recipe)
    return figures


def split_rounding(lab: Lab) -> Figures:
    rounded, longest = recipe_of(lab, "official"), 2000
    exact = replace(rounded, borders=recipe_of(lab, "paper").borders)
    moved = sum(
        rounded.borders(rows, rounded.ratios).test != exact.borders(rows, exact.ratios).test
        for rows in range(1, longest + 1)
    )
    starts = {"official": _test_start(lab.table, rounded), "paper": _test_start(lab.table, exact)}
    return {"longest": longest, "moved": moved, **starts}
