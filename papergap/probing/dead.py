"""Trainable tensors that never affect the output."""

from collections.abc import Sequence

import torch
from torch import Tensor

from papergap.foreign.failures import FAILURES
from papergap.measure.distance import relative_change
from papergap.probing.outcome import NotRun, Outcome
from papergap.probing.specimen import Specimen, pulled_back, spread
from papergap.probing.trials import shifted, trials, without_effect
from papergap.report.text import percent, some


def dead_parameters(specimen: Specimen) -> Outcome:
    sizes = {name: weight.numel() for name, weight in specimen.trainable.items()}
    if not sizes:
        raise NotRun("the model has no trainable parameters")
    idle, paths, count = list(sizes), set(), 0
    flat = {name: torch.ones(weight.shape, dtype=torch.bool) for name, weight in specimen.trainable.items()}
    for trial in trials(specimen, training=True):
        idle, reached = _idle_in(trial, idle, flat)
        if not any(entries.any() for entries in flat.values()):
            break
        paths.add((trial.model.training, reached))
        count += 1
    # Such entries may be dead, or rows of an embedding or units of a ReLU that other inputs would use.
    resting = sum(int(entries.sum()) for name, entries in flat.items() if name not in idle) / sum(sizes.values())
    aside = f" Not judged: {percent(resting)} of the parameters lie in live tensors and had no slope in any trial."
    aside = aside if resting else ""
    if not idle:
        return Outcome("clear", f"All {len(sizes)} trainable tensors affect the output.{aside}")
    unreached = [name for name in idle if not any(name in path for _, path in paths)]
    # A model that routes its input may hold experts that none of these inputs chose.
    undecided = unreached if len(paths) > len({mode for mode, _ in paths}) else []
    dead = [name for name in idle if name not in undecided]
    doubt = f"the model picks its path by its input, and no trial reached {some(undecided)}"
    if not dead:
        raise NotRun(doubt)
    share = sum(sizes[name] for name in dead) / sum(sizes.values())
    kinds = {
        "Outside the computation": [name for name in dead if name in unreached],
        "Used, but cancelled": [name for name in dead if name not in unreached],
    }
    detail = (
        f"{len(dead)} of {len(sizes)} tensors, {percent(share)} of the parameters, had no effect in {count} trials."
    )
    detail += "".join(f" {kind}: {some(names)}." for kind, names in kinds.items() if names)
    return Outcome("found", detail + (f" Undecided: {doubt}." if undecided else "") + aside, share, dead)


def _idle_in(trial: Specimen, suspects: Sequence[str], flat: dict[str, Tensor]) -> tuple[list[str], frozenset[str]]:
    """The suspects that have no effect here, and every tensor that the output was computed from.

    Entries that have a slope here are struck from `flat`.
    """
    weights, output = trial.trainable, trial.everything()
    gradients, output = pulled_back(trial, output, weights), output.detach()
    tolerance = trial.nothing
    limit = tolerance * float(output.norm())

    def matter(names: Sequence[str]) -> bool:
        # A weight can act without a gradient: through a detach, a threshold or an argmax.
        moved = [weights[name] for name in names]
        shifts = [max(spread(weight), 1) * trial.noise(weight, draw) for draw, weight in enumerate(moved, 1)]
        with shifted(moved, shifts):
            try:
                return not relative_change(trial.everything(), output) <= tolerance
            except FAILURES:
                return True

    slopes = {name: slope for name, slope in gradients.items() if slope is not None}
    for name, slope in slopes.items():
        # A gradient that is not finite decides nothing, and is left to `matter`.
        flat[name] &= ~(slope.abs() > limit)
    return without_effect([name for name in suspects if flat[name].all()], matter), frozenset(slopes)
