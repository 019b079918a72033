"""Where the paper is open: the same weights under our reading and under another."""

from collections.abc import Mapping

import torch
from torch import Tensor

from papergap.audits.fouriergnn.probes.equation import Reading
from papergap.audits.fouriergnn.probes.tools import few_windows, rebuilt, spread_over_bins
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.tools import noise, ratio, stages_of


@torch.no_grad()
def _change(lab: Lab, reading: Reading, state: Mapping[str, Tensor] | None = None) -> float:
    model, x = lab.trained("paper"), few_windows(lab)
    return relative_change(reading.forecast(state or model.state_dict(), x), model(x))


def complex_activation(lab: Lab) -> Figures:
    return {"change": _change(lab, Reading(activation=lambda z: z * ((z.real >= 0) & (z.imag >= 0))))}


def flatten_order(lab: Lab) -> Figures:
    return {"change": _change(lab, Reading(node_axes="tn"))}


def dft_scaling(lab: Lab) -> Figures:
    return {"change": _change(lab, Reading(dft_scale="backward"))}


def complex_inverse(lab: Lab) -> Figures:
    mixed = stages_of(lab.trained("paper"), few_windows(lab))["mixed"]
    nodes = torch.fft.ifft(torch.view_as_complex(mixed.double().contiguous()), dim=1)  # [B, n, d]
    return {
        "discarded": ratio(nodes.imag.square().sum(), nodes.abs().square().sum()),
        "change": _change(lab, Reading(make_real=torch.abs)),
    }


def head_input_layout(lab: Lab) -> Figures:
    model, step_by_step = lab.trained("paper"), Reading(head_axes="td")
    state = model.state_dict()
    columns = state["hidden1.weight"].unflatten(1, (model.design.sizes.width, -1)).mT.flatten(1)
    return {
        "as_loaded": _change(lab, step_by_step),
        "reordered": _change(lab, step_by_step, state | {"hidden1.weight": columns}),
    }


def complex_bias_layout(lab: Lab) -> Figures:
    """Fit one bias to a target in both storages, with the recipe's optimiser."""
    steps, start, target = 10, noise(2, 16), torch.complex(*noise(2, 16, seed=1))
    rows, joined = start.clone().requires_grad_(), torch.complex(*start).requires_grad_()
    optimiser = lab.blueprint("paper").design().recipe.optimiser([rows, joined], lr=0.01)
    for _ in range(steps):
        optimiser.zero_grad()
        torch.stack([torch.complex(*rows) - target, joined - target]).abs().square().sum().backward()
        optimiser.step()
    return {
        "steps": steps,
        "moved": relative_change(rows, start),
        "apart": relative_change(torch.view_as_real(joined).T, rows),
    }


@torch.no_grad()
def initialisation(lab: Lab) -> Figures:
    model, x = lab.build("paper"), few_windows(lab)
    sizes, other = model.design.sizes, rebuilt(model)
    # A complex d × d matrix of this deviation keeps the variance of its input.
    deviation = (2 * sizes.width) ** -0.5
    for key, weight in other.state_dict().items():
        if key.startswith("operators."):
            weight *= deviation / weight.std()
    ours, others = (spread_over_bins(stages_of(one, x)[f"layer{sizes.orders}"]) for one in (model, other))
    return {"deviation": deviation, "ours": ours, "other": others, "change": relative_change(other(x), model(x))}
