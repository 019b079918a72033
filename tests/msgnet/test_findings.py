"""Findings on the architecture, the claims and the open points."""

import numpy as np
import pytest
import torch
from pytest import approx

from faithful.stages import recording
from papergap.audits.msgnet.probes.published import stored

pytestmark = pytest.mark.discrepancy


def spectra(lab, side):
    """NumPy's amplitudes [batches, 32, T/2] of the whole trained model's embedding, on the release's test batches."""
    model = lab.trained(side)
    test = lab.splits(model).test[:128]
    with torch.no_grad(), recording() as stages:
        model(*test.batch().inputs)
    return np.abs(np.fft.rfft(stages["embedding"].double().numpy(), axis=1)).mean(2)[:, 1:].reshape(4, 32, 12)


def periods(amplitudes):
    return 24 // (np.argsort(-amplitudes)[..., :3] + 1)


def test_msgnet_batch_shared_periods(figures, lab):
    found = figures("msgnet", "batch-shared-periods")
    assert found["batched_leak"] > 1e-3
    assert found["alone_leak"] < 1e-6
    first = spectra(lab("msgnet"), "official")[0]
    assert found["windows"] == 32
    assert found["other_periods"] == (periods(first) != periods(first.mean(0))).any(1).mean() > 0

    model = lab("msgnet").trained("official")
    x, y, marks = lab("msgnet").splits(model).test[:32].batch()
    with torch.no_grad():
        batched, alone = model(x, marks), torch.cat([*map(model, x.split(1), marks.split(1), strict=True)])
    assert found["batched_mse"] == approx(float((batched - y).square().mean()), rel=2e-6)
    assert found["alone_mse"] == approx(float((alone - y).square().mean()), rel=2e-6)


def test_msgnet_saturated_scale_weights(figures, lab):
    found = figures("msgnet", "saturated-scale-weights")
    own, shared = (spectra(lab("msgnet"), side) for side in ("paper", "official"))
    chosen = {
        "paper": np.sort(own)[..., -3:],
        "official": np.take_along_axis(shared, np.argsort(shared.mean(1, keepdims=True))[..., -3:], -1),
    }
    for side, amplitudes in chosen.items():
        largest = np.exp(amplitudes).max(-1) / np.exp(amplitudes).sum(-1)
        assert found[f"{side}_largest"] == approx(largest.mean(), rel=1e-5)
        assert found[f"{side}_saturated"] == approx((largest > 0.99).mean())


def test_msgnet_graphs_tied_to_rank(figures, lab):
    found = figures("msgnet", "graphs-tied-to-rank")
    chosen = periods(spectra(lab("msgnet"), "official").mean(1))  # [batches, k]
    assert (found["batches"], found["choices"]) == (4, len(np.unique(chosen, axis=0)))
    commonest, counts = (np.array(found[key].replace(" and", ",").split(","), int) for key in ("commonest", "counts"))
    assert (chosen == commonest).sum(0).tolist() == counts.tolist() == [np.bincount(each).max() for each in chosen.T]


def test_msgnet_time_mixing_readout(figures):
    found = figures("msgnet", "time-mixing-readout")
    assert (found["readout"], found["graphs"], found["total"]) == (3 * (96 * 32 + 1) * 96, 3 * 2 * 7 * 10, 935_947)
    assert found["share"] == approx(0.946, abs=5e-4)


def test_msgnet_dead_parameters(figures):
    found = figures("msgnet", "dead-parameters")
    assert found["unreached"] == (96 + 1) * (96 + 96)
    assert (found["cancelled"], found["cancelled_names"]) == (32, "layers.0.attention.key.bias")


def test_msgnet_graphs_ignore_scale(figures):
    found = figures("msgnet", "graphs-ignore-scale")
    assert max(found["paper_graph"], found["official_graph"]) < 1e-12
    assert min(found["paper_attention"], found["official_attention"]) > 1e-3


def test_msgnet_nodes_are_not_series(figures):
    found = figures("msgnet", "nodes-are-not-series")
    assert max(found["paper_forecast"], found["official_forecast"]) < 1e-12
    assert 0 < found["moved"] < found["other_seed"] / 10


def test_msgnet_best_on_five(figures):
    found = figures("msgnet", "best-on-five")
    assert (found["first"], found["second"]) == (4, 3)
    assert 0 < found["weather_gap"] < 0.0005  # half of the table's last digit
    assert (found["ettm1_lead"], found["ettm2_lead"]) == approx((0.4000 - 0.3983, 0.2913 - 0.2875), abs=1e-4)


def test_msgnet_no_naive_baseline(figures, lab):
    found = figures("msgnet", "no-naive-baseline")
    assert found["exchange_best"] == "0.088, 0.176, 0.313 and 0.839"
    published = np.array([*stored("published")["mse"]["Exchange"].values()])
    assert (published > stored("benchmarks")["exchange"]["last_value_mse"]).all()
    values = lab("msgnet").table.values
    scaled = values / values[:560].std(0)
    errors = [scaled[origin : origin + 8] - scaled[origin - 1] for origin in range(640, 793, 4)]
    assert (found["windows"], found["last_value"]) == approx((len(errors), np.square(errors).mean()), rel=1e-5)
    assert found["official"] < found["last_value"]  # on cycles, unlike exchange rates


def test_msgnet_embedding_balance(figures):
    found = figures("msgnet", "embedding-balance")
    assert found["factor"] == 4
    assert found["change"] > 0.5


def test_msgnet_window_normalisation(figures):
    found = figures("msgnet", "window-normalisation")
    assert (found["restored_rise"], found["literal_rise"]) == approx((1, 0), abs=1e-9)


def test_msgnet_hop_set(figures):
    found = figures("msgnet", "hop-set")
    assert min(found.values()) > 1e-3
    assert found["without_zero"] > found["without_two"]  # each hop averages, so later ones are fainter


def test_msgnet_graph_mlp(figures):
    found = figures("msgnet", "graph-mlp")
    assert (found["paper_steps"], found["official_steps"]) == (1, found["window"])
    assert (found["paper_weights"], found["official_weights"]) == (32 + 1, (96 * 32 + 1) * 96)


def test_msgnet_softmax_axis(figures):
    found = figures("msgnet", "softmax-axis")
    assert found["graph"] > 0.1
    assert found["block"] > 1e-3


def test_msgnet_shared_attention(figures):
    found = figures("msgnet", "shared-attention")
    assert (found["shared_weights"], found["separate_weights"]) == (4 * 17 * 16, 3 * 4 * 17 * 16)
    assert found["change"] > 1e-3


def test_msgnet_initialisation(figures):
    found, random = figures("msgnet", "initialisation"), np.random.default_rng(0)
    for name, width in {"etth1": 10, "flight": 100}.items():
        links = np.exp(np.maximum(random.normal(size=(2000, 7, width)) @ random.normal(size=(2000, width, 7)), 0))
        assert found[name] == approx(np.median(links.max(-1) / links.sum(-1)), abs=0.05)
    assert found["uniform"] == approx(1 / 7, abs=0.03)
