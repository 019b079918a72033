"""Mistakes in the three layers and in their sum. Spectra are planes [B, m, 2, d]."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from faithful.fouriergnn.parts import whole_term
from faithful.fouriergnn.spectrum import Spectrum
from official_port.fouriergnn.parts import DiagonalOperator, PlainResidual, put_diagonal, shrunk_term
from papergap.gate.trap import Trap

Operator = Callable[[Spectrum], Spectrum]


class RowSumOperator(DiagonalOperator):
    def forward(self, z: Spectrum) -> Spectrum:
        return z.times(put_diagonal(self.diagonal, self.off_diagonal).sum(-1))


def wake_off_diagonals(model: Any) -> None:
    """A port that reads these entries also trains them. They keep their keys and values in the state."""
    for operator in model.operators:
        operator.off_diagonal = nn.Parameter(operator.off_diagonal)


def conjugate(z: Spectrum) -> Spectrum:
    return Spectrum(*(planes * planes.new_tensor([[1], [-1]]) for planes in z if planes is not None))


def conjugated(operator: Operator, bias: Any, z: Spectrum) -> Spectrum:
    """Z·conj(S) = conj(conj(Z)·S)."""
    return conjugate(operator(conjugate(z)))


def overwriting(operator: Operator, bias: Any, z: Spectrum) -> Spectrum:
    real = operator(z).value()[:, :, 0]
    overwritten = torch.stack([(real + bias.weight[0]).relu(), z.value()[:, :, 1]], 2)
    return Spectrum(torch.stack([real, operator(Spectrum(overwritten)).value()[:, :, 1]], 2))


def wrap_operators(wrapper: Callable[..., Spectrum], model: Any) -> None:
    for operator, bias in zip(model.operators, model.biases, strict=True):
        operator.forward = partial(wrapper, operator.forward, bias)


def pass_on_shrunk(model: Any) -> None:
    sizes = model.design.sizes
    model.design = model.design.fill(passed_on=lambda _, activated: Spectrum(shrunk_term(activated, sizes)))


def shrink_the_sum(model: Any) -> None:
    sizes = model.design.sizes
    model.order_zero.register_forward_pre_hook(lambda _, given: (given[0], shrunk_term(given[1], sizes)))


class LastTerm:
    """A term is not told its order, so the latest is kept, and takes the place of the sum."""

    def __init__(self, inner: Callable[[Tensor, Any], Tensor]) -> None:
        self.inner = inner

    def __call__(self, activated: Tensor, sizes: Any) -> Tensor:
        self.latest = self.inner(activated, sizes)
        return self.latest

    def replace_sum(self, _: nn.Module, given: tuple[Spectrum, Tensor]) -> tuple[Spectrum, Tensor]:
        return given[0], vars(self).pop("latest")


class NoResidual(PlainResidual):
    def forward(self, z: Spectrum, higher_orders: Tensor) -> Tensor:
        return higher_orders


_LAYERS = ["model/FourierGNN.py:60-70", "model/FourierGNN.py:76-86", "model/FourierGNN.py:93-103"]
_SUM = ["model/FourierGNN.py:73-74", "model/FourierGNN.py:89-91", "model/FourierGNN.py:106-108"]

TRAPS = [
    Trap(
        id="row-sum-weights",
        mistake="Your layers scale each feature by the sum of its row of the weight matrix.",
        correct="The einsum 'bli,ii->bli' reads the diagonal entry alone.",
        code_where=_LAYERS,
        stage="layer",
        slots={"operator": lambda _: RowSumOperator},
        alter=wake_off_diagonals,
        excludes=("diagonal-weights",),
    ),
    Trap(
        id="conjugate-weights",
        mistake="The imaginary part of your weights enters with the wrong sign.",
        correct="With weights a + ib, the real part is Re·a − Im·b and the imaginary part Im·a + Re·b.",
        code_where=_LAYERS,
        stage="layer",
        alter=partial(wrap_operators, conjugated),
    ),
    Trap(
        id="overwritten-real-part",
        mistake="Your layers compute the imaginary part from the new real part, which has overwritten the old one.",
        correct="Both parts of a layer are computed from its input.",
        code_where=_LAYERS,
        stage="layer",
        alter=partial(wrap_operators, overwriting),
    ),
    Trap(
        id="shrink-feeds-next-layer",
        mistake="Your second and third layers receive the shrunk output of the layer before.",
        correct="Only the copy that enters the sum is shrunk; the next layer reads the ReLU's output.",
        code_where=["model/FourierGNN.py:73-86", "model/FourierGNN.py:89-103"],
        stage="layer",
        alter=pass_on_shrunk,
        excludes=("nested-activation", "softshrink"),
    ),
    Trap(
        id="shrink-the-sum",
        mistake="You add the three layers and shrink their sum once.",
        correct="Each layer is shrunk before it is added.",
        code_where=_SUM,
        stage="mixed",
        slots={"term": lambda _: whole_term},
        alter=shrink_the_sum,
        excludes=("softshrink", "last-layer-only"),
    ),
    Trap(
        id="last-layer-only",
        mistake="You add only the third layer to the spectrum.",
        correct="All three layers are added.",
        code_where=_SUM,
        stage="mixed",
        slots={"term": LastTerm},
        alter=lambda model: model.order_zero.register_forward_pre_hook(model.design.parts.term.replace_sum),
        excludes=("shrink-the-sum",),
    ),
    Trap(
        id="no-residual",
        mistake="You do not add the input spectrum back to the sum of the layers.",
        correct="The spectrum is added to that sum before the inverse transform.",
        code_where=["model/FourierGNN.py:125-130"],
        stage="mixed",
        slots={"order_zero": lambda _: NoResidual},
        excludes=("order-zero-term",),
    ),
]
