"""What the learned graphs can and cannot show."""

import torch

from papergap.audits.msgnet.probes.small import SERIES, graphs, listed, noise, sharpness, small, with_periods
from papergap.building import plan
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.tools import SIDES, stages_of


def other_periods(lab: Lab) -> Figures:
    periods, forced = (12, 6, 4), (5, 7, 9)
    figures: Figures = {"periods": listed(periods), "forced": listed(forced)}
    for side in SIDES:
        model = small(side)
        first, second = (stages_of(with_periods(model, *chosen), noise()) for chosen in (periods, forced))
        for stage in ("graph", "attention"):
            keys = [f"layer0.scale{i}.{stage}" for i in range(len(periods))]
            figures[f"{side}_{stage}"] = max(relative_change(second[key], first[key]) for key in keys)
    return figures


def relabelled_series(lab: Lab) -> Figures:
    order = torch.arange(SERIES).roll(1)
    figures: Figures = {}
    for side in SIDES:
        model = small(side)
        expected, state = stages_of(model, noise())["forecast"][..., order], model.state_dict()
        outputs = {name: weight[order] for name, weight in state.items() if name.startswith("projection.")}
        model.load_state_dict(state | outputs | {"embedding.kernel": state["embedding.kernel"][:, order]})
        figures[f"{side}_forecast"] = relative_change(stages_of(model, noise()[..., order])["forecast"], expected)

    trained = graphs(lab.trained("official"))
    start, other_start = (graphs(lab.build("official", seed=lab.seed + more)) for more in (0, 1))
    return figures | {"moved": relative_change(trained, start), "other_seed": relative_change(trained, other_start)}


def initial_sharpness(lab: Lab) -> Figures:
    nodes = 7
    widths = {name: plan("msgnet", "official", preset=name).options()["node_width"] for name in ("etth1", "flight")}
    # Many scales give many draws.
    models = {
        name: small("paper", series=nodes, node_width=width, window=48, scales=24, layers=3)
        for name, width in widths.items()
    }
    figures: Figures = {name: sharpness(graphs(model)) for name, model in models.items()}

    bound, generator = widths["etth1"] ** -0.5, torch.Generator().manual_seed(0)
    for name, weight in models["etth1"].state_dict().items():
        if ".adjacency." in name:
            weight.uniform_(-bound, bound, generator=generator)
    return figures | {"nodes": nodes, "uniform": sharpness(graphs(models["etth1"])), "equal": 1 / nodes}
