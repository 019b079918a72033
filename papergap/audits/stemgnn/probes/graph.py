"""What the learned graph does to a forecast, and how far it can be read as a picture of the data."""

import torch

from papergap.audits.stemgnn.probes.common import fresh, graph_stage, noise_batch
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.tools import SIDES, cosine
from papergap.swapping import swap
from papergap.training.scores import predict


def no_prior_graph(lab: Lab) -> Figures:
    learned = lab.trained("paper")
    batch, splits, given = lab.batch(learned), lab.splits(learned), swap(learned, "given-graph")
    rows = splits.training.inputs[: splits.borders.validation]
    graphs = {
        "uniform": torch.ones(lab.sizes.series, lab.sizes.series),
        # A constant series is correlated with nothing.
        "correlated": torch.atleast_2d(rows.T.double().corrcoef()).abs().nan_to_num(0),
    }
    reference, figures = predict(learned, batch), Figures()
    for name, graph in graphs.items():
        given.load_state_dict({"graph.given": graph}, strict=False)
        figures[name] = relative_change(predict(given, batch), reference)
    return figures


def _reaction_of_one_series(*swaps: str) -> float:
    model = fresh("official", *swaps, series=1).double()
    first, second = (predict(model, noise_batch(model, 4, seed)) for seed in (0, 1))
    return relative_change(second, first)


def level_blind(lab: Lab) -> Figures:
    model = lab.trained("official")
    (laplacian,) = graph_stage(model, lab.batch(model).x, "laplacian")
    length = len(laplacian) ** 0.5
    return {
        "shared": float(laplacian.sum(1).norm()) / length,
        "own": float(laplacian.norm()) / length,  # the root mean square over the N unit vectors
        "alone": _reaction_of_one_series(),
        "repaired": _reaction_of_one_series("chebyshev-zeroth-term"),
    }


def series_order_dependence(lab: Lab) -> Figures:
    figures = Figures()
    for side in SIDES:
        model = lab.trained(side)
        batch = lab.batch(model)
        backwards = predict(model, batch._replace(x=batch.x.flip(2)))
        figures[side] = relative_change(backwards.flip(2), predict(model, batch))
    return figures


def qualitative_interpretation(lab: Lab) -> Figures:
    """On the matrix that the release returns: the mean graph, made symmetric."""
    models = [lab.trained("official", seed=seed) for seed in (lab.seed, lab.seed + 1)]
    x = lab.batch(models[0]).x
    graphs = [graph_stage(model, x, "adjacency")[0] for model in models]
    uniform = torch.full_like(graphs[0], 1 / lab.sizes.series)
    return {
        "first": relative_change(graphs[0], uniform),
        "second": relative_change(graphs[1], uniform),
        # Each graph's mean is that of the uniform one, so this cosine is their correlation.
        "correlation": cosine(graphs[0] - uniform, graphs[1] - uniform),
    }
