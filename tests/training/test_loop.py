import math

import pytest
import torch

from papergap import InputError, load
from papergap.data.generated import generated_table
from papergap.foreign.memory import peak_bytes
from papergap.measure.cost import costs
from papergap.measure.distance import gradient
from papergap.training import loop
from papergap.training.job import prepare, train_into
from papergap.training.loop import Run
from papergap.training.splits import split

TABLE = generated_table(rows=260, series=3)
SMALL = {"fouriergnn": {"width": 8}, "msgnet": {"width": 8, "heads": 2}, "stemgnn": {"channels": 2}}


def small(model, side="official", **options):
    return prepare(model, TABLE, side, **{"window": 8, "horizon": 2, "epochs": 3} | SMALL[model] | options)


def run_of(model):
    return Run(model, split(model, TABLE))


@pytest.mark.parametrize("model", SMALL)
def test_a_stopped_run_resumes_to_the_same_result(model, tmp_path, monkeypatch):
    _, whole = train_into(tmp_path / "whole", small(model), TABLE)
    step, steps = Run.step, []

    def failing(run, batch):
        steps.append(len(run.history))
        if steps[-3:] == [2, 2, 2]:
            raise KeyboardInterrupt
        return step(run, batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Run, "step", failing)
        train_into(tmp_path / "stopped", small(model), TABLE)
    steps.clear()
    monkeypatch.setattr(Run, "step", lambda run, batch: steps.append(len(run.history)) or step(run, batch))
    _, resumed = train_into(tmp_path / "stopped", small(model), TABLE)
    assert set(steps) == {2}
    assert resumed == whole
    ours, theirs = (load(tmp_path / name).state_dict() for name in ("whole", "stopped"))
    assert all(torch.equal(weight, theirs[name]) for name, weight in ours.items())


def test_another_run_never_overwrites_a_folder(tmp_path):
    train_into(tmp_path, small("fouriergnn", epochs=2), TABLE)
    before = (tmp_path / "checkpoint.safetensors").read_bytes()
    with pytest.raises(InputError, match="other settings or data"):
        train_into(tmp_path, small("fouriergnn", epochs=2, seed=1), TABLE)
    with pytest.raises(InputError, match="after 2 epochs"):
        train_into(tmp_path, small("fouriergnn", epochs=1), TABLE)
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == before


@pytest.mark.parametrize("model, side, kept, epochs", [("msgnet", "official", 1, 5), ("fouriergnn", "official", 6, 7)])
def test_the_recipe_chooses_the_epoch_and_when_to_stop(model, side, kept, epochs, monkeypatch):
    errors, run, weights = iter([3, 1, 2, 2, 2, 0, 5]), run_of(small(model, side, epochs=7)), []
    monkeypatch.setattr(loop, "validation_error", lambda *_: next(errors))
    while not run.finished:
        run.epoch()
        weights.append(next(run.model.parameters()).clone())
    assert len(run.history) == epochs
    assert torch.equal(next(run.complete().parameters()), weights[kept])
    assert run.history[-1].rate == run.recipe.learning_rate * {"msgnet": 1 / 8, "fouriergnn": 1 / 2}[model]


@pytest.mark.parametrize("side", ["paper", "official"])
@pytest.mark.parametrize("model", SMALL)
def test_each_side_learns(model, side):
    run = run_of(small(model, side, learning_rate=1e-4 if (model, side) == ("fouriergnn", "official") else 3e-3))
    run.complete()
    assert run.history[-1].loss < 0.95 * run.history[0].loss


def test_a_run_that_diverges_is_a_result(tmp_path):
    _, summary = train_into(tmp_path, small("fouriergnn", learning_rate=1e30), TABLE)
    assert "diverged" in summary["remarks"][0]
    assert math.isfinite(summary["scores"]["leak-free"]["mae"])


@pytest.mark.parametrize("side", ["paper", "official"])
@pytest.mark.parametrize("model", SMALL)
def test_the_memory_estimate_is_near_the_measured_peak(model, side):
    table = generated_table(rows=1200, series=30)
    built = prepare(model, table, side)
    peaks = [peak_bytes(lambda n=n: gradient(built, split(built, table).training[:n].batch())) for n in (8, 24)]
    estimate = 4 * built.blueprint.audit.binding.activations(built.design)
    assert 1 / 2 < estimate / ((peaks[1] - peaks[0]) / 16) < 4


@pytest.mark.parametrize(
    "start",
    [torch.ones(2, 3), torch.ones(3, 2).T, torch.ones(2, 3, dtype=torch.complex64)],
    ids=["plain", "transposed", "complex"],
)
def test_adam_moves_any_weight_as_torchs_default_does(start):
    model = small("msgnet")
    model.extra, twin = (torch.nn.Parameter(start.clone()) for _ in range(2))
    optimisers = loop.Stepper(model).optimiser, torch.optim.Adam([twin], lr=model.design.recipe.learning_rate)
    for weight, optimiser in zip((model.extra, twin), optimisers, strict=True):
        weight.grad = torch.arange(-2, 4).view(2, 3).to(start.dtype)
        optimiser.step()
    assert not torch.equal(twin, start)
    torch.testing.assert_close(model.extra, twin, rtol=0, atol=2e-7)


def test_a_model_whose_gradient_is_not_finite_is_not_timed():
    sound, spoilt = small("fouriergnn"), small("fouriergnn")
    spoilt.output.bias.register_hook(lambda grad: grad * math.nan)
    batch = split(sound, TABLE).training[:2].batch()
    assert list(costs({"sound": (sound, batch), "spoilt": (spoilt, batch)}, 2, lambda: None)) == ["sound"]
