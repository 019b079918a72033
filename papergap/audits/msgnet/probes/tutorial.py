"""The teaching variant's architecture, under the same experiments as the other two sides."""

import torch
from torch import Tensor, nn

from papergap.audits.msgnet.probes.small import (
    ALL_SIDES,
    SERIES,
    WIDTH,
    WINDOW,
    count,
    moved,
    noise,
    small,
    standard_noise,
    steps_reached,
    with_periods,
)
from papergap.building import Model
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.tools import SIDES, stages_of


def _graph_block(model: Model) -> nn.Module:
    tutorial = model.blueprint.side == "tutorial"
    return model.get_submodule("blocks.0.graph_convs.0" if tutorial else "layers.0.graphs.0")


def _features(side: str) -> Tensor:
    """A layer's input: [1, T, D], or [1, T, N, D] in the teaching variant."""
    return noise(1, WINDOW, SERIES, WIDTH) if side == "tutorial" else noise(1, WINDOW, WIDTH)


def per_series_features(lab: Lab) -> Figures:
    altered = noise()
    altered[..., 0] = noise(seed=1)[..., 0]
    figures: Figures = {"series": SERIES}
    for side in ALL_SIDES:
        before, after = (stages_of(small(side), x) for x in (noise(), altered))
        nodes = "embedding" if side == "tutorial" else "layer0.scale0.nodes"  # both have the nodes on axis 2
        figures[f"{side}_values"] = before["embedding"][0].numel()
        figures[f"{side}_nodes"] = moved(after[nodes], before[nodes], axis=2)
    return figures


def no_position(lab: Lab) -> Figures:
    order = noise(WINDOW, seed=1).argsort()
    figures: Figures = {}
    for side in ALL_SIDES:
        plain, shuffled = (stages_of(small(side), x)["embedding"] for x in (noise(), noise()[:, order]))
        figures[side] = relative_change(shuffled[:, order.argsort()], plain)
    return figures


def parallel_graphs(lab: Lab) -> Figures:
    figures: Figures = {}
    for side in ALL_SIDES:
        model = small(side)
        before = stages_of(model, noise())["layer0.scale1.graph"]
        factor = "nodevec1" if side == "tutorial" else "adjacency.receivers"
        _graph_block(model).get_parameter(factor).data.neg_()
        figures[side] = relative_change(stages_of(model, noise())["layer0.scale1.graph"], before)
    return figures


@torch.no_grad()
def graph_block(lab: Lab) -> Figures:
    """An affine map takes the midpoint of two inputs to the midpoint of their outputs."""
    figures: Figures = {}
    for side in ALL_SIDES:
        block = _graph_block(small(side))
        figures[f"{side}_weights"] = count(block)
        if side != "paper":
            block.set_submodule("norm" if side == "tutorial" else "close.norm", nn.Identity())
        steps = _features(side)
        middle = block(torch.zeros_like(steps))
        figures[f"{side}_bend"] = relative_change((block(steps) + block(-steps)) / 2, middle)
    return figures


@torch.no_grad()
def attention(lab: Lab) -> Figures:
    """Change the last step of the first segment, in the teaching variant for one series only."""
    period = 6
    figures: Figures = {"period": period, "series": SERIES}
    for side in SIDES:
        # Without the graph block, whose readout would carry the change to every step.
        model = with_periods(small(side, "without-graph", scales=1), period)
        figures[f"{side}_steps"] = steps_reached(model, period - 1, "layer0.scale0.attention")

    steps, altered = _features("tutorial"), _features("tutorial")
    altered[0, period - 1, 0] += 1
    attend = small("tutorial").get_submodule("blocks.0.attn")
    before, after = attend(steps, period), attend(altered, period)
    return figures | {"tutorial_steps": moved(after, before, axis=1), "tutorial_series": moved(after, before, axis=2)}


def _norms_called(model: Model) -> list[nn.Module]:
    called: list[nn.Module] = []
    for module in model.modules():
        if isinstance(module, nn.LayerNorm):
            module.register_forward_hook(lambda module, *_: called.append(module))
    stages_of(model, noise())
    return called


def norms(lab: Lab) -> Figures:
    layers, scales = 2, 3
    figures: Figures = {"layers": layers, "scales": scales}
    for side in ALL_SIDES:
        called = _norms_called(small(side, layers=layers, scales=scales))
        figures |= {f"{side}_calls": len(called), f"{side}_norms": len(set(called))}
    return figures


def window_scale(lab: Lab) -> Figures:
    faint = 1e-4

    def normalised(side: str, deviation: float) -> Tensor:
        return stages_of(small(side), deviation * standard_noise())["normalised"]

    return {
        "faint": faint,
        **{f"{side}_faint": float(normalised(side, faint).std(correction=0)) for side in ALL_SIDES},
        "ordinary": relative_change(normalised("tutorial", 1), normalised("official", 1)),
    }
