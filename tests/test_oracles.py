"""The oracles against the paper-side arrays of the traces, which a separate implementation produced."""

import numpy as np
import pytest

from reference import fouriergnn, msgnet, recorded, stemgnn
from tests.support import gap

# FourierGNN's results were computed in float64 and rounded once to float32.
STORED_IN_FLOAT32 = 2.0**-24
FLOAT64 = 1e-14
# An eigenvector's rounding error grows as the nearest other eigenvalue comes closer.
EIGENBASIS = 1e-11

STAMPS = "enc_embedding.temporal_embedding"


def in_float64(arrays):
    return {name: array.astype(np.float64) for name, array in arrays.items()}


def fouriergnn_weights(trace):
    weights = in_float64(trace.group("state"))
    return weights | {"b0": np.zeros_like(weights["b1"])}


def msgnet_weights(trace):
    """Cut the authors' weights down to the paper's shapes, as `combo/paper` was."""
    weights = in_float64(trace.group("state"))
    series, features = weights["projection.weight"].shape
    for graph in [key.removesuffix(".nodevec1") for key in weights if key.endswith(".nodevec1")]:
        kernel = weights.pop(f"{graph}.start_conv.weight")[0, 0, :, 0]
        band = np.zeros((series, features))
        for n in range(series):
            band[n, n : n + len(kernel)] = kernel
        weights[f"{graph}.node_projection"] = band

        mixer = f"{graph}.gconv1.mlp.mlp.weight"
        weights[mixer] = weights[mixer][:, :: trace.args["conv_channel"]]

        readout = weights.pop(f"{graph}.end_conv.weight")[:, :, 0]
        weights[f"{graph}.readout.weight"] = np.einsum("tst->ts", readout).mean(axis=0)
        weights[f"{graph}.readout.bias"] = weights.pop(f"{graph}.end_conv.bias").mean(keepdims=True)
    return weights


def msgnet_stamps(trace, weights):
    """The time-stamp term of the two encodings that the paper does not have."""
    marks = trace.get("x_mark")
    if marks is None or trace.args["embed"] == "learned":
        return None
    if trace.args["embed"] == "timeF":
        return marks @ weights[f"{STAMPS}.embed.weight"].T
    return sum(
        weights[f"{STAMPS}.{field}_embed.emb.weight"][marks[..., column].astype(int)]
        for column, field in enumerate(["month", "day", "weekday", "hour"])
    )


@pytest.mark.parametrize("case", recorded.cases("fouriergnn"))
def test_fouriergnn_forecast(case):
    trace = recorded.load("fouriergnn", case)
    forecast = fouriergnn.forecast(fouriergnn_weights(trace), trace["x"])
    assert gap(forecast, trace["forecast_all_swaps"]) < STORED_IN_FLOAT32


def test_fouriergnn_without_time_reduction_equals_the_reduction_folded_into_the_head():
    trace = recorded.load("fouriergnn", "even-nodes")
    weights = fouriergnn_weights(trace)
    expected = fouriergnn.forecast(weights, trace["x"])
    reduction = weights.pop("embeddings_10")
    first = weights["fc.0.weight"]
    folded = first.reshape(len(first), -1, reduction.shape[1]) @ reduction.T
    weights["fc.0.weight"] = folded.reshape(len(first), -1)
    assert gap(fouriergnn.forecast(weights, trace["x"]), expected) < FLOAT64


def test_fouriergnn_reads_b0_and_a_fourth_order():
    # Every trace has K = 3 and b_0 = 0. With S_1 … S_4 = I all orders are alike, so biases may trade places.
    trace = recorded.load("fouriergnn", "even-nodes")
    weights = fouriergnn_weights(trace)
    identity = np.eye(trace.args["embed_size"])
    weights |= {f"w{k}": np.stack([identity, 0 * identity]) for k in range(1, 5)}
    bias, zero = weights["b1"], weights["b0"]
    first = fouriergnn.forecast(weights | {"b0": bias, "b4": zero}, trace["x"])
    last = fouriergnn.forecast(weights | {"b0": zero, "b4": bias}, trace["x"])
    neither = fouriergnn.forecast(weights | {"b0": zero, "b4": zero}, trace["x"])
    assert gap(first, last) < FLOAT64
    assert gap(first, neither) > 1e-3


@pytest.mark.parametrize("case", recorded.cases("msgnet"))
def test_msgnet_forecast(case):
    trace = recorded.load("msgnet", case)
    weights = msgnet_weights(trace)
    forecast = msgnet.forecast(
        weights, trace["x"], trace.get("x_mark"), trace.args["n_heads"], stamps=msgnet_stamps(trace, weights)
    )
    assert gap(forecast, trace["combo/paper"]) < FLOAT64


def test_msgnet_minute_table_is_optional():
    trace = recorded.load("msgnet", "learned-stamps-three-layers")
    weights, heads = msgnet_weights(trace), trace.args["n_heads"]
    weights[f"{STAMPS}.minute_embed.weight"][:] = 0
    expected = msgnet.forecast(weights, trace["x"], trace["x_mark"], heads)
    del weights[f"{STAMPS}.minute_embed.weight"]
    assert gap(msgnet.forecast(weights, trace["x"], trace["x_mark"][..., :4], heads), expected) < FLOAT64


@pytest.mark.parametrize("case", recorded.cases("stemgnn"))
def test_stemgnn_forecast(case):
    trace = recorded.load("stemgnn", case)
    forecast = stemgnn.forecast(trace.group("faithful/state"), trace["x"], trace.args["horizon"])
    assert gap(forecast, trace["faithful/forecast"]) < EIGENBASIS


@pytest.mark.parametrize("case", recorded.cases("stemgnn"))
def test_stemgnn_single_pass_and_loss(case):
    trace = recorded.load("stemgnn", case)
    weights = trace.group("faithful/state")
    next_step, backcast, attention = stemgnn.single_pass(weights, trace["x"])
    assert gap(attention, trace["faithful/attention"]) < FLOAT64
    assert gap(next_step, trace["faithful/forecast"][:, :1]) < EIGENBASIS
    assert gap(backcast, trace["faithful/backcast"]) < EIGENBASIS
    assert gap(stemgnn.loss(weights, trace["x"], trace["y"]), trace["faithful/loss"]) < EIGENBASIS


def test_stemgnn_follows_a_permutation_of_the_series_when_eigenvalues_tie():
    # Uniform attention ties N − 1 eigenvalues, and N − 1 > T leaves some of those modes silent.
    trace = recorded.load("stemgnn", "odd")
    weights = trace.group("faithful/state")
    weights["weight_key"][:] = 0
    forecast = stemgnn.forecast(weights, trace["x"], 2)
    assert gap(stemgnn.forecast(weights, trace["x"][..., ::-1], 2)[..., ::-1], forecast) < EIGENBASIS


@pytest.mark.parametrize(("model", "count"), [("fouriergnn", 5), ("msgnet", 5), ("msgnet-tutorial", 2), ("stemgnn", 5)])
def test_every_trace_loads(model, count):
    assert len(recorded.cases(model)) == count
    for case in recorded.cases(model):
        trace = recorded.load(model, case)
        assert trace.meta["model"] == model
        assert trace["forecast"].shape == trace["y"].shape
        assert trace.group("grad").keys() <= trace.group("state").keys()


def test_a_group_holds_only_its_own_prefix():
    trace = recorded.load("stemgnn", "even")
    assert trace.group("state")["weight_key"] is trace["state/weight_key"]
    assert trace.group("faithful/state")["weight_key"] is trace["faithful/state/weight_key"]
    assert trace.group("forecast") == {}
    assert trace.get("x_mark") is None


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="fouriergnn, msgnet, msgnet-tutorial, stemgnn"):
        recorded.cases("stem")
    with pytest.raises(ValueError, match="even, odd"):
        recorded.load("stemgnn", "uneven")
