"""One StemGNN block (§4.3): spectral graph convolution, then a forecast and a backcast branch."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from faithful.products import linear
from faithful.stages import note
from faithful.stemgnn.eigenbasis import Modes

KERNEL_GAIN = math.sqrt(0.4)  # the paper is silent; the code draws Θ with this over its size as deviation


# Z passed through a matrix [out, C], which gives [B, N, out].
Reader = Callable[[Tensor], Tensor]


class Deferred(NamedTuple):
    """Z passed through `layers`, not yet computed.

    The layers, the kernel, the filter and the way back from modes to nodes are all linear, and the last two act
    on another axis. So the layers are merged into the kernel, and Z itself, with its C columns, is never formed.
    """

    read: Reader
    layers: tuple[nn.Linear, ...] = ()

    def then(self, layer: nn.Linear) -> Deferred:
        return self._replace(layers=(*self.layers, layer))

    def value(self) -> Tensor:  # [B, N, ·]
        weight, bias = self.layers[-1].weight, self.layers[-1].bias
        for earlier in reversed(self.layers[:-1]):
            weight, bias = weight @ earlier.weight, F.linear(earlier.bias, weight, bias)  # type: ignore[assignment]
        return self.read(weight) + bias


def filter_after_cell(cell: nn.Module, modes: Modes) -> Callable[[Tensor], Tensor]:
    """Eq. 4: g_Θ(Λ) acts on the cell's output. The result takes maps [out, K, C] to their sum [B, M, out]."""
    output = cell(modes.signal[:, :, None])  # [B, M, K or 1, C]

    def summed(maps: Tensor) -> Tensor:
        if output.shape[2] > 1:
            return modes.filter(torch.einsum("bmkc,okc->bmko", output, maps)).sum(2)
        return modes.filter(linear(output[:, :, 0], maps.flatten(0, 1)).unflatten(-1, maps.shape[:2]).mT).sum(2)

    return summed


class ChannelKernel(nn.Module):
    """Eq. 4: Θ_k[i, j] links input channel i to output channel j, at each step alike."""

    def __init__(self, sizes: Any) -> None:
        super().__init__()
        self.across_channels = nn.Parameter(torch.empty(sizes.order + 1, sizes.channels, sizes.channels))

    def reset_parameters(self) -> None:
        nn.init.normal_(self.across_channels, std=KERNEL_GAIN / self.across_channels.shape[-1])

    def forward(self, weight: Tensor) -> Tensor:
        """Each slot's kernel, followed by a matrix: [out, C] -> [out, K, C]."""
        steps = weight.unflatten(1, (self.across_channels.shape[-1], -1))
        return torch.einsum("kij,ojt->okit", self.across_channels, steps).flatten(2)


def linear_coefficients(coefficients: Deferred) -> Deferred:
    """§4.3: θ comes from a linear layer, and Y = V·θ."""
    return coefficients


class BasisBackcast(nn.Module):
    """§4.3: the backcast branch has coefficients and a basis, as the forecast branch has."""

    def __init__(self, sizes: Any) -> None:
        super().__init__()
        width = sizes.channels * sizes.window
        self.coefficients = nn.Linear(width, width)
        self.basis = nn.Linear(width, sizes.window)

    def forward(self, z: Deferred) -> Tensor:
        return z.then(self.coefficients).then(self.basis).value()


class NoShortcut(nn.Module):
    """§4.3: the backcast comes from Z alone."""

    def __init__(self, sizes: Any) -> None:
        super().__init__()

    def forward(self, backcast: Tensor, x: Tensor) -> Tensor:
        return backcast


def residual(x: Tensor, backcast: Tensor) -> Tensor:
    """§4.3, fig. 1: the second block reads what the first could not reconstruct."""
    return x - backcast


class Block(nn.Module):
    def __init__(self, sizes: Any, parts: Any, *, backcasts: bool) -> None:
        super().__init__()
        self.parts = parts
        width = sizes.channels * sizes.window
        self.cell = parts.cell(sizes, parts)
        self.kernel = parts.kernel(sizes)
        self.coefficients = nn.Linear(width, width)
        self.basis = nn.Linear(width, sizes.window)
        self.backcast = parts.backcast(sizes) if backcasts else None
        self.shortcut = parts.shortcut(sizes) if backcasts else None

    def forward(self, x: Tensor, modes: Modes) -> tuple[Tensor, Tensor | None]:
        """The block's forecast and backcast, each [B, N, T], from its input x and x in the graph basis."""
        summed = self.parts.filter_order(self.cell, modes)
        z = Deferred(lambda weight: modes.leave(summed(self.kernel(weight))))  # eq. 4
        note("gconv", lambda: z.read(torch.eye(self.coefficients.in_features).to(x)))
        forecast = self.parts.on_coefficients(z.then(self.coefficients)).then(self.basis).value()
        note("forecast", forecast)
        if self.backcast is None or self.shortcut is None:
            return forecast, None
        backcast = self.parts.on_backcast(self.shortcut(self.backcast(z), x))
        note("backcast", backcast)
        return forecast, backcast
