"""How the engine reaches one paper's models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from faithful.design import Design

if TYPE_CHECKING:
    from papergap.data.table import Table


@dataclass(frozen=True)
class Picture:
    """One panel of a paper's pictures, as data."""

    title: str
    kind: Literal["heat map", "lines", "bars"]
    values: np.ndarray  # [rows, columns], [lines, steps] or [bars]
    x_label: str
    y_label: str
    names: tuple[str, ...] = ()  # of the lines or the bars
    axes_are_series: bool = False  # a heat map whose rows and columns are the data's series


def _no_changes(design: Design, table: Table) -> dict[str, Any]:
    return {}


@dataclass(frozen=True, kw_only=True)
class Binding:
    designs: Mapping[str, Design]  # by side: "paper", "official", and any further one
    # Side -> name of a data set of the paper -> the slots that this side fills otherwise for it.
    data_sets: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    # Side -> a namespace with `settings(**upstream_args)` and its inverse `arguments(sizes)`, `unread(sizes)`,
    # `from_upstream`, `to_upstream`, and the `CONVENTION` that `papergap.foreign.loading` calls their class by.
    checkpoints: Mapping[str, Any]
    # The sizes that must change for a file, once series, window and horizon are settled.
    fit: Callable[[Design, Table], dict[str, Any]] = _no_changes
    # Roughly, the arithmetic of one window. It sets an audit's caps, which so do not depend on the clock.
    work: Callable[[Any], float]
    # Roughly, the float32 values that a training step holds for one window. It decides what is refused.
    activations: Callable[[Design], float]
    pictures: str | None = None  # `module:name` of a function from a model and a batch to a list of `Picture`
    traps: str | None = None  # `module:name` of a list of `papergap.gate.trap.Trap`
    probing: str | None = None  # `module:name` of a `papergap.gate.probing.Probing`; without it there is no gate
    # For `--graph`: the id of the variant that takes a given graph, and the buffer [N, N] that holds it.
    given_graph: tuple[str, str] | None = None
    # Swaps that put both ends of an audit at one size, by the side that takes them.
    levelling: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
