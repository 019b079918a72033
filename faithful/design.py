"""A design is a skeleton and its slots; a forecaster is the module built from one."""

import dataclasses
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from faithful.recipe import Recipe
from faithful.streams import seed_weights

_TABLES = ("sizes", "parts", "recipe")


class Calendar(NamedTuple):
    """The time stamps of some rows, as integer tensors [rows]. Monday is weekday 0."""

    month: Tensor
    day: Tensor
    weekday: Tensor
    hour: Tensor
    minute: Tensor
    day_of_year: Tensor


@dataclass(frozen=True)
class Design:
    """One side of one model. Every field of its three tables is a slot, and slot names are unique."""

    skeleton: type[Forecaster]
    sizes: Any
    parts: Any
    recipe: Recipe

    def slots(self) -> dict[str, Any]:
        return {slot: part for table in _TABLES for slot, part in vars(getattr(self, table)).items()}

    def fill(self, **slots: Any) -> Design:
        """This design with other parts in the named slots."""
        tables = {}
        for name in _TABLES:
            table = getattr(self, name)
            tables[name] = dataclasses.replace(table, **{s: slots.pop(s) for s in vars(table) if s in slots})
        if slots:
            raise KeyError(f"no such slot: {', '.join(slots)}")
        return Design(self.skeleton, **tables)

    def build(self, seed: int) -> Forecaster:
        with torch.random.fork_rng(devices=[]):
            model = self.skeleton(self)
            seed_weights(model, seed)
        return model


class Forecaster(nn.Module):
    """What the skeletons share: their design, and the check of an input's shape."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design

    def check(self, x: Tensor, *, any_series: bool = False) -> None:
        sizes = self.design.sizes
        if x.ndim != 3 or not len(x) or x.shape[1] != sizes.window or not (any_series or x.shape[2] == sizes.series):
            raise ValueError(
                f"x has shape {list(x.shape)}, but this model takes [batch, window, series] = "
                f"[B, {sizes.window}, {sizes.series}]"
            )

    def marks(self, calendar: Calendar) -> Tensor | None:
        """The calendar features [rows, features] that the model takes beside x, if it takes any."""
        return None


def unchanged(value: Any, *_: Any) -> Any:
    """The part that does nothing."""
    return value
