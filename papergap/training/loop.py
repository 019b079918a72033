"""The one training loop. Each epoch draws from streams of its own, so a run can resume at any epoch's end."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch

from faithful.recipe.steps import Batch
from faithful.streams import seed_dropout, stream_seed
from papergap.building import Model, State
from papergap.training.scores import validation_error
from papergap.training.splits import Splits


class Epoch(NamedTuple):
    rate: float
    loss: float  # the mean over its steps
    validation: float  # NaN if the recipe has no validation split


class Stepper:
    """A model with its recipe's optimiser."""

    def __init__(self, model: Model) -> None:
        self.model, self.recipe = model, model.design.recipe
        weights = list(model.parameters())
        # torch's fused Adam makes the same update in one call. It takes real weights that lie in one block each.
        is_plain = all(weight.is_floating_point() and weight.is_contiguous() for weight in weights)
        kernel = {"fused": True} if self.recipe.optimiser is torch.optim.Adam and is_plain else {}
        self.optimiser = self.recipe.optimiser(weights, lr=self.recipe.learning_rate, **kernel)

    def set_rate(self, rate: float) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = rate

    @torch.enable_grad()
    def step(self, batch: Batch) -> float:
        """The loss before the step. One that is not finite raises `FloatingPointError`, and no weight moves."""
        self.recipe.between_steps(self.model)
        loss = self.recipe.loss(self.model, batch)
        if not math.isfinite(value := loss.item()):
            raise FloatingPointError("the loss is not finite")
        loss.backward()
        self.optimiser.step()
        return value


class Run(Stepper):
    def __init__(self, model: Model, splits: Splits) -> None:
        super().__init__(model)
        self.splits = splits
        self.history: list[Epoch] = []
        self.chosen: State = self._weights()  # of the epoch that the recipe would keep
        self.diverged = ""  # the cause, if training could not go on

    def _weights(self) -> State:
        return {key: weight.clone() for key, weight in self.model.state_dict().items()}

    def batches(self, epoch: int) -> list[torch.Tensor]:
        seed = stream_seed("batches", self.model.seed, epoch)
        return self.splits.training.groups(self.recipe.training_batches, self.recipe.batch_size, seed)

    def steps(self, epoch: int) -> Iterator[float]:
        """Train through one epoch at the present rate, and yield each step's loss."""
        like = next(self.model.train().parameters())
        seed_dropout(self.model, stream_seed(self.model.seed, epoch))
        for origins in self.batches(epoch):
            yield self.step(self.splits.training.batch(origins, like))

    @property
    def chosen_epoch(self) -> int:
        """Counted from 0; -1 before the first has ended."""
        if not self.history or not len(self.splits.validation):
            return len(self.history) - 1
        return self.recipe.choose_epoch([epoch.validation for epoch in self.history])

    @property
    def finished(self) -> bool:
        stalled = len(self.history) - 1 - self.chosen_epoch
        patience = math.inf if self.recipe.patience is None else self.recipe.patience
        return bool(self.diverged) or len(self.history) >= self.recipe.epochs or stalled >= patience

    def epoch(self, after_step: Callable[[float], object] = lambda loss: None) -> None:
        index, losses = len(self.history), []
        self.set_rate(rate := self.recipe.learning_rate * self.recipe.schedule(index))
        try:
            for loss in self.steps(index):
                losses.append(loss)
                after_step(loss)
            self._check_weights()
        except FloatingPointError as error:
            self.diverged = f"{error} after {len(losses)} steps of epoch {index + 1}"
            return
        error_now = validation_error(self.model, self.splits, stream_seed("validation", self.model.seed, index))
        self.history.append(Epoch(rate, sum(losses) / len(losses), error_now))
        if self.chosen_epoch == index:
            self.chosen = self._weights()

    def train_steps(self, count: int, rate: float, after_step: Callable[[], object]) -> None:
        """Some steps, while the rate rises and falls again. A run that diverges returns to its initial weights."""
        losses = itertools.chain.from_iterable(map(self.steps, itertools.count()))
        try:
            for step in range(count):
                self.set_rate(rate * min(1 - step / count, (step + 1) / (1 + count / 4)))
                next(losses)
                after_step()
            self._check_weights()
        except FloatingPointError as error:
            self.diverged = str(error)
            self.model.load_state_dict(self.chosen)
        seed_dropout(self.model, None)
        self.model.eval().zero_grad()

    def _check_weights(self) -> None:
        if not all(weight.isfinite().all() for weight in self.model.parameters()):
            raise FloatingPointError("a weight is not finite")

    def complete(self) -> Model:
        """Train to the end, and leave the model with the chosen epoch's weights, in evaluation mode."""
        while not self.finished:
            self.epoch()
        seed_dropout(self.model, None)
        self.model.load_state_dict(self.chosen)
        return self.model.eval()
