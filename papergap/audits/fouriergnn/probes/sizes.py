"""Counts of weights and bytes."""

import torch
from torch import Tensor

from faithful.design import Design
from official_port.fouriergnn.checkpoint import join_operators
from papergap.audits.fouriergnn.probes.tools import few_windows
from papergap.building import plan
from papergap.lab import Figures, Lab
from papergap.measure.tools import SIDES, stages_of

SERIES = {"ecg": 140, "covid": 55}


def _shapes(design: Design) -> dict[str, Tensor]:
    """A design's state without its values, with whole operators as the authors count them."""
    with torch.device("meta"):
        return join_operators(design.skeleton(design).state_dict())


def _stored(design: Design) -> int:
    return sum(value.numel() for value in _shapes(design).values())


def no_adjacency(lab: Lab) -> Figures:
    designs = {side: lab.blueprint(side).design() for side in SIDES}
    return {f"{side}_{n}": _stored(design.fill(series=n)) for side, design in designs.items() for n in (2, 2000)}


def parameter_counts(lab: Lab) -> Figures:
    """In millions, at the published sizes."""
    counts = {}
    for name, series in SERIES.items():
        text, code = (plan(lab.audit.name, side, preset=name).setting(series=series) for side in SIDES)
        counts[f"{name}_text"], counts[f"{name}_code"] = _stored(text.design()), _stored(code.design())
        # With time reduced to 8, which is what fits the counts of the shared operator.
        separate = _shapes(text.toggled("per-frequency-operator").design().fill(reduced_steps=8))
        counts[f"{name}_full"] = sum(value.numel() for value in separate.values())
        counts[f"{name}_half"] = sum(
            (value[:, : value.shape[1] // 2 + 1] if key.startswith("operators.") else value).numel()
            for key, value in separate.items()
        )
    return {name: count / 1e6 for name, count in counts.items()}


def head_input_size(lab: Lab) -> Figures:
    design = lab.blueprint("official").design()
    reduced, whole = (_shapes(one)["hidden1.weight"].numel() for one in (design, design.fill(reduced_steps=None)))
    sizes = design.sizes
    return {"window": sizes.window, "steps": sizes.reduced_steps or sizes.window, "reduced": reduced, "whole": whole}


def dead_allocations(lab: Lab) -> Figures:
    model = lab.trained("official")
    real_part = stages_of(model, few_windows(lab)[:1])["spectrum"][..., 0]  # [1, m, d]
    batch = model.design.recipe.batch_size
    return {"batch": batch, "megabytes": 6 * batch * real_part.nbytes / 1e6}


def memory_cost(lab: Lab) -> Figures:
    """In megabytes, what autograd keeps for a further window; the weights are kept once, and so cancel."""
    x = few_windows(lab)[:1].clone()
    spectrum = stages_of(lab.trained("official"), x)["spectrum"]
    figures: Figures = {"input_kilobytes": x.nbytes / 1e3, "spectrum": spectrum.nbytes / 1e6}
    for side in SIDES:
        model = lab.build(side)
        figures[side] = (_saved_bytes(model, x.repeat(4, 1, 1)) - _saved_bytes(model, x.repeat(2, 1, 1))) / 2e6
    return figures


def _saved_bytes(model: torch.nn.Module, x: Tensor) -> int:
    storages = {}

    def keep(tensor: Tensor) -> Tensor:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor.detach()

    with torch.enable_grad(), torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        model(x)
    return sum(storage.nbytes() for storage in storages.values())
