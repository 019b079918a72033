"""A complex spectrum kept as two factors, and the transforms into and out of it.

A complex tensor [..., d] is held as two planes [..., 2, d], the real part and then the imaginary part.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F


def as_planes(z: Tensor) -> Tensor:  # complex [..., d] -> [..., 2, d]
    return torch.stack([z.real, z.imag], -2)


def as_complex(planes: Tensor) -> Tensor:
    return torch.complex(*planes.unbind(-2))


def times_i(planes: Tensor) -> Tensor:
    real, imaginary = planes.unbind(-2)
    return torch.stack([-imaginary, real], -2)


def as_real_map(factor: Tensor) -> Tensor:
    """Where a complex factor [..., 2, d] sends 1 and i: [2, ..., 2, d]."""
    return torch.stack([factor, times_i(factor)])


class Spectrum(NamedTuple):
    """The complex product `bins` ⊙ `features`.

    The embedding is one row times a scalar per node, so its spectrum is [B, m, 1] ⊙ [d]. While it has
    that form, an operator needs to act on the small factor alone.
    """

    bins: Tensor  # planes [B, m, 2, 1 or d]
    features: Tensor | None = None  # planes [2, d]; None stands for 1

    def times(self, factor: Tensor) -> Spectrum:  # planes [2, d]
        if self.features is not None:
            factor = (self.features[:, None] * as_real_map(factor)).sum(0)
        return Spectrum(self.bins, factor)

    def value(self) -> Tensor:
        return self.bins if self.features is None else self.plus(torch.zeros_like(self.features))

    def plus(self, other: Tensor) -> Tensor:
        """Planes [B, m, 2, d]. `other` is a bias [2, d], or such planes that nothing else reads."""
        if self.features is None:
            return self.bins + other
        if self.bins.shape[-1] > 1 or torch.compiler.is_compiling():  # the compiler cannot fuse a matrix product
            return _ScaleAndShift.apply(self.bins, self.features, other)
        # One product a window, as threads do not share the gradient of a single narrow one.
        scalars, images = self.bins[..., 0], as_real_map(self.features).flatten(1)
        if other.ndim == 2:  # as a third image, the bias takes no pass of its own
            scalars, images = F.pad(scalars, (0, 1), value=1.0), torch.cat([images, other.view(1, -1)])
            total = torch.bmm(scalars, images.expand(len(scalars), -1, -1))
        else:
            add = Tensor.baddbmm if torch.is_grad_enabled() else Tensor.baddbmm_
            total = add(other.flatten(-2), scalars, images.expand(len(scalars), -1, -1))
        return total.unflatten(-1, (2, -1))


class _ScaleAndShift(torch.autograd.Function):
    """z · factor + shift, on planes. Autograd's own gradient makes twice as many passes."""

    @staticmethod
    def forward(ctx: Any, z: Tensor, factor: Tensor, shift: Tensor) -> Tensor:
        ctx.save_for_backward(z, factor)
        ctx.is_bias = shift.ndim == 2
        return torch.addcmul(shift, z[:, :, :1], factor).addcmul_(z[:, :, 1:], times_i(factor))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        z, factor = ctx.saved_tensors
        (grad_real, grad_imaginary), (real, imaginary) = grad.unbind(2), z.unbind(2)
        by_conjugate = [  # the planes of grad · z̄
            _total((grad_real * real).addcmul_(grad_imaginary, imaginary)),
            _total((grad_imaginary * real).addcmul_(grad_real, imaginary, value=-1)),
        ]
        turned = factor.flip(0)  # i times the conjugate, by which the gradient is multiplied
        z_grad = (grad[:, :, :1] * -times_i(turned)).addcmul_(grad[:, :, 1:], turned)
        return z_grad, torch.stack(by_conjugate), _total(grad) if ctx.is_bias else grad


def _total(planes: Tensor) -> Tensor:  # [B, m, ...] -> [...]
    """Window by window, so that each thread reads what it wrote."""
    return planes.sum(1).sum(0)


class FullSpectrum:
    """§4.3: a DFT over all n nodes. Reading: scale 1/√n both ways, and the real part of the inverse."""

    over_all_nodes = True

    @staticmethod
    def forward(nodes: Tensor) -> Tensor:  # [B, N, T] -> [B, n]
        return torch.fft.fft(nodes.flatten(1), norm="ortho")

    @staticmethod
    def inverse(spectrum: Tensor, series: int, window: int) -> Tensor:  # [B, n, d] -> [B, N, T, d]
        return torch.fft.ifft(spectrum, dim=1, norm="ortho").real.unflatten(1, (series, window))
