"""The skeleton, its sizes and its slots."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from faithful.design import Design, Forecaster, unchanged
from faithful.fouriergnn import parts
from faithful.fouriergnn.parts import INITIAL_DEVIATION, Normal, split_relu
from faithful.fouriergnn.readout import readout
from faithful.fouriergnn.spectrum import FullSpectrum, Spectrum, as_complex, as_planes
from faithful.products import Linear, pieces
from faithful.stages import is_recording, note

MOST_PADDING = 0.05  # beyond this, empty places cost the layers more than arranging their result does


@dataclass(frozen=True)
class Sizes:
    series: int = 1
    window: int = 12
    horizon: int = 12
    width: int = 128  # d
    orders: int = 3  # K, app. F.4
    # App. F.4 tunes the next two per data set. The defaults are the published values that the code lacks.
    reduced_steps: int | None = None  # l; ECG is not reduced
    head_width: int = 256  # as for COVID-19
    hidden: int = 256


@dataclass(frozen=True)
class Parts:
    """Every part but `operator` treats all bins alike. An operator that does too says so by `shared_by_all_bins`."""

    transform: Any = FullSpectrum
    operator: Callable[[Any], nn.Module] = parts.FullOperator
    passed_on: Callable[[Spectrum, Tensor], Spectrum] = parts.running_product
    term: Callable[[Tensor, Any], Tensor] = parts.whole_term
    order_zero: Callable[[Any], nn.Module] = parts.ActivatedOrderZero


class FourierGNN(Forecaster):
    compiled = False

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        sizes, d = design.sizes, design.sizes.width
        self.embedding = Normal(1, d)
        self.operators = nn.ModuleList(design.parts.operator(sizes) for _ in range(sizes.orders))
        self.biases = nn.ModuleList(Normal(2, d, deviation=INITIAL_DEVIATION) for _ in range(sizes.orders))
        self.order_zero = design.parts.order_zero(sizes)
        self.reduction = Normal(sizes.window, sizes.reduced_steps) if sizes.reduced_steps else None
        self.hidden1 = Linear(d * (sizes.reduced_steps or sizes.window), sizes.head_width)
        self.hidden2 = Linear(sizes.head_width, sizes.hidden)
        self.output = Linear(sizes.hidden, sizes.horizon)

    def compile(self) -> None:
        """Fuse the layers with `torch.compile` from the next pass on. The rest is products and transforms."""
        self.compiled = True

    def forward(self, x: Tensor) -> Tensor:
        self.check(x, any_series=True)
        _, window, series = x.shape
        transform = self.design.parts.transform
        nodes = x.mT  # §4.1: each value is a node; reading: series by series
        note("embedding", lambda: nodes.flatten(1)[..., None] * self.embedding.weight)
        bins = as_planes(transform.forward(nodes)[..., None])  # [B, m, 2, 1]
        row = F.pad(self.embedding.weight, (0, 0, 0, 1))  # §4.3: X = x·e, so DFT(X) = DFT(x)·e
        reduction = None if self.reduction is None else self.reduction.weight  # §4.3, app. F.4
        read = readout(transform, series, window, reduction, self.head_matrix())

        any_order = all(getattr(operator, "shared_by_all_bins", False) for operator in self.operators)
        is_early = any_order and read.padding <= MOST_PADDING  # arrange the bins while each is still one number
        bins, restore = (read.arrange(bins), read.restore) if is_early else (bins, unchanged)
        arrange = unchanged if is_early else read.arrange
        rows = [
            read.piece(arrange(self.layers(Spectrum(piece, row), restore, series)))
            for piece in pieces(bins, bins.shape[1] * row.shape[1])
        ]
        hidden1 = F.leaky_relu_(read.finish(torch.cat(rows)) + self.hidden1.bias)
        note("hidden1", hidden1)
        hidden2 = F.leaky_relu(self.hidden2(hidden1), inplace=not torch.is_grad_enabled())
        note("hidden2", hidden2)
        return self.output(hidden2).mT

    def layers(self, z: Spectrum, restore: Callable[[Tensor], Tensor], series: int) -> Tensor:
        """`sum_over_orders`, with its stages. `restore` puts the bins of z back in the order of their frequencies."""
        if not is_recording():
            return _compiled_layers()(self, z) if self.compiled else self.sum_over_orders(z)
        note("spectrum", lambda: restore(z.value()).mT)
        mixed = self.sum_over_orders(z, lambda name, planes: note(name, lambda: restore(planes).mT))
        self.note_nodes(restore(mixed), series)
        return mixed

    def sum_over_orders(self, z: Spectrum, note: Callable[[str, Tensor], object] = unchanged) -> Tensor:
        """Eq. 6, 8: Y = Σ_k σ(Z·S_0⋯S_k + b_k), as planes [B, m, 2, d]."""
        slots, sizes = self.design.parts, self.design.sizes
        carried, total = z, None
        for k, (operator, bias) in enumerate(zip(self.operators, self.biases, strict=True), start=1):
            product = operator(carried)
            activated = split_relu(product.plus(bias.weight))
            note(f"layer{k}", activated)
            term = slots.term(activated, sizes)
            is_kept = k == 2 and torch.is_grad_enabled()  # the gradient may read the first term, but no later sum
            total = term if total is None else total + term if is_kept else total.add_(term)
            carried = slots.passed_on(product, activated)
        mixed = self.order_zero(z, total)
        note("mixed", mixed)
        return mixed

    def flattened(self, steps: Tensor) -> Tensor:
        """The head's input [..., d·l] from a series' steps [..., l, d]. Reading: feature by feature."""
        return steps.mT.flatten(-2)

    def head_matrix(self) -> Tensor:
        """The first head layer as it acts on steps that are not transposed, [head width, l·d]."""
        return self.hidden1.weight.unflatten(1, (self.design.sizes.width, -1)).mT.flatten(1)

    def note_nodes(self, mixed: Tensor, series: int) -> None:
        def nodes() -> Tensor:  # [B, N, T, d]
            return self.design.parts.transform.inverse(as_complex(mixed), series, self.design.sizes.window)

        reduction = self.reduction
        note("nodes", lambda: nodes().flatten(1, 2))
        note("head_input", lambda: self.flattened(nodes() if reduction is None else reduction.weight.T @ nodes()))


@functools.cache
def _compiled_layers() -> Callable[[FourierGNN, Spectrum], Tensor]:
    """Once they are fused, computing the layers again for the gradient costs less than keeping their results."""
    return torch.compile(lambda model, z: checkpoint(model.sum_over_orders, z, use_reentrant=False))
