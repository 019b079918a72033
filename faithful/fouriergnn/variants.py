"""Variants that the paper studies and the release cannot run."""

from typing import Any

import torch
from torch import Tensor

from faithful.fouriergnn.parts import INITIAL_DEVIATION, Normal
from faithful.fouriergnn.spectrum import Spectrum, as_complex, as_planes


class PerFrequencyOperator(Normal):
    """App. C.2: a matrix S_k of its own for each of the n frequencies. A half spectrum reads the first m."""

    def __init__(self, sizes: Any) -> None:
        super().__init__(2, sizes.series * sizes.window, sizes.width, sizes.width, deviation=INITIAL_DEVIATION)

    def forward(self, z: Spectrum) -> Spectrum:
        value = as_complex(z.value())  # [B, m, d]
        operators = torch.complex(*self.weight[:, : value.shape[1]])
        return Spectrum(as_planes(torch.einsum("bmi,mio->bmo", value, operators)))


class PlaneSpectrum:
    """App. C.4: a 2-D DFT over series and time. Reading: all N·T bins, scaled as the 1-D transform is."""

    @staticmethod
    def forward(nodes: Tensor) -> Tensor:  # [B, N, T] -> [B, n]
        return torch.fft.fft2(nodes, norm="ortho").flatten(1)

    @staticmethod
    def inverse(spectrum: Tensor, series: int, window: int) -> Tensor:  # [B, n, d] -> [B, N, T, d]
        return torch.fft.ifft2(spectrum.unflatten(1, (series, window)), dim=(1, 2), norm="ortho").real
