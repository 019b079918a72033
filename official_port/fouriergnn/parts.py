"""Where the released model departs from the paper."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from faithful.fouriergnn.parts import INITIAL_DEVIATION
from faithful.fouriergnn.spectrum import Spectrum


class HalfSpectrum:
    """[half-spectrum] Only the m = ⌊n/2⌋ + 1 first bins are processed; the rest are their conjugates."""

    over_all_nodes = True

    @staticmethod
    def forward(nodes: Tensor) -> Tensor:  # [B, N, T] -> [B, m]
        return torch.fft.rfft(nodes.flatten(1), norm="ortho")

    @staticmethod
    def inverse(spectrum: Tensor, series: int, window: int) -> Tensor:  # [B, m, d] -> [B, N, T, d]
        return torch.fft.irfft(spectrum, series * window, dim=1, norm="ortho").unflatten(1, (series, window))


class DiagonalOperator(nn.Module):
    """[diagonal-weights] A d × d matrix is stored, and its diagonal alone is read."""

    shared_by_all_bins = True
    off_diagonal: Tensor  # [dead-parameters] kept for checkpoints, and for the swap that wakes it

    def __init__(self, sizes: Any) -> None:
        super().__init__()
        self.diagonal = nn.Parameter(torch.empty(2, sizes.width))
        self.register_buffer("off_diagonal", torch.empty(2, sizes.width, sizes.width))

    def reset_parameters(self) -> None:
        whole = nn.init.normal_(self.off_diagonal, std=INITIAL_DEVIATION)
        self.diagonal.data, self.off_diagonal = take_diagonal(whole)

    def forward(self, z: Spectrum) -> Spectrum:
        return z.times(self.diagonal)


def take_diagonal(whole: Tensor) -> tuple[Tensor, Tensor]:  # [2, d, d] -> [2, d], [2, d, d]
    diagonal = whole.diagonal(dim1=1, dim2=2).clone()
    return diagonal, put_diagonal(torch.zeros_like(diagonal), whole)


def put_diagonal(diagonal: Tensor, off_diagonal: Tensor) -> Tensor:
    return off_diagonal.diagonal_scatter(diagonal, dim1=1, dim2=2)


def nested_activation(product: Spectrum, activated: Tensor) -> Spectrum:
    """[nested-activation] The next layer reads σ(Q_k + b_k), not the product Q_k."""
    return Spectrum(activated)


def shrunk_term(activated: Tensor, sizes: Any) -> Tensor:
    """[softshrink] The copy that enters the sum is shrunk by λ, in both parts."""
    return F.softshrink(activated, sizes.threshold)


class PlainResidual(nn.Module):
    """[order-zero-term] Z is added as it is, with no bias and no activation."""

    def __init__(self, sizes: Any) -> None:
        super().__init__()

    def forward(self, z: Spectrum, higher_orders: Tensor) -> Tensor:
        return z.plus(higher_orders)
