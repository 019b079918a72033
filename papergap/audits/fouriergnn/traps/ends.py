"""Mistakes at the two ends of the pass: in reading the window, in the head and in returning the forecast."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from papergap.gate.trap import Trap


def reshaped_for_transposed(_: nn.Module, given: tuple[Tensor], result: Tensor | None = None) -> Tensor:
    """A hook for a module's input or result, which the model transposes next. Together that is a reshape."""
    value = given[0] if result is None else result
    return value.reshape(value.mT.shape).mT


class WindowNormalisation:
    """Outermost at both ends, as in a port that wraps a finished model."""

    @classmethod
    def plant(cls, model: Any) -> None:
        hooks = cls()
        model.register_forward_pre_hook(hooks.standardise, prepend=True)
        model.register_forward_hook(hooks.map_back)

    def standardise(self, _: nn.Module, given: tuple[Tensor]) -> Tensor:
        (x,) = given  # [B, T, N]
        self.mean, self.deviation = x.mean(1, keepdim=True), (x.var(1, keepdim=True, correction=0) + 1e-5).sqrt()
        return (x - self.mean) / self.deviation

    def map_back(self, _: nn.Module, given: tuple[Tensor], forecast: Tensor) -> Tensor:
        return forecast * self.deviation + self.mean


def read_step_major(model: Any) -> None:
    model.flattened = lambda steps: steps.flatten(-2)
    model.head_matrix = partial(getattr, model.hidden1, "weight")  # unlike a closure, it follows a copy of the model


class Slope(TorchFunctionMode):
    """Every LeakyReLU of a forward pass has this slope."""

    def __init__(self, slope: float) -> None:
        super().__init__()
        self.slope = slope

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (F.leaky_relu, F.leaky_relu_):
            return F.leaky_relu(args[0], self.slope)
        return func(*args, **kwargs or {})

    def run(self, forward: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
        with self:
            return forward(x)

    def plant(self, model: Any) -> None:
        model.forward = partial(self.run, model.forward)


_ACTIVATIONS = ["model/FourierGNN.py:34-40"]

TRAPS = [
    Trap(
        id="input-reshape",
        mistake="You reshape the [B, T, N] window to [B, N, T], which scatters each series over the others.",
        correct="The window is transposed.",
        code_where=["model/FourierGNN.py:113"],
        stage="embedding",
        alter=lambda model: model.register_forward_pre_hook(reshaped_for_transposed),
    ),
    Trap(
        id="window-normalisation",
        mistake="You standardise each series over its window and map the forecast back.",
        correct="The window is read as it is; only the data loader scales.",
        code_where=["model/FourierGNN.py:112-118", "model/FourierGNN.py:143-145"],
        stage="embedding",
        alter=WindowNormalisation.plant,
    ),
    Trap(
        id="step-major-head-input",
        mistake="Your head reads each series as [l, d] flattened, step by step.",
        correct="It reads [d, l] flattened: input 8c + q is feature c at reduced step q.",
        code_where=["model/FourierGNN.py:137-142"],
        stage="head_input",
        alter=read_step_major,
    ),
    Trap(
        id="relu-head",
        mistake="Your head uses ReLU.",
        correct="It uses LeakyReLU with slope 0.01.",
        code_where=_ACTIVATIONS,
        stage="hidden",
        alter=Slope(0.0).plant,
        excludes=("leaky-slope",),
    ),
    Trap(
        id="leaky-slope",
        mistake="The LeakyReLUs of your head have slope 0.2.",
        correct="They have torch's default slope, 0.01.",
        code_where=_ACTIVATIONS,
        stage="hidden",
        alter=Slope(0.2).plant,
        excludes=("relu-head",),
    ),
    Trap(
        id="output-reshape",
        mistake="You reshape the [B, N, H] result to [B, H, N], which hands forecasts to the wrong series and steps.",
        correct="The model returns [B, N, H], and the script transposes the targets to match.",
        code_where=["model/FourierGNN.py:143-145", "main.py:163"],
        stage="forecast",
        alter=lambda model: model.output.register_forward_hook(reshaped_for_transposed),
    ),
]
