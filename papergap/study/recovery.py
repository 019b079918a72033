"""How well a model finds the graph and the periods that were planted in the generated table."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from papergap.building import Model
from papergap.data.generated import PERIODS, planted_graph
from papergap.study.facts import facts_of
from papergap.training.splits import Splits

WINDOWS = 64
REPLACEMENTS = ("true", "identity", "random")


def true_graph(series: int) -> np.ndarray:
    """[N, N] of zeros and ones: the planted edges in both directions, and a loop at each node."""
    planted = planted_graph(series)
    return ((planted + planted.T + np.eye(series)) > 0).astype(float)


def random_graph(series: int, seed: int) -> np.ndarray:
    """The true graph with its nodes shuffled."""
    order = np.random.RandomState(seed).permutation(series)
    return true_graph(series)[np.ix_(order, order)]


def correlation_graph(splits: Splits) -> np.ndarray:
    rows = splits.training.inputs[: splits.borders.validation]
    return rows.double().T.corrcoef().abs().nan_to_num(0).numpy()


GRAPHS: dict[str, Callable[[Splits, int], np.ndarray]] = {
    "true": lambda splits, seed: true_graph(splits.observed.shape[1]),
    "identity": lambda splits, seed: np.eye(splits.observed.shape[1]),
    "random": lambda splits, seed: random_graph(splits.observed.shape[1], seed),
    "correlation": lambda splits, seed: correlation_graph(splits),
}


def give_graph(model: Model, graph: np.ndarray) -> None:
    weights: Tensor = torch.tensor(graph, dtype=torch.float32)
    if given := model.blueprint.audit.binding.given_graph:
        model.get_buffer(given[1]).copy_(weights)
    elif give := facts_of(model.blueprint.model).give_graph:
        give(model, weights)


def edge_auc(graph: np.ndarray) -> float:
    """The chance that a planted pair of series outweighs another pair, whatever the direction. Guessing gives 0.5."""
    pairs = np.triu_indices(len(graph), 1)
    weights, planted = (graph + graph.T)[pairs], true_graph(len(graph))[pairs] > 0
    return float((np.sign(weights[planted, None] - weights[~planted]).mean() + 1) / 2)


def of_model(model: Model, splits: Splits) -> dict[str, float]:
    facts, found = facts_of(model.blueprint.model), {}
    batch = splits.test.thinned(WINDOWS).batch(like=next(model.parameters()))
    try:
        if facts.graph:
            found["graph"] = edge_auc(facts.graph(model.eval(), batch))
        if facts.periods:
            shares = facts.periods(model.eval(), batch)
            found["periods"] = sum(shares.get(period, 0.0) for period in PERIODS)
    except FloatingPointError:  # a model that diverged has nothing to show
        pass
    return found


def of_plain_methods(splits: Splits) -> dict[str, float]:
    """Correlation for the graph; for the periods, the strongest frequencies of the raw windows, and a blind pick."""
    x = splits.test.thinned(WINDOWS).batch().x  # [B, T, N]
    amplitudes = torch.fft.rfft(x, dim=1).abs().mean(2)[:, 1:]  # [B, T/2]
    periods = x.shape[1] / torch.arange(1, amplitudes.shape[1] + 1)
    planted = torch.isin(periods, torch.tensor(PERIODS).float()).double()
    strongest = amplitudes.topk(min(len(PERIODS), len(periods))).indices
    return {
        "graph": edge_auc(correlation_graph(splits)),
        "periods": float(planted[strongest].mean()),
        "periods by chance": float(planted.mean()),
    }
