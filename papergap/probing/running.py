"""Running the probes on a model, or on the function that a file names."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import torch
from torch import nn

from papergap.errors import InputError, unknown
from papergap.foreign.devices import kept_on_cpu
from papergap.foreign.failures import FAILURES, describe
from papergap.foreign.loading import Unusable, load
from papergap.probing import invariance, loaders
from papergap.probing.chance import seeded
from papergap.probing.dead import dead_parameters
from papergap.probing.gradient import gradient
from papergap.probing.ignored import ignored_inputs
from papergap.probing.locating import Loader
from papergap.probing.outcome import QUESTIONS, NotRun, Outcome, Report
from papergap.probing.specimen import Specimen
from papergap.probing.stale import stale_gradients

KEYS = ("model", "example", "train", "loader", "series_axis", "rows")
Plan = dict[str, Callable[[], Outcome] | str]  # by probe: how to run it, or why it cannot run


def probe(
    model: nn.Module,
    example: Any,
    train: Callable[[nn.Module], Any] | None = None,
    loader: Loader | None = None,
    *,
    series_axis: int | None = None,
    rows: int = 1000,
    seed: int = 0,
    skip: Collection[str] = (),
) -> Report:
    """Run every probe on copies of `model`. docs/probe.md describes the arguments."""
    _check(model, {"train": train, "loader": loader}, rows, skip)
    specimen = Specimen.of(model, example, seed)
    shape = specimen.inputs[specimen.main].shape
    if series_axis is not None:
        if not isinstance(series_axis, int) or not 0 < abs(series_axis) < len(shape):
            raise InputError(f"series_axis {series_axis!r} is not an axis after the first of windows {list(shape)}")
        series_axis %= len(shape)
    table = rows, shape[series_axis or 2] if series_axis or len(shape) > 2 else 1, seed
    plan: Plan = {
        "stale-gradients": partial(stale_gradients, model, train, seed) if train else "no train function was given",
        "scaler-leak": partial(loaders.scaler_leak, loader, *table) if loader else "no loader was given",
        "dropped-windows": partial(loaders.dropped_windows, loader, *table) if loader else "no loader was given",
    }
    error, otherwise = None, "the model fails on its example"
    with kept_on_cpu(), torch.enable_grad():
        try:
            plan |= _model_probes(specimen, series_axis)
        except InputError:
            raise
        except NotRun as reason:
            otherwise = str(reason)
        except FAILURES as failure:
            error = describe(failure)
        plan |= dict.fromkeys(skip, "skipped")
        return Report({name: _outcome(plan.get(name, otherwise)) for name in QUESTIONS}, error)


def _check(model: Any, functions: Mapping[str, Any], rows: Any, skip: Collection[str]) -> None:
    if not isinstance(model, nn.Module):
        raise InputError(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    for name, function in functions.items():
        if function is not None and not callable(function):
            raise InputError(f"{name} must be a function, not {type(function).__name__}")
    if not isinstance(rows, int) or rows < 20:
        raise InputError(f"rows must be a whole number of at least 20, not {rows!r}")
    for name in skip:
        if name not in QUESTIONS:
            raise unknown("probe", name, QUESTIONS)


def _model_probes(specimen: Specimen, series_axis: int | None) -> Plan:
    specimen = specimen.fresh()
    # The first call also gives lazy layers their weights.
    if not specimen.forecast().isfinite().all():
        raise FloatingPointError("the forecast for the example is not finite")
    specimen = specimen.widest()
    comparing: Plan = {
        "dead-parameters": partial(dead_parameters, specimen),
        "batch-dependence": partial(invariance.batch_dependence, specimen),
        "gradient": partial(gradient, specimen),
        "ignored-inputs": partial(ignored_inputs, specimen),
        "series-order": partial(invariance.series_order, specimen, series_axis),
    }
    if not all(invariance.repeats(state.fresh()) for _, state in specimen.states()):
        comparing = dict.fromkeys(comparing, "calls under one seed differ, so no two can be compared")
    return comparing | {"randomness": partial(invariance.randomness, specimen)}


def _outcome(run: Callable[[], Outcome] | str) -> Outcome:
    try:
        if isinstance(run, str):
            raise NotRun(run)
        return run()
    except NotRun as reason:
        return Outcome("not run", f"{str(reason)[0].upper()}{str(reason)[1:]}.")
    except InputError:
        raise
    except FAILURES as error:
        return Outcome("raised", describe(error))


def probe_reference(reference: str, seed: int = 0, skip: Collection[str] = ()) -> Report:
    """`FILE.py:NAME` or `package.module:NAME`. NAME() returns the arguments of `probe`, as a tuple or a dict."""
    with kept_on_cpu(), seeded(seed):
        function = _load(reference)
        try:
            given = function()
        except FAILURES as error:
            return Report(dict.fromkeys(QUESTIONS, _outcome("the model could not be built")), describe(error))
    if isinstance(given, tuple) and 2 <= len(given) <= 4:
        given = dict(zip(KEYS, given, strict=False))
    if not isinstance(given, Mapping) or not {"model", "example"} <= given.keys():
        raise InputError(f"{reference} must return (model, example), or a dict with those keys")
    if strange := [key for key in given if key not in KEYS]:
        raise unknown("key", str(strange[0]), KEYS)
    return probe(**given, seed=seed, skip=skip)


def _load(reference: str) -> Callable[[], Any]:
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise InputError(f"expected FILE.py:NAME, not {reference!r}")
    try:
        function = load(reference)
    except Unusable as error:
        raise InputError(f"no function {name!r} can be loaded: {error}") from None
    except FAILURES as error:
        raise InputError(f"{source} cannot be imported: {describe(error)}") from None
    try:
        inspect.signature(function, annotation_format=Format.STRING).bind()
    except TypeError:
        raise InputError(f"{name} must take no arguments, and return a model and an example input") from None
    return function
