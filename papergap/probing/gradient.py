"""Whether the gradient of each trainable tensor is that of the forward pass."""

from collections import defaultdict
from typing import Literal

import torch
from torch import Tensor

from papergap.probing.outcome import NotRun, Outcome
from papergap.probing.specimen import Specimen, pulled_back, spread
from papergap.probing.trials import shifted
from papergap.report.text import percent, some

# The step, as a share of a weight's size, and the share by which two slopes may differ.
WIDE, NARROW = (1e-6, 1e-4), (4e-3, 2e-2)
POINTS = 4
MARGIN = 10  # how many times its own uncertainty a gap must be
Answer = Literal["agrees", "differs", "flat", "unsure"]


def gradient(specimen: Specimen) -> Outcome:
    names = list(specimen.trainable)
    if not names:
        raise NotRun("the model has no trainable parameters")
    gaps: dict[str, list[float]] = defaultdict(list)
    answers: dict[str, Answer] = {}
    for draw in range(1, POINTS + 1):
        # Initial weights often sit exactly on a kink, such as a zero bias before a ReLU.
        point = specimen.stirred(draw)
        point = point if point.attempt() is not None else specimen
        pending = [name for name in names if answers.get(name) != "agrees" and len(gaps[name]) < 2]
        if not pending:
            break
        output = point.everything()
        slopes = pulled_back(point, output, point.trainable)
        for name in pending:
            answers[name], gap = _compare(point, point.trainable[name], slopes[name], output.detach(), draw)
            gaps[name] += [gap] if answers[name] == "differs" else []
    if wrong := [name for name in names if len(gaps[name]) >= 2]:
        worst = max(min(gaps[name]) for name in wrong)
        detail = f"The gradient of {len(wrong)} of {len(names)} tensors is off, by up to {percent(worst)} of the slope"
        return Outcome("found", f"{detail}, in {specimen.precision}: {some(wrong)}.", worst, wrong)
    agree, flat = (sum(answer == kind for answer in answers.values()) for kind in ("agrees", "flat"))
    unsure = len(names) - agree - flat
    if agree <= unsure:
        raise NotRun(f"finite differences in {specimen.precision} settle only {agree} of {len(names)} tensors")
    allowed = percent((WIDE if specimen.wide else NARROW)[1])
    detail = f"{agree} of {len(names)} tensors agree within {allowed} in {specimen.precision}"
    rest = {"no slope above rounding": flat, "no stable finite difference": unsure}
    return Outcome("clear", detail + "".join(f"; {count} with {why}" for why, count in rest.items() if count) + ".")


def _compare(point: Specimen, weight: Tensor, slope: Tensor | None, output: Tensor, draw: int) -> tuple[Answer, float]:
    """Along one random direction. The gap is a share of the larger slope."""
    step, allowed = WIDE if point.wide else NARROW
    direction = spread(weight) * point.noise(weight, draw)
    mixture = point.noise(output, 0).double()
    claimed = 0.0 if slope is None else float(torch.real((slope.conj() * direction).sum()))

    def rise(length: float) -> float:
        with shifted([weight], [length * direction]):
            return float((point.everything().double() - output.double()) @ mixture) / length

    coarse = (rise(step) + rise(-step)) / 2
    rounding = point.rounding * float(output.norm()) / step
    if not torch.tensor(claimed).double().isfinite():
        return "differs" if abs(coarse) < torch.inf else "unsure", 1.0
    size = max(abs(claimed), abs(coarse))
    if size <= MARGIN * rounding:
        return "flat", 0.0
    if abs(claimed - coarse) <= allowed * size:
        return "agrees", 0.0
    # At a kink the two sides disagree, and across a jump the two step lengths do.
    right, left = rise(step / 4), rise(-step / 4)
    fine = (right + left) / 2
    gap, size = abs(claimed - fine), max(abs(claimed), abs(fine))
    if gap <= allowed * size:
        return "agrees", 0.0
    uncertainty = abs(right - left) + abs(fine - coarse) + 4 * rounding
    return ("differs", gap / size) if gap > MARGIN * uncertainty else ("unsure", 0.0)
