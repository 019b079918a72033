"""What happens inside the model, on the lab's windows."""

import torch
from torch import Tensor
from torch.func import functional_call

from official_port.fouriergnn.checkpoint import join_operators, split_operators
from papergap.audits.fouriergnn.pictures import inner_products, output_products
from papergap.audits.fouriergnn.probes.tools import few_windows, rebuilt, spread_over_bins
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.tools import SIDES, cosine, ratio, stages_of


def split_relu(lab: Lab) -> Figures:
    positive_parts = (stages_of(lab.trained("official"), few_windows(lab))["layer1"] > 0).sum(-1)
    shares = positive_parts.flatten().bincount(minlength=3).double() / positive_parts.numel()
    return dict(zip(("zeroed", "turned", "kept"), shares.tolist(), strict=True))


def dead_parameters(lab: Lab) -> Figures:
    """The gradient with respect to every number that the authors' class stores, the port's buffers included."""
    model = lab.build("official")
    state = {key: value.requires_grad_() for key, value in join_operators(model.state_dict()).items()}
    loss = functional_call(model, split_operators(state), few_windows(lab)).square().sum()
    grads = torch.autograd.grad(loss, list(state.values()), materialize_grads=True)
    still = {key: grad == 0 for key, grad in zip(state, grads, strict=True)}
    off_diagonal = ~torch.eye(model.design.sizes.width, dtype=torch.bool)
    dead = sum(int((mask & off_diagonal).sum()) for key, mask in still.items() if key.startswith("operators."))
    stored = sum(value.numel() for value in state.values())
    idle = sum(int(mask.sum()) for mask in still.values()) - dead
    return {"stored": stored, "dead": dead, "share": dead / stored, "idle": idle}


@torch.no_grad()
def fixed_depth(lab: Lab) -> Figures:
    x = few_windows(lab)
    figures: Figures = {"orders": lab.sizes.orders}
    for side in SIDES:
        model = lab.trained(side)
        figures[side] = relative_change(rebuilt(model, orders=1)(x), model(x))
    return figures


def vanishing_depth(lab: Lab) -> Figures:
    x, last = few_windows(lab), f"layer{lab.sizes.orders}"
    stages = stages_of(lab.build("official"), x)
    return {
        "spectrum": spread_over_bins(stages["spectrum"]),
        "first": spread_over_bins(stages["layer1"]),
        "last": spread_over_bins(stages[last]),
        "silenced": float((stages[last].amax((0, 1)) <= lab.sizes.threshold).double().mean()),
        "last_trained": spread_over_bins(stages_of(lab.trained("official"), x)[last]),
    }


@torch.no_grad()
def first_node_spike(lab: Lab) -> Figures:
    model, x = lab.build("official"), few_windows(lab)
    unbiased = rebuilt(model)
    for key, weight in unbiased.state_dict().items():
        if key.startswith("biases."):
            weight.zero_()
    energy = (stages_of(unbiased, x)["nodes"] - stages_of(model, x)["nodes"]).square().sum((0, 2))  # [n]
    forecast = model(x)
    by_series = (unbiased(x) - forecast).norm(dim=(0, 1)) / forecast.norm(dim=(0, 1))  # [N]
    return {
        "nodes": len(energy),
        "at_first_node": ratio(energy[0], energy.sum()),
        "first_series": float(by_series[0]),
        "last_series": float(by_series[-1]),
        "median_series": float(by_series.quantile(0.5)),
    }


@torch.no_grad()
def series_order(lab: Lab) -> Figures:
    x = few_windows(lab)
    models = {side: lab.trained(side) for side in SIDES}
    changes = {side: relative_change(model(x.flip(-1)).flip(-1), model(x)) for side, model in models.items()}
    return {"series": x.shape[-1], **changes}


def qualitative_interpretation(lab: Lab) -> Figures:
    x = few_windows(lab)
    axis = 0 if x.shape[-1] > 3 else 1  # three series leave too few pairs to correlate
    learned, untrained = (output_products(model, x)[axis] for model in (lab.trained("official"), lab.build("official")))
    return {
        "between": ("series", "steps")[axis],
        "untrained": _correlation(learned, untrained),
        "inputs": _correlation(learned, inner_products(x.mT[..., None])[axis]),
    }


def _correlation(one: Tensor, other: Tensor) -> float:
    """Of two symmetric maps. The diagonal is left out: it is large in any map of inner products."""
    above = torch.ones_like(one, dtype=torch.bool).triu(1)
    one, other = (pairs - pairs.mean() for pairs in (one[above].double(), other[above].double()))
    return cosine(one, other)
