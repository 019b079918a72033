"""The paper's claims about its operator, tested as identities in float64."""

import torch

from faithful.design import Forecaster
from papergap.audits.fouriergnn.probes.equation import Reading, complex_weights
from papergap.audits.fouriergnn.probes.tools import few_windows, rebuilt
from papergap.lab import Figures, Lab
from papergap.measure.distance import relative_change
from papergap.measure.tools import SIDES, noise, ratio, stages_of
from papergap.swapping import swap

# Far above any spectrum of scaled values, and low enough for float64 to keep the signal beside it.
OPEN_BIAS = 1e6


@torch.no_grad()
def diagonal_weights(lab: Lab) -> Figures:
    model, x = lab.trained("official"), few_windows(lab)
    full = swap(model, "diagonal-weights")
    forecast, woken = model(x), full(x)
    for key, weight in full.state_dict().items():
        if key.startswith("operators."):
            weight *= torch.eye(model.design.sizes.width)
    return {"woken": relative_change(woken, forecast), "zeroed": relative_change(full(x), forecast)}


@torch.no_grad()
def rank_one_embedding(lab: Lab) -> Figures:
    full, diagonal = (swap(lab.trained("paper"), "nested-activation").double() for _ in range(2))
    state = diagonal.state_dict()
    row = state["embedding.weight"][0].cdouble()  # u_0 = e, [d]
    for k, operator in enumerate(complex_weights(state, "operators")):
        following = row @ operator
        state[f"operators.{k}.weight"].copy_(torch.view_as_real(following / row).T.diag_embed())
        row = following
    x = few_windows(lab).double()
    # The paper's side is folded by this very identity, so it is put to the unfolded equation.
    plain = [Reading().forecast(model.state_dict(), x) for model in (diagonal, full)]
    return {"running_product": relative_change(*plain), "nested": relative_change(diagonal(x), full(x))}


def shared_operator_mixing(lab: Lab) -> Figures:
    x = few_windows(lab)[:1].double()
    figures: Figures = {"nodes": x.numel()}
    for side in SIDES:
        model = rebuilt(lab.trained(side)).double()
        figures[side] = share_at_other_nodes(model, x)
        figures[f"{side}_linear"] = share_at_other_nodes(with_open_relus(model), x)
    return figures


def with_open_relus(model: Forecaster) -> Forecaster:
    """Raises the biases in place until no ReLU cuts anything, which leaves the operators alone at work."""
    for key, weight in model.state_dict().items():
        if key.startswith(("biases.", "order_zero.")):
            weight += OPEN_BIAS
    return model


def share_at_other_nodes(model: Forecaster, x: torch.Tensor) -> float:
    """Raise the last value of a window [1, T, N] by 1: the share of the squared response that is elsewhere."""
    moved = x.clone()
    moved[0, -1, -1] += 1
    energy = (stages_of(model, moved)["nodes"] - stages_of(model, x)["nodes"]).square().sum((0, 2))  # [n]
    return ratio(energy[:-1].sum(), energy.sum())


def all_ones_graph(lab: Lab) -> Figures:
    nodes, width = 60, 16
    x, weights = noise(nodes, width), noise(width, width, seed=1)
    spectrum = torch.fft.fft(x, dim=0)

    def unexplained(adjacency: torch.Tensor) -> float:
        """What the least-squares S leaves of the right side of eq. 5."""
        wanted = torch.fft.fft(adjacency @ x @ weights, dim=0)
        nearest = spectrum @ torch.linalg.pinv(spectrum) @ wanted
        return ratio((nearest - wanted).norm(), wanted.norm())

    return {
        "nodes": nodes,
        "width": width,
        "all_ones": unexplained(x.new_ones(nodes, nodes)),
        "identity": unexplained(torch.eye(nodes, dtype=x.dtype)),
    }
