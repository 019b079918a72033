"""The tutorial's data and training, with the other two sides on the same rows. The full run is too slow here."""

from statistics import fmean

from papergap.audits.msgnet.probes.small import ALL_SIDES, SIZES, graphs, sharpness, small
from papergap.audits.msgnet.tutorial_data import NOISE, tutorial_table
from papergap.building import plan
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.leak import later_rows_effect
from papergap.measure.tools import epoch_rates
from papergap.training.baselines import Rule, last_value, repeat
from papergap.training.scores import forecasts_by, score
from papergap.training.splits import Splits

STEPS, LONGEST_PERIOD = 30, 96


def _lab() -> Lab:
    """Narrow models of one layer, with the tutorial's rows, split, window, horizon and graphs on every side."""
    options = plan("msgnet", "tutorial").options()
    kept = {name: options[name] for name in ("ratios", "window", "horizon", "node_width")}
    caps = {"steps": STEPS, "batch": 4, "test_windows": 32}
    return Lab("msgnet", tutorial_table(), caps=caps, width=8, heads=1, layers=1, channels=4, mixed_channels=4, **kept)


def _splits(own: Lab, side: str = "tutorial") -> Splits:
    return own.splits(own.build(side))


def _mse(rule: Rule, splits: Splits) -> float:
    return score(forecasts_by(rule, splits.test), splits).mse


def batch_periods(lab: Lab) -> Figures:
    own = Lab("msgnet", tutorial_table(), **SIZES)  # over a long window one scale takes all the weight
    models = {side: own.build(side) for side in ALL_SIDES}
    return {side: later_rows_effect(own, model, model.design.recipe.test_batches) for side, model in models.items()}


def recipe(lab: Lab) -> Figures:
    figures: Figures = {f"{side}_rates": sum(epoch_rates(plan("msgnet", side).design().recipe)) for side in ALL_SIDES}
    splits = _splits(_lab())
    rule, groups = last_value(splits.training), splits.test.groups(splits.recipe.test_batches, splits.recipe.batch_size)
    by_batch = [score(iter([(origins, rule(splits.test.batch(origins).x))]), splits).mse for origins in groups]
    return figures | {"last_batch": len(groups[-1]), "by_batch": fmean(by_batch), "by_window": _mse(rule, splits)}


def overlap(lab: Lab) -> Figures:
    own = _lab()
    figures: Figures = {}
    for side in ALL_SIDES:
        splits = _splits(own, side)
        training, test = splits.training.origins, splits.test.origins
        figures[f"{side}_windows"] = len(test)
        figures[f"{side}_overlapping"] = sum(origin < training[-1] + splits.training.horizon for origin in test)
        figures[f"{side}_repeated"] = sum(origin in training for origin in test)
    return figures


def graph_reading(lab: Lab) -> Figures:
    own = _lab()
    splits = _splits(own)
    # Many scales give many draws.
    fresh = graphs(small("tutorial", window=48, scales=24, layers=4, width=4, node_width=own.sizes.node_width))
    figures: Figures = {
        "sharpness": sharpness(fresh),
        "between_scales": relative_change(fresh[1:], fresh[:-1]),
        "steps": STEPS,
        "seasonal": _mse(repeat(LONGEST_PERIOD, own.sizes.horizon), splits),
        "last_value": _mse(last_value(splits.training), splits),
        "noise": NOISE**2,
    }
    # Adam moves a weight by about the rate in each step, so the falling rates add up to those of the full run.
    full = len(splits.training.groups(splits.recipe.training_batches, splits.recipe.batch_size))
    rate = 2 * full * sum(epoch_rates(splits.recipe)) / (STEPS + 1)
    for side in ALL_SIDES:
        trained = own.trained(side, learning_rate=rate)
        figures[f"{side}_moved"] = relative_change(graphs(trained), graphs(own.build(side)))
    return figures
