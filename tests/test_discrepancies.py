"""Every record that can be run: the two sides against each other, and a snapshot of what was measured."""

import functools

import pytest
import torch

import papergap
from faithful.recipe.steps import IN_ORDER
from papergap.blueprint import OTHER_SIDE, Blueprint
from papergap.building import live_parameters
from papergap.measure.output import Comparison
from papergap.report.entry import verdict
from papergap.report.text import percent
from papergap.training.calendar import calendar_features
from papergap.training.windows import Windows
from tests.support import RECORDS, TIMES, name_of, noise, telling

pytestmark = pytest.mark.discrepancy

ROUNDING = {"forecast": 1e-7, "gradient": 1e-7}
UNMOVED = ("neutral", "weights do not carry over")


def records(wanted):
    chosen = [(model, record) for model, record in RECORDS if wanted(record)]
    return pytest.mark.parametrize("model, record", chosen, ids=[name_of(*each) for each in chosen])


@functools.cache
def comparison(model, side, *swaps):
    built, rows = papergap.swap(telling(model, side), *swaps), noise(64, 5)
    window = built.design.sizes.window
    windows = Windows(rows, rows, calendar_features(built, TIMES[:64]), window, 3, range(window, 60, 10))
    return Comparison(built, windows.batch(windows.groups(IN_ORDER, 4)[0]), windows)


@functools.cache
def change(model, id, side, *company):
    found = comparison(model, side, *company).change(id)
    return found and found._asdict()


def shapes(model):
    return {name: weight.shape for name, weight in model.named_parameters()}


@records(lambda record: record.ends)
def test_differential(model, record):
    verdicts = {side: verdict(change(model, record.id, side), ROUNDING) for side in record.ends}
    start = comparison(model, record.ends[0]).model
    other = papergap.swap(start, record.id)
    assert other.design != start.design
    assert papergap.swap(other, record.id).design == start.design

    if company := record.swap.company:
        assert verdicts["official"] == "neutral"
        assert verdict(change(model, record.id, "official", *company), ROUNDING) not in UNMOVED
    elif record.swap.carry or "weights do not carry over" in verdicts.values():
        assert shapes(other) != shapes(start)
    elif record.id != "zero-degree-nan":  # it takes a row that dropout has emptied, which its probe provokes
        assert set(verdicts.values()) - set(UNMOVED)


@records(lambda record: record.swap and record.swap.carry and record.id != "gru-over-nodes")
def test_weights_that_carry_over_keep_the_forecast(model, record):
    """A conversion is exact in one direction at least, unless the swap wakes weights that were stored."""
    # The official readout has no weights for the padding steps that the paper's side passes through it.
    company = ["graph-before-fold"] * (record.id == "time-mixing-readout")
    changes = [change(model, record.id, side, *company) for side in record.ends]
    least = min(each["forecast"] for each in changes if each)
    assert (least > 1e-3) if record.id == "diagonal-weights" else (least < 1e-12)


@records(lambda record: record.swap and not record.swap.variant)
def test_each_end_takes_the_others_part(model, record):
    for side, other in OTHER_SIDE.items():
        start = Blueprint(model, side, record.swap.data_set)
        swapped, theirs = start.toggled(record.id).design().slots(), start.base(other, start.preset).slots()
        changed = {slot for slot, part in start.design().slots().items() if swapped[slot] != part}
        assert changed == set(record.swap.slots)
        assert all(swapped[slot] == theirs[slot] for slot in changed)


@records(lambda record: record.evidence != "observed")
def test_snapshot(model, record, figures, snapshot, record_property):
    changes = {side: change(model, record.id, side) for side in record.ends}
    headline = next((each for each in changes.values() if each), None)
    measured = {f"swap {side} {what}": size for side, each in changes.items() for what, size in (each or {}).items()}
    if record.ends:
        start = comparison(model, record.ends[0]).model
        measured["swap parameters"] = live_parameters(papergap.swap(start, record.id)) - live_parameters(start)
    outcome = verdict(headline, ROUNDING) if record.ends else f"{record.evidence} by its probe"
    if record.swap and record.swap.company:
        outcome += f" alone; matters with {', '.join(record.swap.company)}"
    record_property("discrepancy", (model, record.id, percent(headline["forecast"]) if headline else "", outcome))

    if record.probe:
        state = torch.get_rng_state()
        found = figures(model, record.id)
        assert torch.equal(state, torch.get_rng_state())
        assert {type(figure) for figure in found.values()} <= {int, float, str, bool}
        assert record.finding.format(**found) != record.finding
        measured |= {f"probe {name}": figure for name, figure in found.items()}
    assert measured == snapshot
