"""From a probe to its weights and windows. They are drawn with NumPy, so every processor gets the same."""

import math
import pickle
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from faithful.streams import stream_seed
from papergap.blueprint import Blueprint
from papergap.errors import InputError, unknown
from papergap.gate.probing import Probe
from papergap.gate.target import Target
from papergap.gate.traces import Trace
from papergap.training.calendar import calendar_features
from papergap.upstream import from_upstream

# Fresh weights are so small that many parts are nearly linear, and faults hide.
GAIN = 1.2  # a matrix's deviation, times the root of its inputs
VECTOR_DEVIATION = 0.3
FIRST_TIME, TIME_STEP = np.datetime64("2024-02-27T05:00"), np.timedelta64(405, "m")  # every calendar field varies


def questions(target: Target, fixed: Mapping[str, Any], seed: int) -> list[Trace]:
    """Traces without results. `fixed` are the arguments that a port can take only one value of."""
    return [question(target, probe, fixed, seed) for probe in target.probing.probes]


def question(target: Target, probe: Probe, fixed: Mapping[str, Any], seed: int) -> Trace:
    sizes = Blueprint(target.name, "official").setting(**probe.sizes).design().sizes
    arguments = target.checkpoint.arguments(sizes)
    for name in fixed.keys() - arguments.keys():
        raise unknown(f"argument of the authors' {target.name}", name, arguments)
    arguments |= fixed
    blueprint = target.blueprint(arguments)
    random = np.random.default_rng(stream_seed(seed, probe.name))
    (read, unread), constants = target.fresh(blueprint, 0), target.constants(blueprint)
    # A port keeps its own constants: loading ours would repair a wrong position code.
    arrays = {
        f"state/{key}": _weight(key, fresh, target, probe, random)
        for key, fresh in sorted((read | unread).items())
        if key not in constants
    }
    arrays |= _windows(blueprint, probe, random)
    meta = {"model": target.name, "args": arguments, "seed": seed, "omitted": sorted(constants)}
    meta |= {"dead": sorted(unread.keys() - constants), "sgd_steps": probe.sgd_steps, "statistics": probe.statistics}
    return Trace(probe.name, meta, {key: array.astype(np.float32) for key, array in arrays.items()})


def _weight(key: str, fresh: Tensor, target: Target, probe: Probe, random: np.random.Generator) -> np.ndarray:
    usual = GAIN / math.sqrt(fresh[0].numel()) if fresh.ndim > 1 else VECTOR_DEVIATION
    deviation = next((d for pattern, d in target.probing.deviations.items() if fnmatchcase(key, pattern)), usual)
    factor = math.prod(factor for pattern, factor in probe.scaled.items() if fnmatchcase(key, pattern))
    is_gain = bool((fresh == 1).all())
    return factor * random.normal(is_gain, deviation, fresh.shape)


def _windows(blueprint: Blueprint, probe: Probe, random: np.random.Generator) -> dict[str, np.ndarray]:
    design = blueprint.design()
    window, horizon, series = design.sizes.window, design.sizes.horizon, design.sizes.series
    rows = random.normal(size=(probe.windows, window + horizon, series)) + random.normal(0, 0.5, series)
    rows[..., 0] *= probe.first_series
    x, y = np.split(probe.signal * rows, [window], 1)
    times = FIRST_TIME + TIME_STEP * np.arange(probe.windows * window).reshape(-1, window)
    marks = calendar_features(design.build(0), times) if probe.marks else None
    return {"x": x, "y": y} | ({} if marks is None else {"x_mark": marks.numpy()})


def question_from_checkpoint(target: Target, file: Path, arguments: Mapping[str, Any], seed: int) -> Trace:
    """A further probe, with weights that the authors' class saved. Arguments that are not given have their defaults."""
    try:
        state = torch.load(file, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError:
        state = None
    if not isinstance(state, Mapping) or not all(isinstance(weight, Tensor) for weight in state.values()):
        raise InputError(f"{str(file)!r} is not a plain state dict, and is not unpickled; save `model.state_dict()`")
    drawn = question(target, Probe(name="checkpoint", sizes={}, windows=2), arguments, seed)
    from_upstream(target.name, state, **drawn.meta["args"])  # refuses keys and shapes that do not fit
    given = {f"state/{key}": weight.detach().float().numpy() for key, weight in state.items()}
    return Trace(drawn.name, drawn.meta, {key: given.get(key, array) for key, array in drawn.arrays.items()})
