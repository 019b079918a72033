"""From the spectrum to the head: the inverse transform, the time reduction and the head's first matrix.

All three are linear. The reduction weights T neighbouring nodes and keeps every T-th result, which in the
spectrum is a filter, and then a sum of the bins that are equal modulo N. The head's matrix acts on other axes
than what is left of the inverse, so it goes first, and the node outputs [B, N, T, d] are never formed.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from faithful.design import unchanged
from faithful.fouriergnn.spectrum import as_complex, as_planes, as_real_map
from faithful.products import linear

MOST_FILTERS = 32  # beyond this many steps, filtering for each costs more than the inverse transform


class Readout(NamedTuple):
    piece: Callable[[Tensor], Tensor]  # arranged planes of some windows -> their rows
    finish: Callable[[Tensor], Tensor] = unchanged  # the rows of all windows -> [B, N, head width]
    arrange: Callable[[Tensor], Tensor] = unchanged  # planes [B, m, 2, ·] -> their bins in the order that `piece` reads
    restore: Callable[[Tensor], Tensor] = unchanged  # the way back
    padding: float = 0.0  # the places that no bin fills, over the bins


def readout(transform: Any, series: int, window: int, reduction: Tensor | None, head: Tensor) -> Readout:
    """`reduction` is [T, l], and `head` [head width, l·d]. The fold needs one DFT over all nodes in their order."""
    if not getattr(transform, "over_all_nodes", False) or (reduction is None and window > MOST_FILTERS):

        def through_nodes(planes: Tensor) -> Tensor:
            nodes = transform.inverse(as_complex(planes), series, window)
            return linear((nodes if reduction is None else reduction.T @ nodes).flatten(2), head)

        return Readout(through_nodes)

    steps = torch.eye(window).to(head) if reduction is None else reduction.T
    responses = transform.forward(F.pad(steps[:, None], (0, 0, 0, series - 1)))  # [l, m]
    bins, places, weights = _aliases(responses.shape[1], series, window, head.dtype, head.device)
    maps = as_real_map(as_planes(responses.T))[:, bins].permute(
        1, 0, 4, 2, 3
    )  # transposed, so they multiply by the conjugate
    filters = (maps * weights[:, :, None, :, None]).flatten(3).flatten(1, 2)  # [R, 2·l, K·2]

    def folded(planes: Tensor) -> Tensor:
        aliases = planes.reshape(len(planes), len(bins), -1, planes.shape[-1])
        return linear((filters @ aliases).view(len(planes), len(bins), 2, -1), head)

    return Readout(
        folded,
        finish=lambda planes: torch.fft.irfft(as_complex(planes), series, dim=1, norm="forward"),
        arrange=lambda planes: _Reordered.apply(planes, bins.flatten(), places),
        restore=lambda planes: _select_bins(planes, places),
        padding=bins.numel() / len(places) - 1,
    )


class _Reordered(torch.autograd.Function):
    """The bins in another order. Places that no bin fills have no gradient, so the way back is a reordering too."""

    @staticmethod
    def forward(ctx: Any, planes: Tensor, bins: Tensor, places: Tensor) -> Tensor:
        ctx.places = places
        return _select_bins(planes, bins)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return _select_bins(grad, ctx.places), None, None


def _select_bins(planes: Tensor, bins: Tensor) -> Tensor:
    """`planes[:, bins]`, taken as rows: along any later axis, torch selects on one thread."""
    rows = torch.arange(len(planes), device=bins.device)[:, None] * planes.shape[1] + bins
    return planes.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, rows.shape)


@functools.lru_cache(maxsize=16)
@torch.inference_mode(False)  # a cached tensor may later take part in a backward pass
def _aliases(count: int, series: int, window: int, dtype: torch.dtype, device: torch.device) -> tuple[Tensor, ...]:
    """For each r ≤ N/2, the bins [R, K] that equal ±r modulo N; each bin's place [m] there; the weights [R, 2, K].

    A bin that equals −r enters as its conjugate. Places that no bin fills have the weight 0.
    """
    index = torch.arange(count)
    residue = torch.minimum(index % series, -index % series)
    stands_for = 1 + (-index % (series * window) >= count)  # itself, and its conjugate if that bin is left out
    weight = stands_for / (1 + (2 * residue % series > 0))  # a real inverse counts its inner bins twice
    signed = torch.stack([weight, torch.where(index % series == residue, weight, -weight)], 1)
    groups = residue.argsort(stable=True).split(residue.bincount().tolist())
    bins = torch.nn.utils.rnn.pad_sequence(list(groups), batch_first=True, padding_value=-1)
    places = bins.flatten().argsort()[-count:]
    return bins.clamp(min=0).to(device), places.to(device), (signed[bins] * (bins >= 0)[..., None]).mT.to(device, dtype)
