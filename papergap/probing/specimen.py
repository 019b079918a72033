"""A copy of the user's model with one input: the thing that the probes call and alter."""

import copy
import inspect
from annotationlib import Format
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from papergap.errors import InputError
from papergap.foreign.failures import FAILURES
from papergap.measure.distance import relative_change
from papergap.probing.chance import seeded
from papergap.probing.outcome import NotRun
from papergap.probing.precision import in_float64, is_continuous, widen, widened

ROUNDING_MULTIPLE = 100
NEGLIGIBLE = 1e-10  # a normalisation of equal values amplifies rounding by the inverse root of its epsilon


def copied(model: nn.Module) -> nn.Module:
    # `deepcopy` refuses tensors that were computed from weights, such as those that weight_norm keeps.
    held = [value for module in model.modules() for value in pytree.tree_leaves(vars(module))]
    memo = {id(value): value.detach().clone() for value in held if isinstance(value, Tensor) and not value.is_leaf}
    try:
        return copy.deepcopy(model, memo)
    except FAILURES as error:
        raise NotRun(f"the probes work on a copy, and the model cannot be copied: {error}") from None


def _real(tensor: Tensor) -> Tensor:
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


@dataclass(frozen=True)
class Specimen:
    model: nn.Module
    inputs: dict[str, Any]  # the leaves of the example, by name
    layout: Any  # how they nest
    seed: int
    wide: bool = False  # runs in float64

    @classmethod
    def of(cls, model: nn.Module, example: Any, seed: int) -> Specimen:
        """`example` is a tensor, a tuple of arguments or a dict of keyword arguments."""
        example = dict(example) if isinstance(example, Mapping) else example
        example = (example,) if isinstance(example, Tensor) else example
        leaves, layout = pytree.tree_flatten_with_path(example)
        if not isinstance(example, tuple | list | dict) or not any(is_continuous(x) and x.ndim for _, x in leaves):
            raise InputError("the example must be a floating-point tensor, or a tuple or dict of arguments with one")
        declared = inspect.signature(model.forward, annotation_format=Format.STRING).parameters.values()
        names = dict(enumerate(each.name for each in declared if each.kind <= each.POSITIONAL_OR_KEYWORD))

        def name(first: Any) -> str:
            return str(first.key) if isinstance(example, dict) else names.get(first.idx, f"argument {first.idx}")

        inputs = {name(path[0]) + pytree.keystr(path[1:]): leaf for path, leaf in leaves}
        return cls(model, inputs, layout, seed)

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.inputs.items() if isinstance(value, Tensor)}

    @property
    def main(self) -> str:
        """The name of the windows: the first floating-point input."""
        return next(name for name, value in self.tensors.items() if is_continuous(value) and value.ndim)

    @property
    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.model.named_parameters() if p.requires_grad and p.numel()}

    @property
    def precision(self) -> str:
        return "float64" if self.wide else str(self.inputs[self.main].dtype).removeprefix("torch.")

    def given(self, changes: Mapping[str, Tensor]) -> Specimen:
        return replace(self, inputs={**self.inputs, **changes})

    def outputs(self) -> list[Tensor]:
        """Every floating-point tensor that the model returns. Each call draws the same random numbers."""
        # A model may write into its input.
        example = pytree.tree_unflatten(
            [x.clone() if isinstance(x, Tensor) else x for x in self.inputs.values()], self.layout
        )
        with seeded(self.seed), in_float64() if self.wide else nullcontext():
            result = self.model(**example) if isinstance(example, dict) else self.model(*example)
        found = [_real(leaf) for leaf in pytree.tree_leaves(result) if is_continuous(leaf)]
        if not found:
            raise InputError(f"the model returns {type(result).__name__}, which holds no floating-point tensor")
        return found

    @torch.no_grad()
    def forecast(self) -> Tensor:
        return self.outputs()[0].clone()

    def everything(self) -> Tensor:
        return torch.cat([output.flatten() for output in self.outputs()])

    def attempt(self) -> Tensor | None:
        """The forecast, or None if an alteration has left the range that the model takes."""
        try:
            forecast = self.forecast()
        except FAILURES:
            return None
        return forecast if forecast.isfinite().all() else None

    def fresh(self, training: bool = False) -> Specimen:
        model = copied(self.model)
        model.train(training)
        return replace(self, model=model)

    def widest(self) -> Specimen:
        """In float64 if the model runs there."""
        wide = replace(self.fresh().given({name: widened(x) for name, x in self.tensors.items()}), wide=True)
        widen(wide.model)
        return self if wide.attempt() is None else wide

    def noise(self, like: Tensor, draw: int) -> Tensor:
        generator = torch.Generator().manual_seed(1000 * self.seed + draw)
        return torch.randn(like.shape, dtype=like.dtype, generator=generator)

    def stirred(self, draw: int, training: bool = False) -> Specimen:
        """With other weights, as training would give: none is zero, tiny, or equal to its neighbour."""
        other = self.fresh(training)
        with torch.no_grad(), seeded((self.seed + draw) % 2**32):
            for weight in other.trainable.values():
                usual = (len(weight) / weight.numel()) ** 0.5 if weight.ndim > 1 else 0.3
                weight.add_(0.5 * max(spread(weight, 0), usual) * torch.randn_like(weight))
        return other

    def states(self) -> Iterator[tuple[str, Specimen]]:
        """Initial weights hide much, so a probe also looks at others."""
        yield "at the given weights", self
        for draw in (1, 2):
            if (other := self.stirred(draw)).attempt() is not None:
                yield "once the weights are moved", other

    @cached_property
    def rounding(self) -> float:
        """The relative change of the forecast that rounding explains: that of a change in the input's last bit."""
        x, forecast = self.inputs[self.main], self.forecast()
        last_bit = max(torch.finfo(each.dtype).eps for each in (x, forecast))
        moved = [self.given({self.main: x * (1 + last_bit * self.noise(x, draw))}).attempt() for draw in (1, 2)]
        # The smaller of two, since a tie in a top-k may break either way.
        return max(last_bit, min((relative_change(each, forecast) for each in moved if each is not None), default=0))

    @property
    def tolerance(self) -> float:
        """A relative change above this is an effect."""
        return max(ROUNDING_MULTIPLE * self.rounding, NEGLIGIBLE)

    @property
    def nothing(self) -> float:
        """A relative change up to this is none. In float32 a faint effect cannot be told from one that cancels."""
        return self.tolerance if self.wide else 0.0


def spread(tensor: Tensor, otherwise: float = 1.0) -> float:
    """The root mean square."""
    return float(tensor.detach().abs().double().square().mean().sqrt()) or otherwise


def pulled_back(specimen: Specimen, output: Tensor, sources: Mapping[str, Tensor]) -> dict[str, Tensor | None]:
    """The gradient of a random mixture of the output; a plain sum would cancel under a softmax or a normalisation."""
    for source in sources.values():
        source.grad = None
    if output.requires_grad:
        # Not `autograd.grad`, which reentrant checkpointing refuses.
        output.backward(specimen.noise(output, 0))
    return {name: None if each.grad is None else each.grad.to_dense().clone() for name, each in sources.items()}
