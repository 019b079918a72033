"""Forecasts in a table's own units and names."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from faithful.recipe.rows import last_seen
from faithful.recipe.steps import ONE_AT_A_TIME
from papergap.building import Model
from papergap.data.table import Table
from papergap.errors import InputError
from papergap.training.calendar import calendar_features
from papergap.training.checkpoint import Checkpoint
from papergap.training.scores import forecasts
from papergap.training.splits import Splits, kept_rows, model_inputs
from papergap.training.windows import Windows

Rows = Iterator[list[Any]]


def aligned(saved: Checkpoint, table: Table) -> Table:
    """The table's series in the order that the model was trained on: by name, or without names by position."""
    names = saved.facts["names"]
    if saved.facts["has_times"] and table.times is None:
        raise InputError(f"{table.source} has no time column, and this model was trained with calendar features")
    if names is None or not table.has_header:
        if len(table.names) != saved.facts["columns"]:
            raise InputError(
                f"{table.source} has {len(table.names)} series, not the checkpoint's {saved.facts['columns']}"
            )
        return dataclasses.replace(table, names=tuple(names or table.names))
    order = table.columns_named(names)
    return dataclasses.replace(table, values=table.values[:, order], names=tuple(table.names[i] for i in order))


def latest_windows(saved: Checkpoint, table: Table, count: int = 1) -> Windows:
    """Of an aligned table. The last one ends with the table, so its targets are missing."""
    sizes, rows = saved.model.design.sizes, kept_rows(table, saved.model.design.recipe).numpy()
    if len(rows) < sizes.window:
        raise InputError(f"{table.source} has {len(rows)} usable rows, and the model reads {sizes.window}")
    values = last_seen(torch.from_numpy(table.values[rows, : sizes.series]))[-(sizes.window + count - 1) :]
    if (empty := values[-1].isnan()).any():
        raise InputError(f"{table.source}: series {table.names[int(empty.int().argmax())]!r} has no value")
    times = table.times[rows[-len(values) :]] if saved.facts["has_times"] and table.times is not None else None
    unknown = torch.full((len(values) + sizes.horizon, sizes.series), torch.nan)
    inputs, marks = model_inputs(values, saved.scaler, table), calendar_features(saved.model, times)
    return Windows(inputs, unknown, marks, sizes.window, sizes.horizon, range(sizes.window, len(values) + 1))


def continuation(saved: Checkpoint, table: Table) -> list[list[Any]]:
    """A header, and the rows that follow the table's last."""
    table = aligned(saved, table)
    scaled = next(forecasts(saved.model, latest_windows(saved, table), ONE_AT_A_TIME))[1][0].cpu()
    if not scaled.isfinite().all():
        raise InputError(f"the forecast is not finite: {table.source} is far outside what the model was trained on")
    heading, labels = "step", list(map(str, range(1, len(scaled) + 1)))
    # A recipe that skips hours of the day forecasts the rows that it would keep, whose times we do not know.
    steady = len(kept_rows(table, saved.model.design.recipe)) >= len(table.values) - 1
    if table.times is not None and len(table.times) > 1 and steady:
        heading, labels = _time_heading(table), _spelled(later_times(table.times, len(scaled)))
    values = _rounded(saved.scaler.restore(scaled.double()))
    return [[heading, *table.names[: scaled.shape[1]]], *([at, *row] for at, row in zip(labels, values, strict=True))]


def later_times(times: np.ndarray, count: int) -> np.ndarray:
    """At the usual step of the latest rows: calendar months, working days, or else a fixed span."""
    recent, ahead = times[-200:], np.arange(1, count + 1)
    days, months = recent.astype("datetime64[D]"), recent.astype("datetime64[M]")
    for anchors in (months, months + np.timedelta64(1, "M")):  # a month's start, or its end
        if ((offsets := recent - anchors) == offsets[-1]).all():
            return anchors[-1] + ahead * _usual(np.diff(months)) + offsets[-1]
    step = _usual(np.diff(recent))
    if step == np.timedelta64(1, "D") and len(recent) > 7 and np.is_busday(days).all():
        return np.busday_offset(days[-1], ahead) + (recent[-1] - days[-1])
    return recent[-1] + ahead * step


def _usual(steps: np.ndarray) -> Any:
    values, counts = np.unique(steps, return_counts=True)
    return values[counts.argmax()]


def forecasts_of_test_rows(model: Model, splits: Splits, table: Table) -> Rows:
    """A header, and leak-free forecasts of the test rows, in runs of one horizon that do not overlap."""
    windows = splits.test[:: splits.test.horizon]
    labels = np.arange(1, len(table.values) + 1).tolist() if table.times is None else _spelled(table.times)
    yield [
        "row" if table.times is None else _time_heading(table),
        "steps ahead",
        *table.names[: windows.inputs.shape[1]],
    ]
    for origins, scaled in forecasts(model, windows, ONE_AT_A_TIME):
        for origin, forecast in zip(origins.tolist(), splits.scaler.restore(scaled.cpu().double()), strict=True):
            yield from ([labels[origin + step], step + 1, *row] for step, row in enumerate(_rounded(forecast)))


def _time_heading(table: Table) -> str:
    return table.time_columns[0] if len(table.time_columns) == 1 and table.has_header else "time"


def _spelled(times: np.ndarray) -> list[str]:
    days = times.astype("datetime64[D]")
    return [
        text.replace("T", " ")
        for text in (days if (days == times).all() else times.astype("datetime64[s]")).astype(str)
    ]


def _rounded(values: Tensor) -> list[list[float]]:
    """Ten digits: more than a float32 model gives, also beside a large offset."""
    return [[float(f"{value:.10g}") for value in row] for row in values.tolist()]
