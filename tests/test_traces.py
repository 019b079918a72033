"""The official port against what the authors' code computed. reference/README.md describes the traces."""

import pytest
import torch

import papergap
from faithful.recipe.steps import Batch
from faithful.stages import recording
from papergap.building import all_weights, upstream_side
from papergap.measure.distance import gradient
from papergap.training.loop import Stepper
from reference import recorded
from tests.support import COMMISSIONED, gap

TOLERANCE = 1e-4
CASES = [(m, case) for m in ("fouriergnn", "msgnet", "msgnet-tutorial", "stemgnn") for case in recorded.cases(m)]


def over(rows):
    return pytest.mark.parametrize("model, case, key", rows, ids=["-".join(filter(None, row)) for row in rows])


def keys(*prefixes):
    return [(m, case, key) for m, case in CASES for key in recorded.load(m, case) if key.startswith(prefixes)]


every_case = pytest.mark.parametrize("model, case", CASES)
# StemGNN's traces hold each training result twice: with the released gradient, and with the exact one.
both_gradients = over([(m, c, "") for m, c in CASES] + [(m, c, "exact/") for m, c in CASES if m == "stemgnn"])


def close(actual, expected, model):
    return gap(actual, expected, floor=1e-3 if model == "stemgnn" else 0) < TOLERANCE


@pytest.fixture
def port_of(device):
    def loaded(model, case, key=""):
        trace = recorded.load(model, case)
        port = papergap.from_upstream(model, trace.group("state"), **trace.args).to(device).eval()
        return trace, papergap.swap(port, "irfft-gradient") if key == "exact/" else port

    return loaded


def batch_of(arrays, port):
    like = next(port.parameters())
    return Batch(*(torch.tensor(arrays[key]).to(like) if key in arrays else None for key in ("x", "y", "x_mark")))


@every_case
@pytest.mark.parametrize("tracks_gradients", [True, False])
def test_forecast(model, case, tracks_gradients, port_of):
    trace, port = port_of(model, case)
    with torch.set_grad_enabled(tracks_gradients):
        assert close(port(*batch_of(trace, port).inputs), trace["forecast"], model)


@every_case
@pytest.mark.parametrize("tracks_gradients", [True, False])
def test_every_stage(model, case, tracks_gradients, port_of):
    trace, port = port_of(model, case)
    with recording() as stages, torch.set_grad_enabled(tracks_gradients):
        port(*batch_of(trace, port).inputs)
    assert [name for name, stage in trace.group("stage").items() if not close(stages[name], stage, model)] == []


@both_gradients
def test_every_gradient(model, case, key, port_of):
    trace, port = port_of(model, case, key)
    ours = {name: torch.zeros_like(weight) for name, weight in all_weights(port).items()}
    checkpoint = port.blueprint.audit.binding.checkpoints[upstream_side(port.blueprint)]
    grads, expected = checkpoint.to_upstream(ours | gradient(port, batch_of(trace, port))), trace.group(key + "grad")
    # MSGNet's key bias has gradient zero, so its recorded one is rounding noise.
    floor = {"fouriergnn": 0, "stemgnn": 1e-3}.get(model, max(abs(grad).max() for grad in expected.values()))
    assert [name for name in expected if not gap(grads[name], expected[name], floor) < TOLERANCE] == []
    assert [name for name in grads if name not in expected and grads[name].any()] == []


@both_gradients
def test_one_plain_step(model, case, key, port_of):
    trace, port = port_of(model, case, key)
    port.design.recipe.loss(port, batch_of(trace, port)).backward()
    torch.optim.SGD(port.parameters(), lr=trace.meta["sgd_lr"]).step()
    assert close(port(*batch_of(trace, port).inputs), trace[key + "forecast_after_sgd"], model)


@both_gradients
def test_the_recipes_optimiser_steps(model, case, key, port_of):
    trace, port = port_of(model, case, key)
    dtype = torch.float64 if model == "stemgnn" else torch.float32  # RMSprop magnifies float32 rounding
    stepper, steps, losses = Stepper(port.to(dtype)), trace.group("train"), []
    for step in range(len(steps["x"])):
        stepper.set_rate(float(steps["lr"][step]) if "lr" in steps else trace.meta["train"]["lr"])
        losses.append(stepper.step(batch_of({k: steps[k][step] for k in ("x", "y", "x_mark") if k in steps}, port)))
    assert close(losses, trace[key + "train/loss"], model)
    assert close(port(*batch_of(trace, port).inputs), trace[key + "train/forecast"], model)


def test_msgnets_schedule_gives_the_recorded_rates(port_of):
    trace, port = port_of("msgnet", "even-two-layers")
    rates = [1e-3 * port.design.recipe.schedule(step // 2) for step in range(6)]
    assert trace["train/lr"] == pytest.approx(rates)


def swapped_in(audit, key):
    if key.startswith("swap/") or "+" in key:
        return key.partition("/")[2].split("+")
    recorded = [audit.record(row["id"]) for row in COMMISSIONED if row["model"] == audit.name]
    same_weights = [r.id for r in recorded if r.swap and r.swap.kind == "same-weights" and not r.swap.variant]
    return same_weights + (["node-channels", "time-mixing-readout"] if key == "combo/paper" else [])


@over(keys("swap/", "combo/", "forecast_all_swaps"))
def test_swapped_forecast(model, case, key, port_of):
    trace, port = port_of(model, case)
    other = papergap.swap(port, *swapped_in(port.blueprint.audit, key))
    assert close(other(*batch_of(trace, port).inputs), trace[key], model)


@every_case
def test_a_round_trip_is_lossless(model, case, port_of):
    trace, port = port_of(model, case)
    state, given = papergap.to_upstream(port), trace.group("state")
    checkpoint = port.blueprint.audit.binding.checkpoints[upstream_side(port.blueprint)]
    assert checkpoint.settings(**checkpoint.arguments(port.design.sizes)) == checkpoint.settings(**trace.args)
    assert state.keys() == {*given, *trace.meta["omitted"]}
    assert [name for name, weight in given.items() if not torch.equal(state[name].cpu(), torch.tensor(weight))] == []


@over(keys("swap/"))
def test_swapping_back_restores_the_authors_weights(model, case, key, port_of):
    trace, port = port_of(model, case)
    id = key.removeprefix("swap/")
    state = papergap.to_upstream(papergap.swap(papergap.swap(port, id), id))
    assert all(torch.equal(state[name].cpu(), torch.tensor(weight)) for name, weight in trace.group("state").items())
