"""Which periods the trained models choose on the audited data, and how they weight them."""

from collections import Counter

import torch
from torch import Tensor

from papergap.audits.msgnet.probes.small import listed
from papergap.lab import Figures, Lab
from papergap.measure.leak import later_rows_effect
from papergap.measure.tools import SIDES, stages_of
from papergap.swapping import swap
from papergap.training.scores import predict, score
from papergap.training.splits import Splits

MOST_BATCHES = 16


def _test_batches(splits: Splits, most: int) -> list[Tensor]:
    """The origins of evenly spaced batches, each as the recipe forms it."""
    groups = splits.test.groups(splits.recipe.test_batches, splits.recipe.batch_size)
    return groups[:: -(-len(groups) // most)]


def _first_layer(lab: Lab, side: str, batches: list[Tensor], *swaps: str) -> tuple[list[Tensor], list[Tensor]]:
    """For each batch, the periods and the fusion weights [B, k] of the trained model."""
    # They depend on the embedding alone, so a model with little else finds them at a fraction of the cost.
    model = lab.build(side, "without-graph", "without-attention", *swaps, layers=1, feed_forward_width=1)
    trained = lab.trained(side).state_dict()
    model.load_state_dict({key: trained[key] for key in trained if key.startswith("embedding.")}, strict=False)
    test, periods, weights = lab.run(side).splits.test, [], []
    for origins in batches:
        found = stages_of(model, *test.batch(origins).inputs)
        weights.append(found["layer0.amplitudes"].softmax(1))
        periods.append(found["layer0.periods"].expand_as(weights[-1]))
    return periods, weights


def later_rows(lab: Lab) -> Figures:
    batched, splits = lab.trained("official"), lab.run("official").splits
    batches = _test_batches(splits, max(1, lab.caps.test_windows // splits.recipe.batch_size))
    shared, own = (
        torch.cat(_first_layer(lab, "official", batches, *ids)[0]) for ids in ((), ("batch-shared-periods",))
    )
    figures: Figures = {"windows": len(own), "other_periods": float((shared != own).any(1).double().mean())}
    for name, model in {"batched": batched, "alone": swap(batched, "batch-shared-periods")}.items():
        made = ((origins, predict(model, splits.test.batch(origins))) for origins in batches)
        figures[f"{name}_mse"] = score(made, splits).mse
        figures[f"{name}_leak"] = later_rows_effect(lab, model, splits.recipe.test_batches)
    return figures


def fusion_weights(lab: Lab) -> Figures:
    batches = _test_batches(lab.run("official").splits, MOST_BATCHES)
    figures: Figures = {"windows": sum(map(len, batches)), "scales": lab.sizes.scales}
    for side in SIDES:
        largest = torch.cat(_first_layer(lab, side, batches)[1]).amax(1).double()
        figures[f"{side}_largest"] = float(largest.mean())
        figures[f"{side}_saturated"] = float((largest > 0.99).double().mean())
    return figures


def served_periods(lab: Lab) -> Figures:
    batches = _test_batches(lab.run("official").splits, MOST_BATCHES)
    chosen = [tuple(periods[0].tolist()) for periods in _first_layer(lab, "official", batches)[0]]
    commonest, counts = zip(*(Counter(served).most_common(1)[0] for served in zip(*chosen, strict=True)), strict=True)
    return {
        "batches": len(batches),
        "choices": len(set(chosen)),
        "commonest": listed(commonest),
        "counts": listed(counts),
    }
