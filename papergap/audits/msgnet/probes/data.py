"""Which rows and windows the release scores, and in what unit."""

import math
from dataclasses import replace

import numpy as np
import torch

from faithful.recipe import Recipe
from faithful.recipe.rows import Borders
from faithful.recipe.scalers import z_score
from faithful.recipe.steps import IN_ORDER
from papergap.audits.msgnet.probes.published import stored
from papergap.audits.msgnet.probes.small import SIZES, listed
from papergap.building import plan
from papergap.data.generated import generated_table
from papergap.lab import Figures, Lab
from papergap.measure.tools import SquaredErrors
from papergap.training.baselines import last_value
from papergap.training.calendar import calendar_features
from papergap.training.scores import forecasts_by, score
from papergap.training.splits import origins_by_split
from papergap.training.windows import Windows

DRAWS = 100


def _benchmark(side: str, preset: str) -> tuple[Recipe, Borders]:
    recipe = plan("msgnet", side, preset=preset).design().recipe
    return recipe, recipe.borders(stored("benchmarks")[preset]["rows"], recipe.ratios)


def _benchmark_windows(lab: Lab, preset: str, split: str, horizon: int) -> tuple[int, int]:
    """How many windows of a split the release reads, and how many there are. Only the file's length matters."""
    recipe, borders = _benchmark("official", preset)
    origins = origins_by_split(lab.table, recipe, borders, 96, horizon)[split]
    windows = Windows(torch.empty(0), torch.empty(0), None, 96, horizon, origins)
    return sum(map(len, windows.groups(getattr(recipe, f"{split}_batches"), recipe.batch_size))), len(windows)


def _last_value_errors(windows: Windows) -> SquaredErrors:
    return SquaredErrors(forecasts_by(last_value(windows), windows), windows)


def dropped_test_windows(lab: Lab) -> Figures:
    figures: Figures = {"horizons": listed(horizons := stored("published")["horizons"])}
    for preset in ("etth1", "flight", "exchange"):
        counts = (_benchmark_windows(lab, preset, "test", horizon) for horizon in horizons)
        figures[preset] = listed(there - read for read, there in counts)

    splits = lab.splits(lab.build("official"))
    errors, size = _last_value_errors(splits.test), splits.recipe.batch_size
    scored = splits.test.groups(splits.recipe.test_batches, size)
    return figures | {
        "scored": sum(map(len, scored)),
        "windows": len(splits.test),
        "dropped_mse": errors.mean(scored),
        "all_mse": errors.mean(splits.test.groups(IN_ORDER, size)),
    }


def validation_subsets(lab: Lab) -> Figures:
    exchange_judged, exchange_windows = _benchmark_windows(lab, "exchange", "validation", 720)
    splits = lab.splits(lab.build("official"))
    validation, recipe = splits.validation, splits.recipe
    draws = [validation.groups(recipe.validation_batches, recipe.batch_size, seed) for seed in range(DRAWS)]
    deviation, mean = torch.std_mean(
        torch.tensor([*map(_last_value_errors(validation).mean, draws)], dtype=torch.float64)
    )
    return {
        "exchange_judged": exchange_judged,
        "exchange_windows": exchange_windows,
        "judged": sum(map(len, draws[0])),
        "windows": len(validation),
        "draws": DRAWS,
        "spread": float(deviation / mean),
    }


def ett_rows(lab: Lab) -> Figures:
    (_, paper), (_, official) = _benchmark("paper", "etth1"), _benchmark("official", "etth1")
    rows = stored("benchmarks")["etth1"]["rows"]
    return {
        "rows": rows,
        "official_start": official.test + 1,
        "official_end": official.end,
        "unused": rows - official.end,
        "unused_share": 1 - official.end / rows,
        "paper_start": paper.test + 1,
        "shared": len(range(max(paper.test, official.test), min(paper.end, official.end))),
    }


def stamp_resolution(lab: Lab) -> Figures:
    table, day = generated_table(rows=400, series=2), 96
    times = np.datetime64("2024-01-01T00:00:00") + np.arange(len(table.values)) * np.timedelta64(15, "m")
    quarterly = Lab("msgnet", replace(table, times=times), **SIZES)
    figures: Figures = {"rows": day}
    for name, swaps in {"official": (), "swapped": ("hourly-stamps-everywhere",)}.items():
        marks = calendar_features(quarterly.build("official", *swaps), times[:day])
        assert marks is not None
        figures[name] = len(marks.unique(dim=0))
    return figures


def units(lab: Lab) -> Figures:
    figures: Figures = {}
    for name, swaps in {"standardised": (), "own": ("standardised-metrics",)}.items():
        splits = lab.splits(lab.build("official", *swaps))
        test = splits.test.thinned(lab.caps.test_windows)
        figures[name] = score(forecasts_by(last_value(test), test), splits).mse

    # The two splits of table 3. A series with no value in the shorter one has no ratio.
    usual, short = (z_score(splits.observed[: int(share * len(splits.observed))]).spread for share in (0.7, 0.4))
    ratios = [ratio for ratio in (usual / short).square().tolist() if not math.isnan(ratio)] or [math.nan]
    return figures | {"windows": len(test), "lowest": min(ratios), "highest": max(ratios)}
