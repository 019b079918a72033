"""The cell's DFT and its inverse. They are short and many, so a matrix product beats an FFT."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from faithful.products import linear

BinWeights = Callable[[int], Tensor]


def all_bins(length: int) -> Tensor:
    """§4.3. Reading: the real part of the inverse over every bin, with the factor 1/length."""
    return torch.full((length,), 1 / length, dtype=torch.float64)


@functools.lru_cache(maxsize=16)
@torch.inference_mode(False)  # a cached tensor may later take part in a backward pass
def waves(length: int, weights: BinWeights | None, dtype: torch.dtype, device: torch.device) -> Tensor:
    """[2, bins, steps]: the real and the imaginary part of exp(−2πi·f·t/length), times bin f's weight."""
    index = torch.arange(length, dtype=torch.float64)
    angles = (index[:, None] * index % length) * (2 * math.pi / length)
    table = torch.stack([angles.cos(), -angles.sin()])
    table[table.abs() < 1e-12] = 0  # sin(π) must be exactly zero, or weights that read it get a noise gradient
    return (table if weights is None else table * weights(length)[:, None]).to(device, dtype)


class Part(NamedTuple):
    """What a gated layer reads. Half the DFT of a real signal repeats the other half, and is not stored."""

    stored: Tensor  # [..., bins]
    mirror: Tensor | None = None  # [stored bins, all bins]

    def value(self) -> Tensor:
        return self.stored if self.mirror is None else self.stored @ self.mirror


@functools.lru_cache(maxsize=16)
@torch.inference_mode(False)  # as for `waves`
def _mirrors(length: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """[2, ⌊length/2⌋ + 1, length]: bin f is bin length − f, and in the imaginary part its negative."""
    bins = torch.arange(length)
    same = F.one_hot(torch.minimum(bins, length - bins)).T
    return torch.stack([same, torch.where(2 * bins > length, -same, same)]).to(device, dtype)


def forward_dft(signal: Tensor) -> list[Part]:
    """The real and the imaginary part of the T bins, along the last axis, with no factor."""
    length = signal.shape[-1]
    tables, mirrors = waves(length, None, signal.dtype, signal.device), _mirrors(length, signal.dtype, signal.device)
    return [Part(linear(signal, table[: len(mirror)]), mirror) for table, mirror in zip(tables, mirrors, strict=True)]


def channel_length(sizes: Any) -> int:
    """§4.3: the inverse returns each channel to its T steps."""
    return sizes.window


def inverse_dft(real: Tensor, imaginary: Tensor, length: int, weights: BinWeights) -> Tensor:
    """Invert each run of `length` values along the last axis. A single run may lack bins whose weight is zero."""
    bins = min(length, real.shape[-1])
    cosines, sines = waves(length, weights, real.dtype, real.device)[:, :bins]
    signal = linear(real.reshape(-1, bins), cosines.T) + linear(imaginary.reshape(-1, bins), sines.T)
    return signal.view(*real.shape[:-1], -1)


class FullInverse:
    """§4.3: the inverse DFT of the whole gated spectrum."""

    @staticmethod
    def bins_read(length: int) -> int:
        return length

    @staticmethod
    def apply(real: Tensor, imaginary: Tensor, length: int, parts: Any) -> Tensor:
        return inverse_dft(real, imaginary, length, all_bins)
