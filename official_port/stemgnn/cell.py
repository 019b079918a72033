"""Where the released Spe-Seq cell departs from the paper."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from faithful.products import linear
from faithful.stemgnn.dft import Part, all_bins, inverse_dft, waves


class DenseMap(nn.Linear):
    """[linear-instead-of-conv] One dense layer across all slots, channels and bins of a node."""

    def __init__(self, sizes: Any, channels_in: int) -> None:
        self.slots = sizes.order + 1
        super().__init__(self.slots * channels_in * sizes.window, self.slots * sizes.channels * sizes.window)

    def forward(self, part: Part, leading: int | None, beside: Sequence[DenseMap] = ()) -> Tensor:  # type: ignore[override]
        """As `Convolution`, in one product. A part with one slot stands for K equal ones."""
        maps = (self, *beside)
        weight = torch.cat([each.weight.view(self.slots, -1, self.in_features)[:, :leading] for each in maps])
        bias = torch.cat([each.bias.view(self.slots, -1)[:, :leading] for each in maps])
        if part.mirror is not None:
            weight = weight.view(-1, part.mirror.shape[1]) @ part.mirror.T
        rows = part.stored.expand(-1, -1, self.slots, -1).flatten(2)
        results = linear(rows, weight.view(bias.numel(), -1), bias.flatten())
        return results.unflatten(-1, (len(maps), self.slots, -1)).movedim(2, 0)


class UntiedGate(nn.Module):
    """[untied-glu-gate] Value and gate have weights of their own."""

    def __init__(self, make_map: Callable[[], nn.Module]) -> None:
        super().__init__()
        self.value, self.gate = make_map(), make_map()

    def forward(self, part: Part, leading: int | None) -> Tensor:
        both = self.value(part, leading, beside=[self.gate])
        return _Gated.apply(both) if both.requires_grad else F.glu(both, 0)[0]


class _Gated(torch.autograd.Function):
    """[value, gate] -> value ⊙ σ(gate). The gradient reads the product, which the next layer keeps anyway."""

    @staticmethod
    def forward(ctx: Any, both: Tensor) -> Tensor:
        share = both[1].sigmoid()
        product = both[0] * share
        ctx.layout = both.shape, both.stride()  # in which the map takes its gradient without a copy
        ctx.save_for_backward(share, product)
        return product

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        share, product = ctx.saved_tensors
        both = grad.new_empty_strided(*ctx.layout)
        torch.sub(grad, torch.mul(grad, share, out=both[0]), out=both[1]).mul_(product)
        return both


def all_channels_length(sizes: Any) -> int:
    """[idft-length-mismatch] The forward DFT ran over T; the inverse runs over m·T."""
    return sizes.channels * sizes.window


def lower_bins(length: int) -> Tensor:
    """The weights of an inverse real DFT: inner bins count twice, and the upper half not at all."""
    bins = torch.arange(length, dtype=torch.float64)
    return ((2 * bins <= length).double() + ((bins > 0) & (2 * bins < length))) / length


class HalfInverse:
    """[idft-drops-upper-bins] The upper bins are ignored, though the gated spectrum is not symmetric."""

    @staticmethod
    def bins_read(length: int) -> int:
        return length // 2 + 1

    @staticmethod
    def apply(real: Tensor, imaginary: Tensor, length: int, parts: Any) -> Tensor:
        return parts.half_inverse_gradient(real, imaginary, length)


def exact_gradient(real: Tensor, imaginary: Tensor, length: int) -> Tensor:
    """The half inverse, differentiated as it is computed."""
    return inverse_dft(real, imaginary, length, lower_bins)


def released_gradient(real: Tensor, imaginary: Tensor, length: int) -> Tensor:
    """[irfft-gradient] The half inverse, differentiated as if it were the full one, as torch 1.7.1 did."""
    return _FullInverseBackward.apply(real, imaginary, length)


class _FullInverseBackward(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, real: Tensor, imaginary: Tensor, length: int) -> Tensor:
        ctx.length = length
        bins = HalfInverse.bins_read(length) if real.shape[-1] == length else None
        return exact_gradient(real[..., :bins], imaginary[..., :bins], length)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        rows = grad.reshape(-1, ctx.length)
        cosines, sines = waves(ctx.length, all_bins, grad.dtype, grad.device)
        return linear(rows, cosines).view(grad.shape), linear(rows, sines).view(grad.shape), None
