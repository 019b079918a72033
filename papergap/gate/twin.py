"""Our model with some departures, dressed as a port: its parameters are the authors' state.

Gradients and steps are so taken in the authors' weights, even where a swap converts them, and compare by name.
"""

import functools
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from faithful.stages import recording
from papergap.building import State
from papergap.errors import InputError, blamed_on
from papergap.gate.target import Departures, Target
from papergap.gate.traces import Trace
from papergap.gate.trap import alter, with_slots_of


class Bench:
    """What all twins on one trace share."""

    def __init__(self, target: Target, trace: Trace) -> None:
        self.target, self.trace = target, trace
        self.blueprint = target.blueprint(trace.meta["args"])
        read, _ = target.fresh(self.blueprint, 0)
        given = {key: torch.tensor(array) for key, array in trace.group("state").items()}
        constants = target.constants(self.blueprint)
        for key, weight in read.items():
            if (given[key].shape != weight.shape) if key in given else key not in constants:
                raise InputError(f"the trace {trace.name!r} needs state/{key} of shape {list(weight.shape)}")
            if not given.get(key, weight).isfinite().all():
                raise InputError(f"in the trace {trace.name!r}, state/{key} holds an infinite or NaN value")
        self.state = {key: given.get(key, weight).double() for key, weight in read.items()}
        self.constants = constants & read.keys()
        self.shapes: dict[str, tuple[int, ...]] = {}  # of the official stages
        with blamed_on(f"the trace {trace.name!r}"):
            self.shapes = {name: stage.shape for name, stage in Twin(self, frozenset()).stages().items()}
        self.shape = self.shapes["forecast"]
        if "y" in trace.arrays and trace.arrays["y"].shape != self.shape:
            raise InputError(f"in the trace {trace.name!r}, y must have shape {list(self.shape)}")

    @functools.cached_property
    def converted(self) -> State:
        return self.target.checkpoint.from_upstream(self.state)


class Inapplicable(ValueError):
    """These departures need weights that the authors' state lacks."""


class Twin(nn.Module):
    model: Any

    def __init__(self, bench: Bench, departures: Departures, dtype: torch.dtype = torch.float64) -> None:
        super().__init__()
        self.bench, self.dtype, target = bench, dtype, bench.target
        traps = [trap for id, trap in target.traps.items() if id in departures]
        blueprint = target.swapped(bench.blueprint, departures)
        design = with_slots_of(traps, blueprint.design())
        model: Any = design.skeleton(design)  # no seeding: the weights come from the trace
        model.blueprint, model.seed = blueprint, 0
        alter(model.to(dtype), traps)
        vars(self)["model"] = model  # not a submodule, so that its parameters are not ours
        self.own, self.untrained = model.state_dict(), dict(model.named_buffers())
        swaps = map(blueprint.swap_of, blueprint.swapped)
        self.carries = [resolve_name(swap.carry).to_paper for swap in swaps if swap.carry]
        self.upstream: State = {}

        self.carried = self._carried(bench.converted)
        if added := self.own.keys() - self.carried.keys():
            # A weight that the authors lack keeps its initial value, which must be no draw.
            initial = design.build(0).state_dict()
            if any(initial[key].unique().numel() > 1 for key in added):
                raise Inapplicable
            model.load_state_dict({key: initial[key] for key in added}, strict=False)
        if any(weight.shape != self.own[key].shape for key, weight in self.carried.items()):
            raise Inapplicable

    def _carried(self, converted: State) -> State:
        state = dict(converted)
        for carry in self.carries:
            carry(state, self.own)
        read = {key: weight.to(self.dtype) for key, weight in state.items() if key in self.own}
        return {key: weight.detach() if key in self.untrained else weight for key, weight in read.items()}

    def holding(self, state: State) -> Twin:
        """Makes `state` the parameters. Until then the twin only forecasts, with the trace's weights."""
        for index, (key, weight) in enumerate(state.items()):
            trained = key not in self.bench.constants
            self.upstream[key] = nn.Parameter(weight.to(self.dtype, copy=True), requires_grad=trained)
            self.register_parameter(f"weight{index}", self.upstream[key])  # type: ignore[arg-type]
        return self

    def weights(self) -> State:
        return self.upstream

    def forward(self, *inputs: Tensor) -> Tensor:
        convert = self.bench.target.checkpoint.from_upstream
        state = self._carried(convert(self.upstream)) if self.upstream else self.carried
        return torch.func.functional_call(self.model.train(self.training), state, inputs, tie_weights=False)

    def stages(self) -> dict[str, np.ndarray]:
        """In the order of the pass, ending with "forecast"."""
        with recording() as stages, torch.no_grad():
            stages["forecast"] = self.eval()(*self.bench.trace.inputs(self.dtype))
        return {
            name: self._first_pass(name, stage.numpy()) for name, stage in stages.items() if stage.is_floating_point()
        }

    def _first_pass(self, name: str, stage: np.ndarray) -> np.ndarray:
        """A rolling forecast repeats each stage along axis 0, where a port has a tensor for each pass."""
        official = self.bench.shapes.get(name, stage.shape)
        return stage[: official[0]] if official and stage.shape[1:] == official[1:] else stage
