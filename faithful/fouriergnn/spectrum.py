"""A complex spectrum kept as two factors, and the transforms into and out of it.

A complex tensor [..., d] is held as two planes [..., 2, d], the real part and then the imaginary part.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor


def as_planes(z: Tensor) -> Tensor:  # complex [..., d] -> [..., 2, d]
    return torch.stack([z.real, z.imag], -2)


def as_complex(planes: Tensor) -> Tensor:
    return torch.complex(*planes.unbind(-2))


def as_real_map(factor: Tensor) -> Tensor:
    """Where a complex factor [..., 2, d] sends 1 and i: [2, ..., 2, d]."""
    real, imaginary = factor.unbind(-2)
    return torch.stack([factor, torch.stack([-imaginary, real], -2)])


def times(first: Tensor, second: Tensor) -> Tensor:  # the complex product of planes [2, d or 1] and [2, d]
    return (first[:, None] * as_real_map(second)).sum(0)


class Spectrum(NamedTuple):
    """The complex product `bins` ⊙ `features`.

    The embedding is one row times a scalar per node, so its spectrum is [B, m, 1] ⊙ [d]. While it has
    that form, an operator needs to act on the small factor alone.
    """

    bins: Tensor  # planes [B, m, 2, 1 or d]
    features: Tensor  # planes [2, d or 1]

    @classmethod
    def of(cls, planes: Tensor) -> Spectrum:
        return cls(planes, planes.new_tensor([[1], [0]]))

    def value(self) -> Tensor:
        return self.plus(torch.zeros_like(self.features))

    def plus(self, other: Tensor) -> Tensor:  # planes [2, d] or [B, m, 2, d] -> planes [B, m, 2, d]
        images = as_real_map(self.features)
        if self.bins.shape[-1] > 1 or torch.compiler.is_compiling():  # the compiler cannot fuse a matrix product
            return _ScaleAndShift.apply(self.bins, images, other)
        product = torch.addmm(other.reshape(-1, self.features.numel()), self.bins.reshape(-1, 2), images.flatten(1))
        return product.view(*self.bins.shape[:-1], -1)


class _ScaleAndShift(torch.autograd.Function):
    """Re z · images[0] + Im z · images[1] + shift. Autograd's own gradient makes twice as many passes."""

    @staticmethod
    def forward(ctx: Any, z: Tensor, images: Tensor, shift: Tensor) -> Tensor:
        ctx.save_for_backward(z, images)
        return torch.addcmul(shift, z[:, :, :1], images[0]).addcmul_(z[:, :, 1:], images[1])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        z, images = ctx.saved_tensors
        images_grad = torch.stack([(grad * plane).sum((0, 1)) for plane in z.split(1, 2)])
        return (grad[:, :, :1] * images[:, 0]).addcmul_(grad[:, :, 1:], images[:, 1]), images_grad, grad


class FullSpectrum:
    """§4.3: a DFT over all n nodes. Reading: scale 1/√n both ways, and the real part of the inverse."""

    over_all_nodes = True

    @staticmethod
    def forward(nodes: Tensor) -> Tensor:  # [B, N, T] -> [B, n]
        return torch.fft.fft(nodes.flatten(1), norm="ortho")

    @staticmethod
    def inverse(spectrum: Tensor, series: int, window: int) -> Tensor:  # [B, n, d] -> [B, N, T, d]
        return torch.fft.ifft(spectrum, dim=1, norm="ortho").real.unflatten(1, (series, window))
