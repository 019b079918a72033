"""Where the paper is open: our reading beside another, at the same weights."""

import torch
from torch import nn

from faithful.msgnet.graph import Nodes
from papergap.audits.msgnet.probes.small import WIDTH, WINDOW, at_etth1, count, noise, small, steps_reached, with_parts
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.tools import SIDES, stages_of

FIRST_BLOCK = "layer0.scale0.graph"


def embedding_balance(lab: Lab) -> Figures:
    factor = WIDTH**0.5
    ours, other = (stages_of(small("paper", balance=each), noise())["forecast"] for each in (1.0, factor))
    return {"factor": factor, "change": relative_change(other, ours)}


def window_normalisation(lab: Lab) -> Figures:
    """The stage `head` is eq. 10 as it is printed."""
    model = small("paper")
    low, high = stages_of(model, noise()), stages_of(model, noise() + 1)
    return {
        "restored_rise": float((high["forecast"] - low["forecast"]).mean()),
        "literal_rise": float((high["head"] - low["head"]).abs().mean()),
        "change": relative_change(high["head"], high["forecast"]),
    }


def hop_set(lab: Lab) -> Figures:
    ours = stages_of(small("paper"), noise())[FIRST_BLOCK]

    def without(power: int) -> nn.Module:
        model = small("paper")
        model.get_parameter("layers.0.graphs.0.mixer.weight").data[:, power] = 0  # one column for each power
        return model

    others = {
        "without_zero": without(0),
        "without_two": without(2),
        "relu": with_parts(small("paper"), on_hops=lambda hops: Nodes(hops.expanded().relu())),
    }
    return {name: relative_change(stages_of(model, noise())[FIRST_BLOCK], ours) for name, model in others.items()}


def graph_mlp(lab: Lab) -> Figures:
    figures: Figures = {"window": WINDOW}
    for side in SIDES:
        figures[f"{side}_steps"] = steps_reached(small(side), WINDOW - 1, FIRST_BLOCK)
        figures[f"{side}_weights"] = count(at_etth1(side), "graphs.0.readout")
    return figures


def softmax_axis(lab: Lab) -> Figures:
    model = small("paper")
    by_rows = stages_of(model, noise())
    by_columns = stages_of(with_parts(model, normalise_adjacency=lambda scores: scores.softmax(0)), noise())
    keys = {"graph": "layer0.scale0.adjacency", "block": FIRST_BLOCK}
    return {name: relative_change(by_columns[key], by_rows[key]) for name, key in keys.items()}


class _InTurn(nn.ModuleList):
    """One attention for each scale. A layer calls its attention once a scale, in order."""

    calls = 0

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        self.calls += 1
        return self[(self.calls - 1) % len(self)](*inputs)


def shared_attention(lab: Lab) -> Figures:
    """The strongest scale keeps the shared weights, and the others draw their own."""
    shared, separate = small("paper"), small("paper")
    scales = shared.design.sizes.scales
    own = _InTurn(small("paper", seed=seed).get_submodule("layers.0.attention") for seed in range(scales))
    separate.set_submodule("layers.0.attention", own)
    return {
        "scales": scales,
        "shared_weights": count(shared, "attention"),
        "separate_weights": count(separate, "attention"),
        "change": relative_change(stages_of(separate, noise())["forecast"], stages_of(shared, noise())["forecast"]),
    }
