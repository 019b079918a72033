"""The Spe-Seq cell (§4.3, eq. 5): DFT, a gated layer on each part, inverse DFT."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from faithful.products import linear
from faithful.stages import note, only_the_forecast
from faithful.stemgnn.dft import Part, forward_dft


class Convolution(nn.Module):
    """θ of eq. 5: a 1-D convolution along the bins. Reading: no bias, zero padding, 1 to m channels."""

    def __init__(self, sizes: Any, channels_in: int) -> None:
        super().__init__()
        self.window = sizes.window
        self.kernel = nn.Parameter(torch.empty(sizes.channels, channels_in, sizes.kernel_size))

    def reset_parameters(self) -> None:
        bound = self.kernel[0].numel() ** -0.5
        nn.init.uniform_(self.kernel, -bound, bound)

    def forward(self, part: Part, leading: int | None, beside: Sequence[Convolution] = ()) -> Tensor:
        """[B, M, K, channels_in·T] -> [maps, B, M, K, C], or the `leading` ones of C. This map comes first."""
        values, (_, channels_in, size) = part.value(), self.kernel.shape
        rows = F.pad(values.reshape(-1, channels_in, self.window), ((size - 1) // 2, size // 2))
        taps = rows.unfold(-1, self.window, 1).flatten(1, 2)  # [rows, channels_in·size, T]
        kernels = torch.cat([each.kernel.flatten(1) for each in (self, *beside)])
        results = linear(taps.mT, kernels).mT.reshape(*values.shape[:-1], 1 + len(beside), -1)
        return results.movedim(-2, 0)[..., :leading]


class TiedGate(nn.Module):
    """Eq. 5 as written: θ(v) ⊙ σ(θ(v)), with the same θ twice."""

    def __init__(self, make_map: Callable[[], nn.Module]) -> None:
        super().__init__()
        self.value = make_map()

    def forward(self, part: Part, leading: int | None) -> Tensor:
        return F.silu(self.value(part, leading).squeeze(0))


class GatedLayers(nn.ModuleList):
    def forward(self, part: Part, leading: int | None = None) -> Tensor:
        *earlier, last = self
        for layer in earlier:
            part = Part(layer(part, None))
        return last(part, leading)


def gated_layers(sizes: Any, parts: Any) -> GatedLayers:
    inputs = [1] + [sizes.channels] * (parts.gated_depth - 1)
    return GatedLayers(parts.gate(lambda c=c: parts.cell_map(sizes, c)) for c in inputs)


class SpeSeqCell(nn.Module):
    def __init__(self, sizes: Any, parts: Any) -> None:
        super().__init__()
        self.parts, self.length = parts, parts.inverse_length(sizes)
        is_one_run = self.length == sizes.channels * sizes.window
        self.bins_read = parts.inverse.bins_read(self.length) if is_one_run else None
        self.real = gated_layers(sizes, parts)
        self.imaginary = gated_layers(sizes, parts)

    def forward(self, slots: Tensor) -> Tensor:  # [B, M, K, T] -> [B, M, K, C]
        note("gft", lambda: slots.transpose(1, 2))
        spectrum = forward_dft(slots)
        note("dft", lambda: torch.stack([part.value() for part in spectrum], -1).transpose(1, 2))
        leading = self.bins_read if only_the_forecast() else None
        real, imaginary = self.real(spectrum[0], leading), self.imaginary(spectrum[1], leading)
        note("glu", lambda: torch.stack([real, imaginary], -1).transpose(1, 2))
        signal = self.parts.inverse.apply(real, imaginary, self.length, self.parts)
        note("idft", lambda: signal.transpose(1, 2))
        return signal
