"""The printed scores: the same forecasts scored in each way, and forecasts that need no training."""

from dataclasses import replace

from papergap.audits.fouriergnn.probes.tools import swapped_recipe
from papergap.lab import Figures, Lab
from papergap.measure.tools import SIDES, ratio
from papergap.training.baselines import window_mean
from papergap.training.scores import Score, forecasts, forecasts_by, score
from papergap.training.splits import split


def _both_ways(lab: Lab, id: str) -> tuple[Score, Score]:
    """Test forecasts of the official side, as its recipe scores them and with one swap."""
    model = lab.trained("official")
    splits = lab.splits(model)
    made = list(forecasts(model, splits.test.thinned(lab.caps.test_windows), splits.recipe.test_batches))
    return score(iter(made), splits), score(iter(made), replace(splits, recipe=swapped_recipe(model, id)))


def _zero_share(lab: Lab) -> float:
    """Of the targets that `_both_ways` scores."""
    splits = lab.splits(lab.trained("official"))
    targets = splits.truth(splits.test.thinned(lab.caps.test_windows).every_origin())
    return ratio((targets == 0).sum(), (~targets.isnan()).sum())


def mape_cap(lab: Lab) -> Figures:
    capped, plain = _both_ways(lab, "mape-cap")
    return {"windows": capped.windows, "capped": capped.mape, "plain": plain.mape, "zeros": _zero_share(lab)}


def mape_epsilon_history(lab: Lab) -> Figures:
    inside, outside = _both_ways(lab, "mape-epsilon-history")
    return {"inside": inside.mape, "outside": outside.mape, "zeros": _zero_share(lab)}


def units(lab: Lab) -> Figures:
    scaled, own = _both_ways(lab, "raw-unit-metrics")
    return {"scaled_mae": scaled.mae, "scaled_rmse": scaled.rmse, "own_mae": own.mae, "own_rmse": own.rmse}


def no_naive_baseline(lab: Lab) -> Figures:
    model, baselines = lab.trained("official"), lab.baselines()
    at_publication = split(model, lab.table, swapped_recipe(model, "scaler-leak"))
    mean = score(forecasts_by(window_mean(at_publication.training), at_publication.test), at_publication)
    return {
        "published_unit_mae": mean.mae,
        "published_unit_rmse": mean.rmse,
        "last_value": baselines["last value"].mae,
        "window_mean": baselines["window mean"].mae,
        **{side: lab.leak_free(lab.trained(side)).mae for side in SIDES},
    }
