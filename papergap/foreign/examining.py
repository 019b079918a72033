"""Putting a probe to an implementation. docs/traces.md describes what goes in and what comes out."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from . import observing
from .adapted import Adapted, WrongOutput
from .failures import describe
from .loading import Unusable, load
from .values import intermediate_values


class WrongKeys(Exception):
    """Its argument is the port's shapes by key."""


def fixed_arguments(maker: Any) -> dict[str, Any]:
    fixed = getattr(maker, "ARGUMENTS", {})
    if not isinstance(fixed, dict) or not all(isinstance(value, (int, float, str)) for value in fixed.values()):
        raise Unusable("ARGUMENTS must be a dict from the authors' argument names to numbers or strings")
    return fixed


def examine(
    maker: Any, task: dict[str, Any], given: dict[str, np.ndarray]
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """What to add to a probe's meta and to its arrays, to make it a trace."""
    tensors = {key: torch.tensor(values) for key, values in given.items()}
    state = {key[len("state/") :]: weight for key, weight in tensors.items() if key.startswith("state/")}
    inputs, y = [tensors[key] for key in ("x", "x_mark") if key in tensors], tensors["y"]

    def build() -> Adapted:
        return Adapted(maker, task["args"], task["convention"], y.shape[1])

    torch.default_generator.manual_seed(task["seed"])
    subject = build()
    shapes = {key: list(weight.shape) for key, weight in subject.weights().items()}
    if any(shapes.get(key) != list(w.shape) for key, w in state.items() if key in shapes or key not in task["dead"]):
        raise WrongKeys(shapes)
    subject.take(state)

    meta: dict[str, Any] = {
        "torch": str(torch.__version__),
        "extra_keys": sorted(shapes.keys() - {*state, *task["omitted"]}),
    }
    found = {"forecast": observing.forecast(subject, inputs)}
    found["forecast_alone"] = observing.forecast_alone(subject, inputs)
    found.update({f"value/{i}": values for i, values in enumerate(intermediate_values(subject, inputs))})
    found.update({f"grad/{key}": slope for key, slope in observing.gradient(subject, inputs, y).items()})
    meta["has_grad"] = True
    if task["sgd_steps"]:
        rate = meta["sgd_lr"] = observing.step_size(subject, inputs, y)
        found["forecast_after_sgd"] = observing.forecast_after_steps(subject, inputs, y, rate, task["sgd_steps"])
    if "dropout" in task["statistics"]:
        found["dropout"] = observing.dropout_effects(subject, inputs)
    if "initialisation" in task["statistics"]:
        fresh = observing.initial_statistics(build().weights() for _ in range(observing.FRESH_BUILDS))
        found.update({f"init/{key}": figures for key, figures in fresh.items() if key in state})
    return meta, found


def failure(error: BaseException) -> dict[str, Any]:
    """An exception as JSON."""
    if isinstance(error, WrongKeys):
        return {"kind": "keys", "error": "its state does not fit the authors'", "shapes": error.args[0]}
    if isinstance(error, (Unusable, WrongOutput)):
        return {"kind": "unusable" if isinstance(error, Unusable) else "output", "error": str(error)}
    return {"kind": "raised", "error": describe(error)}


class Examined:
    """The worker's side of the gate. Arrays come and go as files in the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        torch.set_num_threads(1)
        self.maker = load(json.loads((folder / "task.json").read_text())["reference"])

    def fixed_arguments(self) -> dict[str, Any]:
        return fixed_arguments(self.maker)

    def examine(self, task: dict[str, Any]) -> dict[str, Any]:
        with np.load(self.folder / "given.npz") as given:
            meta, found = examine(self.maker, task, dict(given))
        np.savez(self.folder / "found.npz", **found)  # type: ignore[arg-type]
        return meta
