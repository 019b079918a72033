"""What an audit tells the gate: the probes to put to a port, and how its stages hang together."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

STATISTICS = ("initialisation", "dropout")  # the checks of what is random; each can be waived as a whole


@dataclass(frozen=True, kw_only=True)
class Probe:
    """Sizes, weights and windows. B, T, N and H should differ, so that a wrong layout shows in the shape."""

    name: str
    sizes: Mapping[str, Any]  # options of `papergap.build`
    windows: int
    signal: float = 1.0  # the deviation of the inputs
    first_series: float = 1.0  # a further factor on the first series, to make it nearly flat
    marks: bool = True  # whether a model that takes calendar features gets them
    scaled: Mapping[str, float] = field(default_factory=dict)  # a pattern of the authors' keys -> a factor
    sgd_steps: int = 0
    statistics: tuple[Literal["initialisation", "dropout"], ...] = ()


@dataclass(frozen=True, kw_only=True)
class Probing:
    # A search tries each guess on the first, so nearly every trap and swap should show there.
    probes: tuple[Probe, ...]
    # A pattern of the authors' keys -> the deviation of those weights, where the rule in `questions` does not suit.
    deviations: Mapping[str, float] = field(default_factory=dict)
    # The end of the name of a stage off the main path -> that of the next stage that reads it.
    side_stages: Mapping[str, str] = field(default_factory=dict)
    # Three or more departures that together change nothing, so that some of them equal the rest.
    cancelling: tuple[frozenset[str], ...] = ()
    # A swap that changes only the gradient, and either side of which passes; then the paper's and the official name.
    either_gradient: tuple[str, str, str] | None = None
