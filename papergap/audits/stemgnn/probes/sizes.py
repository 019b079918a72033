"""Parameters and arithmetic, counted on models of stated sizes."""

import math

import torch

from faithful.stages import recording
from papergap.audits.stemgnn.probes.common import flat, fresh, graph_stage, noise_batch
from papergap.building import Model, live_parameters, unread_weights
from papergap.lab import Figures, Lab
from papergap.measure.distance import gradient
from papergap.measure.tools import SIDES

ECG_SERIES = 140
PEMS03_SERIES = 358  # the paper's largest graph
FEW_SERIES = 4

# App. D: the two ends of the search.
SEARCHED = {
    "smallest": {"attention_width": 16, "channels": 16, "kernel_size": 3},
    "largest": {"attention_width": 128, "channels": 128, "kernel_size": 12},
}


def dead_parameters(lab: Lab) -> Figures:
    """By the true gradient: the released one also reaches weights that no forecast reads."""
    figures = Figures(series=ECG_SERIES)
    for name, swaps in {"dead": ["irfft-gradient"], "untrained": []}.items():
        model = fresh("official", *swaps, series=ECG_SERIES).double()
        unread = len(flat(unread_weights(model)))
        figures[name] = int((flat(gradient(model, noise_batch(model, 1))) == 0).sum()) + unread
    total = live_parameters(model) + unread
    return figures | {"total": total, "share": int(figures["dead"]) / total}


def _gru_weights(model: Model, containing: str = "") -> int:
    state = model.state_dict()
    return sum(state[key].numel() for key in state if key.startswith("graph.encoder.") and containing in key)


def gru_size(lab: Lab) -> Figures:
    counts = {"few": ECG_SERIES, "many": PEMS03_SERIES}
    figures = Figures(counts)
    for side in SIDES:
        for name, series in counts.items():
            figures[f"{side}_{name}"] = _gru_weights(fresh(side, series=series, channels=1))
    return figures


def _laplacians(side: str, windows: int) -> int:
    """How many are formed for one batch's forecast."""
    model = fresh(side, series=FEW_SERIES, channels=1)
    with torch.no_grad(), recording() as stages:
        model(noise_batch(model, windows).x)
    return stages["laplacian"].numel() // FEW_SERIES**2


def cubic_cost(lab: Lab) -> Figures:
    """From the sizes of weights and stages, which are the release's. A count of operations would be the port's."""
    half, whole = (fresh("official", series=series, channels=1) for series in (PEMS03_SERIES // 2, PEMS03_SERIES))
    # The GRU takes one step for each series, and each step multiplies by every weight once.
    fewer, products = (model.design.sizes.series * _gru_weights(model, "weight") for model in (half, whole))
    windows = whole.design.recipe.batch_size
    attention = graph_stage(whole, noise_batch(whole, 1).x, "attention").float()
    return {
        "series": PEMS03_SERIES,
        "million_products": products / 1e6,
        "growth": products / fewer,
        "windows": windows,
        "megabytes": windows * attention.nbytes / 1e6,
    } | {side: _laplacians(side, windows) for side in SIDES}


@torch.no_grad()
def _loss(model: Model) -> float:
    return float(model.design.recipe.loss(model, noise_batch(model, 2)))


def search_unreleased(lab: Lab) -> Figures:
    variants = [id for id, record in lab.audit.records.items() if record.kind == "variant"]
    ablated = [fresh("paper", id, series=FEW_SERIES) for id in variants]
    ablated.append(fresh("paper", series=FEW_SERIES, backcast_weight=0.0))
    whole = _loss(fresh("paper", series=FEW_SERIES))
    ends = {name: fresh("paper", series=FEW_SERIES, **sizes) for name, sizes in SEARCHED.items()}
    return {
        "ablations": len(ablated),
        "effective": sum(math.isfinite(loss) and loss != whole for loss in map(_loss, ablated)),
        "running": sum(math.isfinite(_loss(model)) for model in ends.values()),
    } | {name: live_parameters(model) for name, model in ends.items()}
