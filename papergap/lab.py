"""What measurements and probes work with: one table, and models that were sized and briefly trained for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from faithful.recipe.steps import Batch, clear_gradients
from papergap.blueprint import Blueprint
from papergap.building import Model, assemble, plan
from papergap.catalogue.audit import find
from papergap.data.table import Table
from papergap.training.fitting import fit, refuse_if_out_of_memory
from papergap.training.loop import Run
from papergap.training.scores import Score, forecasts, score
from papergap.training.splits import Splits, split
from papergap.training.yardstick import baseline_scores, leak_free_score, yardstick

Figures = dict[str, float | int | str]

# The recipes' own rates and schedules need whole runs; in a few steps the weights would barely move.
BRIEF_RATE = 1e-3


@dataclass(frozen=True)
class Caps:
    steps: int  # of brief training
    batch: int  # windows in one of those steps
    windows: int  # on which outputs are compared and steps are timed
    test_windows: int  # that a score covers
    repeats: int = 5  # of each timing
    parameters: int = 5_000_000  # that a swap may add; a larger model is not run

    @classmethod
    def for_work(cls, work: float) -> Caps:
        """From the arithmetic of one window, and never from the clock, so that an audit can be repeated."""

        def within(budget: float, least: int, most: int) -> int:
            return max(least, min(most, int(budget / work)))

        batch = within(4e9, 2, 16)
        return cls(within(1.2e11 / batch, 4, 150), batch, within(4e8, 2, 16), within(2e10, 8, 256))


class Lab:
    def __init__(
        self,
        model: str,
        table: Table,
        *,
        seed: int = 0,
        caps: dict[str, int] | None = None,
        after_step: Callable[[], object] = lambda: None,
        **options: Any,
    ) -> None:
        self.audit, self.table, self.seed, self.options = find(model), table, seed, options
        self.after_step = after_step
        self.sizes = self.blueprint("official").design().sizes
        self.caps = replace(Caps.for_work(self.audit.binding.work(self.sizes)), **(caps or {}))
        for side in ("paper", "official"):
            refuse_if_out_of_memory(self.blueprint(side), max(self.caps.batch, self.caps.windows))
        self._runs: dict[Any, Run] = {}

    def blueprint(self, side: str, *swaps: str, **options: Any) -> Blueprint:
        """One end of the audit, fitted to the table, with `swaps` toggled."""
        start = [*self.audit.binding.levelling.get(side, ())]
        if side == "official" and self.table.has_gaps:
            start += self.audit.filling("gaps")  # a release that gaps turn to NaN could not be measured
        blueprint = plan(self.audit.name, side, start)
        for id in swaps:
            blueprint = blueprint.toggled(id)
        known = blueprint.options()
        return fit(blueprint, self.table, **{n: v for n, v in self.options.items() if n in known} | options)

    def build(self, side: str, *swaps: str, seed: int | None = None, **options: Any) -> Model:
        """A new untrained model, in evaluation mode."""
        return assemble(self.blueprint(side, *swaps, **options), self.seed if seed is None else seed).eval()

    def run(self, side: str, *swaps: str, seed: int | None = None, **options: Any) -> Run:
        """Brief training: `caps.steps` steps of the model's own loss and optimiser, with gradients cleared."""
        key = (side, frozenset(swaps), self.seed if seed is None else seed, *sorted(options.items()))
        if key not in self._runs:
            model = self.build(side, *swaps, seed=seed, **options)
            run = Run(model, self.splits(model))
            run.recipe = replace(run.recipe, batch_size=self.caps.batch, between_steps=clear_gradients)
            run.train_steps(self.caps.steps, options.get("learning_rate", BRIEF_RATE), self.after_step)
            self._runs[key] = run
        return self._runs[key]

    def trained(self, side: str, *swaps: str, seed: int | None = None, **options: Any) -> Model:
        """The model of `run`, in evaluation mode. It is shared, so leave it unchanged."""
        return self.run(side, *swaps, seed=seed, **options).model

    def splits(self, model: Model, table: Table | None = None) -> Splits:
        return split(model, table or self.table)

    def batch(self, model: Model, windows: int | None = None) -> Batch:
        """Evenly spaced training windows behind the model's own scaler: `caps.windows` unless told."""
        training = self.splits(model).training
        return training.thinned(windows or self.caps.windows).batch(like=next(model.parameters()))

    def own_score(self, model: Model, table: Table | None = None) -> Score:
        """As the model's recipe reports it, on the first `caps.test_windows` test windows."""
        splits = self.splits(model, table)
        return score(forecasts(model, splits.test[: self.caps.test_windows], splits.recipe.test_batches), splits)

    def leak_free(self, model: Model) -> Score:
        """On `caps.test_windows` evenly spaced windows of the yardstick."""
        return leak_free_score(model, self.table, self.splits(model).scaler, self.caps.test_windows)

    def baselines(self) -> dict[str, Score]:
        """On the windows of `leak_free`."""
        return baseline_scores(yardstick(self.build("official"), self.table), self.caps.test_windows)
