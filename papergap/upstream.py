"""Checkpoints of the authors' classes, in and out."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch

from papergap.blueprint import Blueprint
from papergap.building import Model, State, all_weights, assemble, take_weights, unread_weights, upstream_side
from papergap.catalogue.audit import audits, find
from papergap.errors import InputError
from papergap.report.text import some


def from_upstream(model: str, state_dict: Mapping[str, Any], **upstream_args: Any) -> Model:
    """The official port with the authors' weights. `upstream_args` are those of their constructor.

    `MODEL-SIDE`, as in "msgnet-tutorial", names a further side. Entries that nothing reads may be absent.
    """
    name, _, side = model.rpartition("-")
    blueprint = Blueprint(name, side) if name in audits() else Blueprint(find(model).name, "official")
    checkpoint = blueprint.audit.binding.checkpoints.get(blueprint.side)
    if checkpoint is None:
        raise InputError(f"the {blueprint.side} side of {blueprint.model} has no upstream class")
    try:
        inspect.signature(checkpoint.settings).bind(**upstream_args)
        settings = checkpoint.settings(**upstream_args)
    except (TypeError, ValueError) as error:
        raise InputError(f"the arguments of the authors' {model}: {error}") from None
    if not isinstance(state_dict, Mapping):
        raise InputError(f"state_dict is a {type(state_dict).__name__}; pass the result of `.state_dict()`")

    port = assemble(blueprint.setting(**settings), seed=0)
    given = {key: w if isinstance(w, torch.Tensor) else torch.tensor(w) for key, w in state_dict.items()}
    read = checkpoint.to_upstream(port.state_dict())
    expected = checkpoint.to_upstream(port.state_dict() | unread_weights(port))
    _check_state(given, expected, optional=expected.keys() - read.keys())
    if any(weight.dtype == torch.float64 for weight in given.values()):
        port.double()
    take_weights(port, checkpoint.from_upstream({key: weight.cpu() for key, weight in (expected | given).items()}))
    return port


def _check_state(given: State, expected: State, optional: set[str]) -> None:
    if missing := [key for key in expected if key not in given and key not in optional]:
        raise InputError(f"the state lacks {some(missing)}")
    if extra := [key for key in given if key not in expected]:
        raise InputError(f"the state has {some(extra)}, which the authors' class lacks with these arguments")
    for key, weight in given.items():
        if weight.shape != expected[key].shape:
            raise InputError(
                f"{key} has shape {list(weight.shape)}, and these arguments give {list(expected[key].shape)}"
            )
        if not weight.isfinite().all():
            raise InputError(f"{key} holds an infinite or NaN value")


def to_upstream(model: Model) -> State:
    """A state dict that loads strictly into the authors' class. Their code runs it with their own parts."""
    blueprint, side = model.blueprint, upstream_side(model.blueprint)
    state = {key: w.to(next(model.parameters())) for key, w in unread_weights(model).items()} | all_weights(model)
    official = assemble(replace(blueprint, side=side, swapped=(), settings=_official_settings(blueprint, side)), 0)
    wanted = unread_weights(official) | official.state_dict()
    if unfit := [key for key, weight in wanted.items() if key not in state or state[key].shape != weight.shape]:
        ids = [id for id, r in blueprint.audit.records.items() if r.swap and r.swap.kind != "recipe"]
        raise InputError(
            f"the authors' class needs weights that this model lacks ({some(unfit)}); first swap its parts to the "
            f"official side ({some([id for id in ids if blueprint.side_of(id) != side] or ['none'])})"
        )
    converted = blueprint.audit.binding.checkpoints[side].to_upstream({key: state[key] for key in wanted})
    return {key: weight.detach().clone(memory_format=torch.contiguous_format) for key, weight in converted.items()}


def _official_settings(blueprint: Blueprint, side: str) -> dict[str, Any]:
    """The settings that hold once every part is on the upstream side."""
    for id, record in blueprint.audit.records.items():
        swap = record.swap
        if swap and side == "official" and set(swap.slots) & {*blueprint.settings, *blueprint.shelved}:
            misplaced = id in blueprint.swapped if swap.variant else blueprint.side_of(id) != side
            blueprint = blueprint.toggled(id) if misplaced else blueprint
    return dict(blueprint.settings)
