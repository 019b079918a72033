"""Mistakes in the choice and the weights of the scales, and in the norms and activations of every layer."""

from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from faithful.design import unchanged
from papergap.audits.msgnet.traps.reach import Call, in_each, intercept, wrap
from papergap.gate.trap import Trap


def offer_frequency_zero(model: Any) -> None:
    """Our model drops the first bin, so an empty one goes in front. Frequency f then counts as f + 1."""
    intercept(model, {torch.fft.rfft: lambda z: F.pad(torch.fft.rfft(z), (1, 0))})


def weigh_by_batch_mean(amplitudes: Tensor, axis: int, chosen: Tensor) -> Tensor:
    """Each window's own amplitudes [B, k], which are a stage, with the softmax of their mean over the batch."""
    strengths: Any = amplitudes.gather(axis, chosen)
    strengths.softmax = strengths.mean(0).expand_as(strengths).softmax
    return strengths


def lowest_frequency_first(ranked: Tensor, count: int) -> SimpleNamespace:
    return SimpleNamespace(indices=ranked.topk(count).indices.sort().values)


def norm_at_the_end(model: Any) -> None:
    def then(norm: Call, forward: Call, *inputs: Tensor) -> Tensor:
        return norm(forward(*inputs))

    wrap(model.layers[-1], then, model.close_layer.forward)
    model.close_layer.forward = unchanged


SCALE_TRAPS = [
    Trap(
        id="dc-bin-kept",
        mistake="Frequency 0 competes for a scale too, with the whole window as its period.",
        correct="Its amplitude is set to zero before the strongest frequencies are chosen.",
        code_where=["models/MSGNet.py:15"],
        stage="periods",
        slots={"period": lambda period: lambda window, counted: period(window, (counted - 1).clamp(min=1))},
        alter=offer_frequency_zero,
    ),
    Trap(
        id="scales-sorted-by-frequency",
        mistake="The chosen frequencies are taken in rising order.",
        correct="They are taken strongest first, which decides the graph block that each one meets.",
        code_where=["models/MSGNet.py:16"],
        stage="periods",
        alter=lambda model: intercept(model, {Tensor.topk: lowest_frequency_first}),
    ),
    Trap(
        id="orthonormal-fft",
        mistake="The amplitudes are divided by √T, which evens out the weights of the scales.",
        correct="The Fourier transform is unscaled.",
        code_where=["models/MSGNet.py:13"],
        stage="amplitudes",
        slots={"spectrum_source": lambda source: lambda embedded, z: source(embedded, z) / z.shape[1] ** 0.5},
    ),
    Trap(
        id="scale-weights-detached",
        mistake="No gradient flows through the amplitudes that weigh the scales. The forecast is unchanged.",
        correct="Only the choice of frequencies is detached; their amplitudes carry a gradient.",
        code_where=["models/MSGNet.py:17-19"],
        stage="amplitudes",
        slots={"spectrum_source": lambda source: lambda embedded, z: source(embedded, z).detach()},
    ),
]

_GELUS = (F.gelu, torch.ops.aten.gelu_)

TRAPS = [
    Trap(
        id="batch-mean-scale-weights",
        mistake="The scales are weighted by the softmax of the batch's mean amplitudes.",
        correct="The batch chooses the frequencies, but each window weighs them by its own amplitudes.",
        code_where=["models/MSGNet.py:19", "models/MSGNet.py:73"],
        stage="block",
        alter=lambda model: intercept(model, {Tensor.gather: weigh_by_batch_mean}),
    ),
    Trap(
        id="norm-after-last-layer-only",
        mistake="`layer_norm` is applied once, after the last layer.",
        correct="The same `layer_norm` follows every layer.",
        code_where=["models/MSGNet.py:122-123"],
        stage="output",
        alter=norm_at_the_end,
        excludes=("shared-norm-after-block",),
    ),
    Trap(
        id="layer-norm-eps",
        mistake="Every LayerNorm has an epsilon of 1e-6.",
        correct="All have torch's default, 1e-5.",
        code_where=[
            "models/MSGNet.py:31",
            "models/MSGNet.py:102",
            "layers/MSGBlock.py:50-51",
            "layers/MSGBlock.py:140",
        ],
        stage="graph",
        alter=in_each(nn.LayerNorm, lambda norm: setattr(norm, "eps", 1e-6)),
    ),
    Trap(
        id="tanh-gelu",
        mistake="Every GELU is the tanh approximation.",
        correct="All are the exact form, with the error function.",
        code_where=["models/MSGNet.py:32", "layers/MSGBlock.py:53", "layers/MSGBlock.py:137"],
        stage="mixed",
        alter=lambda model: intercept(model, {gelu: partial(gelu, approximate="tanh") for gelu in _GELUS}),
    ),
]
