"""The ablations of table 3, which the release cannot run. The paper names each; the readings are ours."""

from typing import Any

import torch
from torch import Tensor, nn

from faithful.design import unchanged
from faithful.stemgnn.cell import gated_layers
from faithful.stemgnn.dft import Part
from faithful.stemgnn.eigenbasis import Modes
from faithful.stemgnn.graph import Graphs, zero_where_empty


class GivenGraph(nn.Module):
    """§3, table 3: a known graph stands in for W, with no softmax or dropout. It starts fully connected."""

    given: Tensor  # [N, N]

    def __init__(self, sizes: Any, parts: Any) -> None:
        super().__init__()
        self.register_buffer("given", torch.ones(sizes.series, sizes.series))

    def forward(self, x: Tensor) -> Graphs:
        return Graphs(self.given[None], zero_where_empty)


class NoTransform:
    """Without the GFT. Reading: U = I and every gain is 1, so each series passes the block alone."""

    precision = None

    def __init__(self, laplacian: Tensor, sizes: Any, parts: Any) -> None:
        self.slots = sizes.order + 1

    def enter(self, x: Tensor) -> Modes:
        return Modes(x, lambda slots: slots.expand(-1, -1, self.slots, -1), unchanged)


class TimeDomainCell(nn.Module):
    """Without the DFT. Reading: the gated layer of the real part runs on the T steps themselves."""

    def __init__(self, sizes: Any, parts: Any) -> None:
        super().__init__()
        self.real = gated_layers(sizes, parts)

    def forward(self, slots: Tensor) -> Tensor:
        return self.real(Part(slots))


class NoCell(nn.Module):
    """Without the cell. Reading: each of the m channels is a copy of the input."""

    def __init__(self, sizes: Any, parts: Any) -> None:
        super().__init__()
        self.channels = sizes.channels

    def forward(self, slots: Tensor) -> Tensor:
        return slots.repeat(1, 1, 1, self.channels)


def same_input(x: Tensor, backcast: Tensor) -> Tensor:
    """Without the residual. Reading: nothing is subtracted, so both blocks read X."""
    return x
