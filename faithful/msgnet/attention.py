"""Eq. 4, 8: fold a window into segments of one period, and attend within each."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from faithful.msgnet.dot_product import attend
from faithful.products import Linear, linear
from faithful.streams import Dropout


def attend_in_segments(
    projected: Tensor, padding: Tensor, period: int, heads: int, causal: bool, dropout: Dropout
) -> Tensor:
    """Query, key and value side by side, [B, T, 3·h·e], and those of a padding step -> [B, T, h·e]."""
    batch, steps, width = projected.shape
    if extra := -steps % period:
        projected = torch.cat([projected, padding.expand(batch, extra, -1)], 1)
    segments = projected.reshape(-1, period, 3, width // 3).permute(2, 0, 3, 1)
    attended = attend(segments.reshape(3, -1, width // (3 * heads), period), causal, dropout)
    return attended.view(-1, width // 3, period).mT.reshape(batch, -1, width // 3)[:, :steps]


def common_rate(sizes: Any) -> float:
    """The paper is silent on dropout. Reading: one rate everywhere."""
    return sizes.dropout


class SegmentAttention(nn.Module):
    """Eq. 8. Reading: the scales of a layer share these weights."""

    def __init__(self, sizes: Any, parts: Any) -> None:
        super().__init__()
        self.heads, self.causal = sizes.heads, parts.causal
        inner = sizes.width // sizes.heads * sizes.heads
        self.query, self.key, self.value = (Linear(sizes.width, inner) for _ in range(3))
        self.out = Linear(inner, sizes.width)
        self.weight_dropout = Dropout(parts.attention_dropout(sizes))
        self.dropout = Dropout(sizes.dropout)
        self.close = parts.close_attention(sizes)

    def forward(self, steps: Tensor, padding: Tensor, periods: Tensor) -> Tensor:
        """steps [B, T, D], the value [D] of a padding step, and each window's period [B] -> [B, T, D]."""
        layers = (self.query, self.key, self.value)
        weight, bias = torch.cat([each.weight for each in layers]), torch.cat([each.bias for each in layers])
        projected, padding = linear(steps, weight, bias), F.linear(padding, weight, bias)

        distinct, counts = (values.tolist() for values in periods.unique(return_counts=True))
        order = periods.argsort(stable=True)
        groups = [projected] if len(distinct) == 1 else projected[order].split(counts)
        results = [
            attend_in_segments(group, padding, period, self.heads, self.causal, self.weight_dropout)
            for group, period in zip(groups, distinct, strict=True)
        ]
        attended = results[0] if len(distinct) == 1 else torch.cat(results)[order.argsort()]
        return self.close(self.dropout(self.out(attended)), steps)
