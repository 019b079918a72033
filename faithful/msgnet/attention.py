"""Eq. 4, 8: fold a window into segments of one period, and attend within each."""

from collections import Counter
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

        def within(windows: Tensor, period: int) -> Tensor:
            return attend_in_segments(windows, padding, period, self.heads, self.causal, self.weight_dropout)

        distinct, counts = zip(*sorted(Counter(periods.tolist()).items()), strict=True)
        if len(distinct) == 1:
            attended = within(projected, distinct[0])
        else:
            order = periods.argsort(stable=True)
            groups = projected[order].split(counts)
            attended = torch.cat([*map(within, groups, distinct, strict=True)])[order.argsort()]
        return self.close(self.dropout(self.out(attended)), steps)
