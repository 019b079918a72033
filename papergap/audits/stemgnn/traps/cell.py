"""Mistakes in the Spe-Seq cell."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from faithful.stages import note
from faithful.stemgnn.cell import SpeSeqCell
from faithful.stemgnn.dft import FullInverse, Part, forward_dft
from official_port.stemgnn.cell import UntiedGate
from papergap.gate.trap import Trap

_OTHER_CELLS = ("without-dft", "without-cell")  # the ablations that `_OpenCell` would undo


class _OpenCell(SpeSeqCell):
    """The cell with a choice at each step where ports go wrong, so that several traps can share it."""

    axis = 3  # of both transforms, in [B, M, K, T]
    scale_power = 0.0  # the DFT is divided by its length to this power, and the inverse is multiplied likewise
    bin_major = False
    crossed = False

    def __init__(self, sizes: Any, parts: Any) -> None:
        super().__init__(sizes, parts)
        self.slots = sizes.order + 1

    def forward(self, slots: Tensor) -> Tensor:  # [B, M, K or 1, T] -> [B, M, K, C]
        note("gft", slots.transpose(1, 2))
        slots = slots.expand(-1, -1, self.slots, -1).transpose(self.axis, 3)
        divisor = slots.shape[3] ** self.scale_power
        spectrum = [part.value().transpose(self.axis, 3) / divisor for part in forward_dft(slots)]
        note("dft", lambda: torch.stack(spectrum, -1).transpose(1, 2))
        if self.bin_major:
            spectrum = [part.mT.reshape(part.shape) for part in spectrum]
        layers = (self.imaginary, self.real) if self.crossed else (self.real, self.imaginary)
        gated = [layer(Part(part)) for layer, part in zip(layers, spectrum, strict=True)]
        note("glu", lambda: torch.stack(gated, -1).transpose(1, 2))
        length = self.length if self.axis == 3 else self.slots
        signal = self.parts.inverse.apply(*(part.transpose(self.axis, 3) for part in gated), length, self.parts)
        signal = signal.transpose(self.axis, 3) * length**self.scale_power
        note("idft", signal.transpose(1, 2))
        return signal


def _cell_with(**choices: Any) -> Callable[[type], type]:
    return lambda cell: type("MistakenCell", (cell if issubclass(cell, _OpenCell) else _OpenCell,), choices)


class _ExchangedGate(UntiedGate):
    def forward(self, part: Part, leading: int | None) -> Tensor:
        value, gate = self.value(part, leading, beside=[self.gate])
        return gate * value.sigmoid()


TRAPS = [
    Trap(
        id="dft-over-order-axis",
        mistake="Your Fourier transform and its inverse run over the order axis, the four polynomial terms.",
        correct="Both run over the last axis, time. The 1 in `torch.rfft(x, 1)` counted dimensions and named no axis.",
        code_where=["models/base_model.py:49", "models/base_model.py:58"],
        stage="dft",
        slots={"cell": _cell_with(axis=2)},
        excludes=("idft-length-mismatch", *_OTHER_CELLS),
    ),
    Trap(
        id="orthonormal-dft",
        mistake="Your Fourier transform and its inverse each have the factor 1/√length.",
        correct="The transform has no factor, and the inverse has 1/length.",
        code_where=["models/base_model.py:49", "models/base_model.py:58"],
        stage="dft",
        slots={"cell": _cell_with(scale_power=0.5)},
        excludes=_OTHER_CELLS,
    ),
    Trap(
        id="bin-major-flatten",
        mistake="You flatten the spectrum bin by bin: term k of bin f stands at 4f + k.",
        correct="It is flattened term by term: bin f of term k stands at k·T + f.",
        code_where=["models/base_model.py:50-51"],
        stage="glu",
        slots={"cell": _cell_with(bin_major=True)},
        excludes=("linear-instead-of-conv", *_OTHER_CELLS),
    ),
    Trap(
        id="real-imag-exchanged",
        mistake="Your real part goes through `GLUs` 1, 3 and 5, and your imaginary part through 0, 2 and 4.",
        correct="The real part goes through the even layers, and the imaginary part through the odd ones.",
        code_where=["models/base_model.py:52-54"],
        stage="glu",
        slots={"cell": _cell_with(crossed=True)},
        excludes=_OTHER_CELLS,
    ),
    Trap(
        id="value-gate-exchanged",
        mistake="Your gated layers apply the sigmoid to `linear_left`.",
        correct="`linear_left` gives the value, and the sigmoid of `linear_right` gates it.",
        code_where=["models/base_model.py:13"],
        stage="glu",
        slots={"gate": lambda _: _ExchangedGate},
        excludes=("untied-glu-gate",),
    ),
    Trap(
        id="ifft-real-part",
        mistake="You take the real part of a complex inverse transform, which reads every bin.",
        correct="The inverse reads the first ⌊n/2⌋ + 1 of its n bins, as `torch.fft.irfft(z, n=n)` does.",
        code_where=["models/base_model.py:58"],
        stage="idft",
        slots={"inverse": lambda _: FullInverse},
        excludes=("idft-drops-upper-bins",),
        same_as="idft-drops-upper-bins",
    ),
]
