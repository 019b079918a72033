"""Whether a training function lets one update's gradient flow into the next."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from papergap.probing.chance import seeded
from papergap.probing.outcome import NotRun, Outcome
from papergap.probing.specimen import copied
from papergap.report.text import some

ENOUGH_UPDATES = 8


class _Enough(BaseException):
    """Ends the user's loop. It is no `Exception`, which that loop might catch."""


class _Watch:
    """One parameter. An update is any change of its value, so no optimiser class is assumed."""

    def __init__(self, weight: nn.Parameter) -> None:
        self.weight, self.value = weight, weight.detach().clone()
        self.updates = self.stale_updates = 0
        self.arrived = self.occupied = self.carries = False
        weight.register_hook(self._before)
        # This one is not called by `autograd.grad`, which accumulates nothing.
        weight.register_post_accumulate_grad_hook(self._after)

    def _before(self, _: Tensor) -> None:
        self.occupied = self.weight.grad is not None and bool(self.weight.grad.to_dense().any())

    def _after(self, _: Tensor) -> None:
        # Accumulating over several batches is fine, and so is a leftover that is cleared before the next update.
        self.carries = (self.updated() or self.carries) and self.occupied
        self.arrived = True

    def updated(self) -> bool:
        if torch.equal(self.weight, self.value):
            return False
        self.value = self.weight.detach().clone()
        self.updates += self.arrived
        self.stale_updates += self.carries
        return self.arrived


def stale_gradients(model: nn.Module, train: Callable[[nn.Module], Any], seed: int) -> Outcome:
    model = copied(model)
    model.train()
    model.zero_grad()
    watches = {name: _Watch(weight) for name, weight in model.named_parameters() if weight.requires_grad}

    def stop_when_enough(*_: Any) -> None:
        if any(watch.updates >= ENOUGH_UPDATES for watch in watches.values()):
            raise _Enough

    model.register_forward_pre_hook(stop_when_enough)
    with seeded(seed), suppress(_Enough):
        train(model)
    for watch in watches.values():
        watch.updated()
    updates = max((watch.updates for watch in watches.values()), default=0)
    if updates < 2:
        raise NotRun(f"two updates by backward() are needed, and the model that train was given got {updates}")
    if stale := [name for name, watch in watches.items() if watch.stale_updates]:
        count = max(watch.stale_updates for watch in watches.values())
        detail = f"{count} of the {updates - 1} updates after the first also used an earlier update's gradient"
        return Outcome("found", f"{detail}: {some(stale)}.", count / (updates - 1), stale)
    return Outcome("clear", f"Each of {updates} updates used only its own gradient.")
