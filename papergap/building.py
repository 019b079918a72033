"""From a blueprint to a torch module."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, cast

import psutil
import torch
from torch import Tensor, nn

from faithful.design import Forecaster
from faithful.streams import stream_seed
from papergap.blueprint import Blueprint
from papergap.catalogue.audit import find
from papergap.errors import InputError, blamed_on

State = dict[str, Tensor]

MAX_PARAMETERS = 1_000_000_000


class Spare(nn.Module):
    """Weights that no part reads. They are saved and moved with the model, so a swap back restores them."""

    def keep(self, state: Mapping[str, Tensor]) -> None:
        self._buffers.clear()
        for key, weight in state.items():
            self.register_buffer(key.replace(".", "/"), weight.detach().clone())

    def _load_from_state_dict(self, state: Mapping[str, Tensor], prefix: str, *_: Any) -> None:
        # Which weights are spare depends on the swaps that a model has been through, so any set is taken.
        if arriving := {key.removeprefix(prefix): w for key, w in state.items() if key.startswith(prefix)}:
            self.keep(arriving)


class Model(Forecaster):
    """For type checkers: a skeleton with what `assemble` adds to it."""

    blueprint: Blueprint
    seed: int
    spare: Spare


def build(
    model: str,
    side: str = "paper",
    *,
    swaps: Iterable[str] = (),
    preset: str | None = None,
    seed: int | None = None,
    **options: Any,
) -> Model:
    """A new model of one side. `series`, `window`, `horizon` and the other sizes are `options`.

    Without a `seed`, one is drawn from torch's global generator.
    """
    if "series" not in options:
        raise InputError("build needs `series`, the number of series")
    return assemble(plan(model, side, swaps, preset).setting(**options), seed)


def plan(model: str, side: str, swaps: Iterable[str] = (), preset: str | None = None) -> Blueprint:
    blueprint = Blueprint(find(model).name, side, preset)
    for id in dict.fromkeys([swaps] if isinstance(swaps, str) else swaps):
        blueprint = blueprint.toggled(id)
    return blueprint


def assemble(blueprint: Blueprint, seed: int | None) -> Model:
    seed = int(torch.randint(2**31, ())) if seed is None else seed
    _refuse_if_too_large(parameters_of(blueprint), blueprint)
    model = cast(Model, blueprint.design().build(seed))
    model.blueprint, model.seed, model.spare = blueprint, seed, Spare()
    return model


@functools.lru_cache(maxsize=256)  # an audit or a gate builds each swap several times
def parameters_of(blueprint: Blueprint) -> int:
    """Counted without allocating them. Sizes that the model cannot take raise `InputError`."""
    design = blueprint.design()
    with blamed_on(blueprint.model), torch.device("meta"):
        return live_parameters(design.skeleton(design))


def live_parameters(model: nn.Module) -> int:
    return sum(weight.numel() for weight in model.parameters())


def _refuse_if_too_large(parameters: int, blueprint: Blueprint) -> None:
    # Training holds the weights, their gradient, two optimiser states and the best epoch's copy.
    most = min(MAX_PARAMETERS, psutil.virtual_memory().total // (5 * 4))
    if parameters > most:
        raise InputError(f"this model has {parameters:,} parameters, and the limit is {most:,}; {advice(blueprint)}")


def advice(blueprint: Blueprint) -> str:
    sizes = {name: size for name, size in vars(blueprint.design().sizes).items() if type(size) is int}
    return "lower one of " + ", ".join(f"{name} ({sizes[name]})" for name in sorted(sizes, key=lambda n: -sizes[n])[:4])


def all_weights(model: Model) -> State:
    """The weights that parts read and the spare ones, by the names that they have when read."""
    return {key.removeprefix("spare.").replace("/", "."): weight for key, weight in model.state_dict().items()}


def take_weights(model: Model, state: State) -> list[str]:
    """Load what fits by name and shape, and keep the rest as spare. Returns the keys left as they were."""
    own = {key: weight for key, weight in model.state_dict().items() if not key.startswith("spare.")}
    fitting = {key: state[key] for key in own if key in state and state[key].shape == own[key].shape}
    model.load_state_dict(fitting, strict=False)
    model.spare.keep({key: weight for key, weight in state.items() if key not in own})
    return [key for key in own if key not in fitting]


def unread_weights(model: Model) -> State:
    """Initial values for the entries of the authors' state that nothing reads."""
    checkpoint = model.blueprint.audit.binding.checkpoints[upstream_side(model.blueprint)]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(stream_seed("unread", model.seed))
        return checkpoint.unread(model.design.sizes)


def upstream_side(blueprint: Blueprint) -> str:
    return blueprint.side if blueprint.side in blueprint.audit.binding.checkpoints else "official"
