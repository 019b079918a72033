"""Every run of a plan, in the order in which a study that is cut short has the most to show."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from papergap.study.arm import ENDS, Arm
from papergap.study.design import PLANTED, Cell, Experiment, Pair
from papergap.study.parts import PARTS
from papergap.study.plan import PaperSetting, Plan
from papergap.study.statistics import SCREEN
from papergap.study.store import Store
from papergap.training.baselines import BASELINES


class Task(NamedTuple):
    part: str
    arm: Arm
    seed: int
    settled: bool = True  # if not, it stands in for a run that earlier results have yet to name

    @property
    def name(self) -> tuple[str, int]:
        return self.arm.text, self.seed


def paper_arms(setting: PaperSetting) -> dict[str, Arm]:
    """By end and by baseline."""
    arm = Arm(setting.model, setting.data, "", preset=setting.preset, shared=dict(setting.shared), sizes=setting.sizes)
    arm = replace(arm, measure="published", unit=setting.unit)
    return {base: replace(arm, base=base, compile=setting.compile and base in ENDS) for base in (*ENDS, *BASELINES)}


def tasks(plan: Plan, store: Store) -> list[Task]:
    """Part by part and seed by seed. Each model reaches a screen, and each paper's setting its end, before the next."""
    found = [task for model in plan.models for task in _of_model(Experiment(plan, store, model))]
    for setting in plan.papers:
        runs = _runs("papers", paper_arms(setting).values(), range(setting.seeds))
        found += sorted(runs, key=lambda task: task.seed)
    models = plan.model_names

    def order(task: Task) -> tuple[int, ...]:
        turn = (task.seed // SCREEN, models.index(task.arm.model), task.seed) if task.part != "papers" else ()
        return PARTS.index(task.part), task.arm.trains, *turn

    return sorted({(task.part, task.name): task for task in found}.values(), key=order)


def _runs(part: str, arms: Iterable[Arm], seeds: range, settled: bool = True) -> Iterator[Task]:
    for arm in arms:
        yield from (Task(part, arm, seed, settled) for seed in seeds) if arm.trains else [Task(part, arm, 0)]


def _arms(pairs: dict[Cell, Pair]) -> list[Arm]:
    """The bases first."""
    return sorted((arm for pair in pairs.values() for arm in pair), key=lambda arm: bool(arm.swapped or arm.graph))


def _of_model(of: Experiment) -> Iterator[Task]:
    plan, tuned = of.plan, of.choice is not None
    candidates = [arm for arms in of.candidates.values() for arm in arms]
    yield from _runs("tuning", [*of.baselines(), *candidates], of.tuning_seeds)
    yield from _runs("swaps", [*map(of.end, ENDS), *_arms(of.swaps(of.ids))], range(plan.seeds), tuned)
    if plan.robustness:
        arms = [*of.baselines(plan.robustness.data), *(arm for each in of.repeats().values() for arm in _arms(each))]
        yield from _runs("robustness", arms, range(plan.robustness.seeds), of.complete)
    if plan.ablations:
        yield from _runs("ablations", _arms(of.ablations()), range(plan.ablations.seeds), tuned)
    if plan.recovery:
        arms = [*of.baselines(PLANTED, "recovery"), *map(of.on_planted, ENDS), *_arms(of.given_graphs())]
        yield from _runs("recovery", arms, range(plan.recovery.seeds), tuned)
