"""One run, from an arm, a seed and a table to its scores. It reads and writes no file."""

import contextlib
import functools
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from faithful.recipe.steps import ONE_AT_A_TIME
from papergap.building import Model, assemble
from papergap.data.table import Table
from papergap.study import recovery, rescoring
from papergap.study.arm import Arm
from papergap.training.baselines import BASELINES
from papergap.training.compiling import compiling
from papergap.training.fitting import refuse_if_out_of_memory
from papergap.training.job import on_device
from papergap.training.loop import Run
from papergap.training.scores import Forecasts, forecasts, forecasts_by, own_score, score
from papergap.training.splits import Splits, split
from papergap.training.windows import Windows
from papergap.training.yardstick import leak_free_score, yardstick

Outcome = dict[str, Any]  # the measured columns of `store.Row`


def new_model(arm: Arm, table: Table, seed: int) -> Model:
    blueprint = arm.fitted(table)
    refuse_if_out_of_memory(blueprint, min(blueprint.options()["batch_size"], len(table.values)))
    model = assemble(blueprint, seed)
    if arm.graph:
        recovery.give_graph(model, recovery.GRAPHS[arm.graph](split(model, table), seed))
    return model


def run_once(arm: Arm, seed: int, table: Table, device: str = "cpu") -> Outcome:
    start, model = time.process_time(), on_device(new_model(arm, table, seed), device)
    with compiling(model) if arm.compile else contextlib.nullcontext():
        outcome = (_trained if arm.trains else _baseline)(arm, model, table)
    return outcome | {"seconds": round(time.process_time() - start, 2)}


def _validation_mae(forecast: Callable[[Windows], Forecasts], common: Splits) -> float:
    """On the rows between the yardstick's training and test rows, so that both ends meet the same measure."""
    test, borders = common.test, common.borders
    origins = range(max(borders.validation, test.window), borders.test - test.horizon + 1)
    return score(forecast(replace(test, origins=origins)), common).mae


def _trained(arm: Arm, model: Model, table: Table) -> Outcome:
    run = Run(model, split(model, table))
    scaler = run.splits.scaler

    def validation() -> dict[str, float]:
        alone = functools.partial(forecasts, model, batching=ONE_AT_A_TIME)
        return {"validation": _validation_mae(alone, yardstick(model, table, scaler))}

    # These are also taken before training, as a control.
    measure = {"validation": validation, "recovery": lambda: recovery.of_model(model, run.splits)}.get(
        arm.measure, dict
    )
    extra: dict[str, Any] = {f"initial {name}": value for name, value in measure().items()}
    run.complete()
    extra |= measure()
    if arm.measure == "published":
        extra = rescoring.of_model(arm, model, scaler, table)
    common, own = leak_free_score(model, table, scaler), own_score(model, run.splits)
    return {
        "mae": common.mae,
        "mse": common.mse,
        "own_mae": own.mae,
        "own_mse": own.mse,
        "own_mape": own.mape,
        "kept_epoch": run.chosen_epoch + 1,
        "diverged": run.diverged,
        "extra": extra,
    }


def _baseline(arm: Arm, model: Model, table: Table) -> Outcome:
    common = yardstick(model, table)
    forecast = functools.partial(forecasts_by, BASELINES[arm.base](common.training))
    measures: dict[str, Callable[[], dict[str, Any]]] = {
        "validation": lambda: {"validation": _validation_mae(forecast, common)},
        "recovery": lambda: recovery.of_plain_methods(common),
        "published": lambda: rescoring.of_baseline(arm, model, table),
    }
    found = score(forecast(common.test), common)
    return {"mae": found.mae, "mse": found.mse, "extra": measures.get(arm.measure, dict)()}
