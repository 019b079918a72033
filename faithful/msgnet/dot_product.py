"""Scaled dot-product attention with dropout, for many small heads on short segments."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from faithful.products import pieces
from faithful.streams import Dropout

STRIPE_STEPS = 24  # the fewest queries that are worth a product of their own


def attend(projected: Tensor, causal: bool, dropout: Dropout) -> Tensor:
    """Query, key and value stacked, [3, segments·heads, head size, steps] -> [segments·heads, head size, steps].

    With the steps last, every operation has a long axis to run along.
    """
    return _Attention.apply(projected, causal, dropout)


class _Attention(torch.autograd.Function):
    """The squares [·, key step, query step] are most of the work, so few passes go over them.

    The gradient follows from the weights before and after dropout, so no mask is kept.
    """

    @staticmethod
    def forward(ctx: Any, projected: Tensor, causal: bool, dropout: Dropout) -> Tensor:
        steps, needs_grad = projected.shape[-1], ctx.needs_input_grad[0]
        hidden = projected.new_full((steps, steps), -torch.inf if causal else 0).tril(-1)
        # Early queries cannot see late keys, so those are left out. Dropout and the gradient take whole squares.
        is_striped = causal and projected.is_cpu and not (needs_grad or dropout.active)
        stripes = max(1, steps // STRIPE_STEPS) if is_striped else 1
        results, squares = [], []
        for start, end in itertools.pairwise(steps * stripe // stripes for stripe in range(stripes + 1)):
            queries, seen = projected[0, ..., start:end], projected[1:, ..., :end]
            results.append(projected.new_empty(queries.shape))
            for query, key, value, out in _in_pieces(queries, *seen, results[-1]):
                scores = torch.baddbmm(hidden[:end, start:end], key.mT, query, alpha=key.shape[1] ** -0.5)
                weights = torch.softmax(scores, 1, out=scores)
                dropped = dropout(weights)
                torch.bmm(value, dropped, out=out)
                if needs_grad:
                    squares += [weights, dropped]
        result = results[0] if stripes == 1 else torch.cat(results, -1)
        ctx.save_for_backward(projected, result, *squares)
        return result

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        projected, result, *squares = ctx.saved_tensors
        grad, grads = grad.contiguous(), projected.new_empty(projected.shape)
        by_piece = _in_pieces(*projected, *grads, grad, (grad * result).sum(1, keepdim=True))
        for piece, weights, dropped in zip(by_piece, squares[::2], squares[1::2], strict=True):
            query, key, value, query_grad, key_grad, value_grad, incoming, mean_grad = piece
            torch.bmm(incoming, dropped.mT, out=value_grad)
            scores_grad = torch.bmm(value.mT, incoming).mul_(dropped).addcmul_(weights, mean_grad, value=-1)
            torch.bmm(key, scores_grad, out=query_grad)
            torch.bmm(query, scores_grad.mT, out=key_grad)
        grads[:2] *= projected.shape[2] ** -0.5
        return grads, None, None


def _in_pieces(query: Tensor, key: Tensor, *others: Tensor) -> Iterator[tuple[Tensor, ...]]:  # [segments·heads, ·, ·]
    return zip(*(pieces(each, query.shape[-1] * key.shape[-1]) for each in (query, key, *others)), strict=True)
