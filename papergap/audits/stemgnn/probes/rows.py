"""From a table's rows to what the model reads: splits, scalers and gaps."""

import numpy as np
import torch

from faithful.recipe.rows import Borders, RowFacts
from faithful.recipe.scalers import extremes
from papergap.audits.stemgnn.probes.common import fresh, noise, released
from papergap.data.generated import generated_table
from papergap.lab import Figures, Lab
from papergap.measure.tools import SIDES, ratio
from papergap.training.splits import origins_by_split

# Table 1
COVID_DAYS = 110
ECG_STEPS = 5_000
PEMS04_STEPS = 16_992

LENGTHS = range(1_000, 2_000)


def _borders(side: str, rows: int, preset: str | None = None) -> Borders:
    recipe = released(side, preset=preset).recipe
    return recipe.borders(rows, recipe.ratios)


def _lengths(borders: Borders) -> tuple[int, int, int]:
    return borders.validation, borders.test - borders.validation, borders.end - borders.test


def _spelled(borders: Borders) -> str:
    return " / ".join(f"{rows:,}" for rows in _lengths(borders))


def split_ratio(lab: Lab) -> Figures:
    paper, official = (_borders(side, PEMS04_STEPS, "pems-flow") for side in SIDES)
    return {
        "rows": PEMS04_STEPS,
        "paper": _spelled(paper),
        "official": _spelled(official),
        "unscored": (official.test - paper.test) / (paper.end - paper.test),
    }


def split_rounding(lab: Lab) -> Figures:
    recipes = [released(side).recipe for side in SIDES]
    pairs = [[recipe.borders(rows, recipe.ratios) for recipe in recipes] for rows in LENGTHS]
    return {
        "least": LENGTHS[0],
        "most": LENGTHS[-1],
        "test": sum(exact.test != rounded.test for exact, rounded in pairs) / len(pairs),
        "validation": sum(exact.validation != rounded.validation for exact, rounded in pairs) / len(pairs),
    } | {side: _spelled(_borders(side, len(lab.table.values))) for side in SIDES}


def covid_split(lab: Lab) -> Figures:
    paper, official = (released(side, preset="covid") for side in SIDES)
    table, span = generated_table(COVID_DAYS, series=1), official.sizes.window + official.sizes.horizon
    borders = _borders("official", COVID_DAYS, "covid")
    origins = origins_by_split(
        table, paper.recipe, _borders("paper", COVID_DAYS, "covid"), paper.sizes.window, paper.sizes.horizon
    )
    return {
        "days": COVID_DAYS,
        "rows": _spelled(borders),
        "windows": " / ".join(str(max(0, rows - span + 1)) for rows in _lengths(borders)),
        "paper_training": len(origins["training"]),
        "paper_test": len(origins["test"]),
    }


def csv_header_row(lab: Lab) -> Figures:
    def kept(side: str, facts: RowFacts) -> int:
        return len(released(side).recipe.keep_rows(facts))

    own = RowFacts(len(lab.table.values), lab.table.has_header, None)
    figures: Figures = {side: _spelled(_borders(side, kept(side, RowFacts(ECG_STEPS, False, None)))) for side in SIDES}
    return figures | {"lines": ECG_STEPS, "lost": own.rows - kept("official", own)}


@torch.no_grad()
def missing_values(lab: Lab) -> Figures:
    """Outside `split`, which refuses such a table where the release goes on."""
    model, values = fresh("official", series=4, channels=1), noise(200, 4).double()
    values[3, 0] = torch.nan
    figures = Figures(series=values.shape[1], gaps=int(np.isnan(lab.table.values).sum()))
    for side in SIDES:
        recipe = released(side).recipe
        borders = recipe.borders(len(values), recipe.ratios)
        filled = recipe.gaps(values, borders)
        scaler = recipe.scaler(recipe.scaler_rows(filled.statistics, borders))
        last_window = scaler.scale(filled.inputs[None, -model.design.sizes.window :])
        figures[side] = float(model(last_window.float()).isnan().double().mean())
    return figures


def ecg_normalisation(lab: Lab) -> Figures:
    splits = lab.splits(lab.trained("official"))
    rows = splits.observed[: splits.borders.validation]
    varying, figures = extremes(rows)[1] > 0, Figures()
    for side in SIDES:
        scaled = released(side, preset="ecg").recipe.scaler(rows).scale(rows)
        variances = (scaled - scaled.nanmean(0)).square().nanmean(0)
        heard = variances[varying].tolist()
        figures[f"{side}_deviation"] = float(variances.mean().sqrt())
        figures[f"{side}_weights"] = ratio(max(heard, default=0), min(heard, default=0))
        if side == "paper":
            figures["paper_mean"] = float(scaled.nanmean())
    return figures
