"""Reading intermediate tensors out of a forward pass. A stage that a fold skips is computed only on request."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import torch
from torch import Tensor


class _Recording(NamedTuple):
    stages: dict[str, Tensor]
    prefix: str
    only: str


_recording: ContextVar[_Recording | None] = ContextVar("recording", default=None)


def note(name: str, value: Tensor | Callable[[], Tensor]) -> None:
    """Offer a stage. A name that comes again, as when a batch runs in pieces, is joined along axis 0."""
    if (active := _recording.get()) is None or not (name := active.prefix + name).endswith(active.only):
        return
    stages = active.stages
    tensor = (value if isinstance(value, Tensor) else value()).detach().clone()
    stages[name] = torch.cat([stages[name], tensor]) if name in stages else tensor


def is_recording() -> bool:
    return _recording.get() is not None


def only_the_forecast() -> bool:
    """Whether neither a stage nor a gradient is wanted, so that values which no forecast reads may be skipped."""
    return not is_recording() and not torch.is_grad_enabled()


@contextmanager
def _activate(active: _Recording | None) -> Iterator[None]:
    token = _recording.set(active)
    try:
        yield
    finally:
        _recording.reset(token)


@contextmanager
def scope(prefix: str) -> Iterator[None]:
    active = _recording.get()
    with _activate(active and active._replace(prefix=active.prefix + prefix)):
        yield


@contextmanager
def recording(only: str = "") -> Iterator[dict[str, Tensor]]:
    """Collect the stages of the forward pass that runs inside, under the names that the traces use.

    With `only`, just those whose names end in it.
    """
    stages: dict[str, Tensor] = {}
    with _activate(_Recording(stages, "", only)):
        yield stages
