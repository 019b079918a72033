"""Eq. 5 to 7: project to nodes, pass over a learned graph, and map back."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from faithful.products import Linear, linear, pieces
from faithful.stages import note

WIDEST_ROW = 256  # wider rows make pieces no shorter, as each piece reads the whole matrix again


class Nodes(NamedTuple):
    """Node values [N, B, T, ·] that may still be an affine function of the block's input.

    While they are, `values` holds that function's results at zero and at the D unit vectors, so an affine
    part runs on D + 1 steps in place of B·T. The first part that is not affine calls `expanded`.
    """

    values: Tensor
    steps: Tensor | None = None  # the block's input [B, T, D], until it is expanded

    @classmethod
    def of(cls, project: Callable[[Tensor], Tensor], steps: Tensor, sizes: Any) -> Nodes:
        width, mixed = sizes.width, sizes.mixed_channels
        step_by_step = sizes.channels * (width + sizes.hops * sizes.series + (sizes.hops + 1) * mixed)
        if steps[..., 0].numel() <= width + 1 or step_by_step < width * mixed:  # multiplications for one node
            return cls(project(steps))
        return cls(project(F.pad(torch.eye(width).to(steps), (0, 0, 1, 0))[None]), steps)

    def through(self, affine: Callable[[Tensor], Tensor]) -> Nodes:
        return self._replace(values=affine(self.values))

    def expanded(self) -> Tensor:
        if self.steps is None:
            return self.values
        at_zero, at_units = self.values[:, 0, :1], self.values[:, 0, 1:]
        return to_nodes(self.steps, (at_units - at_zero).mT, at_zero.flatten())


def to_nodes(steps: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """An affine map [N, C, D] of steps [B, T, D] -> [N, B, T, C]."""
    (series, channels, _), matrix = weight.shape, weight.flatten(0, 1)

    def mapped(windows: Tensor) -> Tensor:
        return linear(windows, matrix, bias).unflatten(-1, (series, channels)).permute(2, 0, 1, 3)

    if torch.is_grad_enabled():  # the gradient of a write into a slice would copy the whole
        return mapped(steps).contiguous()
    nodes = steps.new_empty(series, *steps.shape[:2], channels)
    size = steps.shape[1] * min(len(matrix), WIDEST_ROW)
    for windows, target in zip(pieces(steps, size), pieces(nodes, size, 1), strict=True):
        target.copy_(mapped(windows))
    return nodes


class FullProjection(nn.Module):
    """Eq. 5: H = W·X, with a free N × D matrix for each channel."""

    def __init__(self, sizes: Any) -> None:
        super().__init__()
        self.full = nn.Parameter(torch.empty(sizes.channels, sizes.series, sizes.width))

    def reset_parameters(self) -> None:
        bound = self.full.shape[-1] ** -0.5
        nn.init.uniform_(self.full, -bound, bound)

    def forward(self, steps: Tensor) -> Tensor:  # [B, T, D] -> [N, B, T, C]
        return to_nodes(steps, self.full.transpose(0, 1))


def gelu(values: Tensor) -> Tensor:
    """Of values that nothing else reads, so that without a gradient they can be overwritten."""
    return F.gelu(values) if values.requires_grad else torch.ops.aten.gelu_(values)


def plain_hop(propagated: Tensor, start: Tensor, sizes: Any) -> Tensor:
    """Eq. 7: hop j is Aʲ·H."""
    return propagated


def activated_hops(hops: Nodes) -> Nodes:
    """Eq. 7: σ acts on the concatenated hops. Reading: GELU."""
    return Nodes(gelu(hops.expanded()))


def row_softmax(scores: Tensor) -> Tensor:
    """Eq. 6. Reading: along each row, so that node v reads node w with weight A[v, w]."""
    return scores.softmax(1)


class LearnedAdjacency(nn.Module):
    """Eq. 6: A = SoftMax(ReLU(E1·E2ᵀ))."""

    def __init__(self, sizes: Any, parts: Any) -> None:
        super().__init__()
        self.normalise = parts.normalise_adjacency
        self.receivers = nn.Parameter(torch.empty(sizes.series, sizes.node_width))
        self.senders = nn.Parameter(torch.empty(sizes.node_width, sizes.series))

    def reset_parameters(self) -> None:
        for embedding in self.parameters():
            nn.init.normal_(embedding)

    def forward(self) -> Tensor:
        return self.normalise((self.receivers @ self.senders).relu())


class StepReadout(nn.Module):
    """The MLP after eq. 7. Reading: it acts on each step alone, here from S channels to one number a node."""

    def __init__(self, sizes: Any) -> None:
        super().__init__()
        self.per_step = Linear(sizes.mixed_channels, 1)

    def forward(self, mixed: Tensor) -> Tensor:  # [N, B, T, S] -> [B, T, N]
        return self.per_step(mixed)[..., 0].permute(1, 2, 0)


class OutputAlone(nn.Module):
    """A sublayer's output is passed on as it is, with no skip connection and no LayerNorm."""

    def __init__(self, sizes: Any) -> None:
        super().__init__()

    def forward(self, output: Tensor, skipped: Tensor) -> Tensor:
        return output


def pad_then_graph(block: nn.Module, steps: Tensor) -> tuple[Tensor, Tensor]:
    """Eq. 4, 5: zero steps are appended before the graph block. All give one result, so one is enough."""
    padded = block(F.pad(steps, (0, 0, 0, 1)))
    return padded[:, :-1], padded[0, -1]


class GraphBlock(nn.Module):
    def __init__(self, sizes: Any, parts: Any) -> None:
        super().__init__()
        self.sizes, self.parts = sizes, parts
        self.adjacency = LearnedAdjacency(sizes, parts)
        self.projection = parts.node_projection(sizes)
        self.node_bias = parts.node_bias(sizes)
        self.mixer = Linear(len(parts.powers(sizes)) * sizes.channels, sizes.mixed_channels)
        self.readout = parts.readout(sizes)
        self.lift = Linear(sizes.series, sizes.width)
        self.close = parts.close_graph(sizes)

    def forward(self, steps: Tensor) -> Tensor:  # [B, T, D] -> [B, T, D]
        nodes = Nodes.of(self.projection, steps, self.sizes).through(self.node_bias)
        note("nodes", lambda: nodes.expanded().permute(1, 3, 0, 2))
        mixed = gelu(self.parts.on_hops(nodes.through(self.hops)).through(self.mixer).expanded())
        note("mixed", lambda: mixed.permute(1, 3, 0, 2))
        readout = self.readout(mixed)
        note("readout", readout)
        return self.close(self.lift(readout), steps)

    def hops(self, start: Tensor) -> Tensor:
        """Eq. 7: the chosen powers of A applied to H, concatenated along the channels."""
        adjacency = self.adjacency()
        note("adjacency", adjacency)
        edges, powers = self.parts.edges(adjacency), self.parts.powers(self.sizes)
        hops = [start.contiguous()]
        for _ in range(max(powers)):
            hops.append(self.parts.hop((edges @ hops[-1].flatten(1)).view(start.shape), hops[0], self.sizes))
        return torch.cat([hops[power] for power in powers], -1)


def all_powers(sizes: Any) -> range:
    """Eq. 7 names no set. Reading: the code's, 0 … P."""
    return range(sizes.hops + 1)


def graph_per_scale(sizes: Any, parts: Any) -> nn.ModuleList:
    """Eq. 5, 6: each scale has its own projection and graph."""
    return nn.ModuleList(GraphBlock(sizes, parts) for _ in range(sizes.scales))
