"""Scaled dot-product attention with dropout, for many small heads on short segments."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from faithful.products import pieces
from faithful.streams import Dropout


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
        count, size, steps = projected.shape[1:]
        hidden = projected.new_full((steps, steps), -torch.inf if causal else 0).tril(-1)
        result, squares = projected.new_empty(count, size, steps), []
        for query, key, value, out in _in_pieces(*projected, result):
            scores = torch.baddbmm(hidden, key.mT, query, alpha=size**-0.5)
            weights = torch.softmax(scores, 1, out=scores)
            dropped = dropout(weights)
            torch.bmm(value, dropped, out=out)
            if ctx.needs_input_grad[0]:
                squares += [weights, dropped]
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


def _in_pieces(*tensors: Tensor) -> Iterator[tuple[Tensor, ...]]:  # each is [segments·heads, ·, steps]
    return zip(*(pieces(each, each.shape[-1] ** 2) for each in tensors), strict=True)
