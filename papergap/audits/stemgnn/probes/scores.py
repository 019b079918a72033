"""The same forecasts, scored in two ways. Simple rules need no training, so anyone can check their figures."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from faithful.recipe.metrics import errors, min_max_units
from faithful.recipe.steps import ONE_AT_A_TIME
from official_port.stemgnn.recipe import clipping_min_max
from papergap.audits.stemgnn.probes.common import released
from papergap.audits.stemgnn.probes.published import ERRORS
from papergap.building import Model
from papergap.lab import Figures, Lab
from papergap.measure.leak import later_rows_effect
from papergap.measure.tools import SIDES
from papergap.swapping import swap
from papergap.training.baselines import Rule, last_value, window_mean
from papergap.training.scores import Score, forecasts, forecasts_by, score
from papergap.training.splits import Splits
from papergap.training.windows import Windows
from papergap.training.yardstick import yardstick

RULE_WINDOWS = 500  # all of ECG's test windows


def _official_splits(lab: Lab) -> Splits:
    splits = lab.splits(lab.trained("official"))
    return replace(splits, test=splits.test.thinned(RULE_WINDOWS))


def _scored(rule: Callable[[Windows], Rule], splits: Splits, **parts: Any) -> Score:
    """On the test windows, with other `parts` in the recipe."""
    splits = replace(splits, recipe=replace(splits.recipe, **parts))
    return score(forecasts_by(rule(splits.test), splits.test), splits)


def later_windows(lab: Lab) -> Figures:
    model = lab.trained("official")
    splits, figures = lab.splits(model), Figures()
    test = splits.test[: lab.caps.test_windows]
    for side in SIDES:
        batching = released(side).recipe.test_batches
        figures[f"{side}_moved"] = later_rows_effect(lab, model, batching)
        figures[f"{side}_mae"] = score(forecasts(model, test, batching), splits).mae
    return figures | {"windows": len(test)}


def mape_cap(lab: Lab) -> Figures:
    splits = _official_splits(lab)
    figures: Figures = {side: _scored(window_mean, splits, mape=released(side).recipe.mape).mape for side in SIDES}
    zeros = _scored(window_mean, splits, mape=lambda forecast, target: target[~target.isnan()] == 0)
    return figures | {"zeros": zeros.mape, "windows": zeros.windows}


def metric_units(lab: Lab) -> Figures:
    splits = _official_splits(lab)
    paper, official = (_scored(window_mean, splits, unit=released(side, preset="ecg").recipe.unit) for side in SIDES)
    return {"paper": paper.mae, "official": official.mae, "windows": paper.windows}


def min_max_round_trip(lab: Lab) -> Figures:
    splits = _official_splits(lab)
    training, test = splits.observed[: splits.borders.validation], splits.observed[splits.borders.test :]
    scaler = clipping_min_max(training)
    outside = (test < training.nan_to_num(torch.inf).amin(0)) | (test > training.nan_to_num(-torch.inf).amax(0))
    return {
        "outside": float(outside[~test.isnan()].double().mean()),
        "plain": _scored(window_mean, splits).mae,
        "clipped": _scored(window_mean, replace(splits, observed=scaler.restore(scaler.scale(splits.observed)))).mae,
    }


def no_naive_baseline(lab: Lab) -> Figures:
    model, splits = lab.trained("official"), _official_splits(lab)
    common = yardstick(model, lab.table)
    common = replace(common, test=common.test.thinned(lab.caps.test_windows))
    published, best_baseline = ERRORS["MAE"]["ECG"]
    figures = Figures(official=lab.leak_free(model).mae, published=published, best_baseline=best_baseline)
    for rule in (last_value, window_mean):
        figures[rule.__name__] = _scored(rule, common).mae
        figures[f"{rule.__name__}_min_max"] = _scored(rule, splits, unit=min_max_units).mae
    return figures


def horizon_settings(lab: Lab) -> Figures:
    splits = lab.splits(lab.trained("official"))
    horizons = {side: released(side, preset="pems-flow").sizes.horizon for side in SIDES}
    origins = range(splits.test.origins.start, splits.borders.end - max(horizons.values()) + 1)
    test = replace(splits.test, origins=origins).thinned(RULE_WINDOWS)
    figures = Figures(windows=len(test))
    for side, horizon in horizons.items():
        figures[f"{side}_steps"] = horizon
        figures[side] = _scored(last_value, replace(splits, test=replace(test, horizon=horizon))).mae
    return figures


def _first_and_last_error(lab: Lab, model: Model) -> tuple[float, float]:
    """The leak-free MAE of the horizon's first and last step."""
    splits = yardstick(model, lab.table, lab.splits(model).scaler)
    made = forecasts(model, splits.test.thinned(min(64, lab.caps.test_windows)), ONE_AT_A_TIME)
    origins, scaled = (torch.cat(parts) for parts in zip(*made, strict=True))
    forecast, target = splits.in_unit(scaled), splits.truth(origins)
    first, last = (float(errors(forecast[:, step], target[:, step]).abs().mean()) for step in (0, -1))
    return first, last


def rolling_error(lab: Lab) -> Figures:
    direct = lab.trained("official")
    models = {"paper": lab.trained("paper"), "direct": direct, "rolled": swap(direct, "direct-multi-step")}
    figures = Figures(steps=lab.sizes.horizon)
    for name, model in models.items():
        figures[f"{name}_first"], figures[f"{name}_last"] = _first_and_last_error(lab, model)
    return figures
