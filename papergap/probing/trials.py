"""Many weights and inputs, for the probes that claim that something never matters."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from papergap.probing.outcome import NotRun
from papergap.probing.precision import is_continuous
from papergap.probing.specimen import Specimen, spread

# The factor on an input, and the noise and the level added to it, in units of its size.
VARIATIONS = ((1, 0, 0), (1, 1, 0), (-1, 1, 0), (10, 10, 0), (0.1, 0, 0), (1, 1, 5), (1, 1, -5))


def trials(specimen: Specimen, training: bool = False) -> Iterator[Specimen]:
    """The example as given, then other weights with other inputs. With `training`, also that mode."""
    yield specimen
    usable = 0
    for draw, (factor, noise, level) in enumerate(VARIATIONS, 1):
        varied = {
            name: factor * x + spread(x) * (noise * specimen.noise(x, draw + 10 * place) + level)
            for place, (name, x) in enumerate(specimen.tensors.items())
            if is_continuous(x)
        }
        stirred = specimen.stirred(draw, training=training and draw % 2 == 0)
        # Calendar features may be indices held as floats, and the windows may have to be positive.
        choices = map(stirred.given, (varied, {specimen.main: varied[specimen.main]}, {}))
        if trial := next((choice for choice in choices if choice.attempt() is not None), None):
            usable += 1
            yield trial
    if not usable:
        raise NotRun("the model fails at any weights but the given ones, at which a part may be idle by chance")


def without_effect[Item](items: Sequence[Item], matter: Callable[[Sequence[Item]], bool]) -> list[Item]:
    """Those that do not matter. One call settles them all if none does."""
    if not items or not matter(items):
        return list(items)
    return [item for item in items if len(items) > 1 and not matter([item])]


@contextmanager
def shifted(weights: Sequence[Tensor], shifts: Sequence[Tensor]) -> Iterator[None]:
    """Inside, the weights are moved and no gradient is kept."""
    before = [weight.detach().clone() for weight in weights]
    with torch.no_grad():
        try:
            for weight, shift in zip(weights, shifts, strict=True):
                weight += shift
            yield
        finally:
            for weight, value in zip(weights, before, strict=True):
                weight.copy_(value)
