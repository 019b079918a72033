"""The four ablations, against a direct calculation."""

import copy

import numpy as np
import pytest
import torch
from torch.nn.functional import gelu

import papergap
from papergap.audits.msgnet.probes.small import noise, small
from papergap.measure.tools import stages_of


def assert_same(found, expected):
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-12)


def test_without_graph_attends_to_the_embedding_itself():
    model = papergap.swap(small("paper"), "without-graph")
    found = stages_of(model, noise(1, 24, 5))
    embedded, ours = found["embedding"][0], model.layers[0].attention
    attention = torch.nn.MultiheadAttention(16, 4, batch_first=True, dtype=torch.float64)
    projections = (ours.query, ours.key, ours.value)
    attention.in_proj_weight.data = torch.cat([each.weight for each in projections])
    attention.in_proj_bias.data = torch.cat([each.bias for each in projections])
    attention.out_proj = ours.out
    expected = embedded.clone()
    for period, weight in zip(found["layer0.periods"].tolist(), found["layer0.amplitudes"][0].softmax(0), strict=True):
        segments = torch.nn.functional.pad(embedded, (0, 0, 0, -24 % period)).view(-1, period, 16)
        expected += weight * attention(segments, segments, segments)[0].flatten(0, 1)[:24]
    assert_same(found["layer0.block"][0], expected)
    assert not any("graphs" in name for name, _ in model.named_parameters())


@pytest.mark.parametrize("side", ["paper", "official"])
def test_one_shared_graph_is_the_model_with_its_first_graph_copied(side):
    copied = small(side)
    shared = papergap.swap(copied, "one-shared-graph")
    first, *others = copied.layers[0].graphs
    for block in others:
        block.adjacency.load_state_dict(first.adjacency.state_dict())
    for model in (copied, shared):
        model(noise()).square().sum().backward()
    assert_same(shared(noise()), copied(noise()))
    summed = sum(block.adjacency.receivers.grad for block in copied.layers[0].graphs)
    assert_same(shared.layers[0].graphs[0].adjacency.receivers.grad, summed)


def test_a_copy_of_a_shared_graph_model_reads_its_own_graph():
    model = small("official", "one-shared-graph")
    twin, before = copy.deepcopy(model), model(noise())
    model.layers[0].graphs[0].adjacency.receivers.data.neg_()
    assert_same(twin(noise()), before)


def test_without_attention_fuses_the_graph_blocks():
    found = stages_of(papergap.swap(small("paper"), "without-attention"), noise())
    graphs = torch.stack([found[f"layer0.scale{i}.graph"] for i in range(3)])
    fused = torch.einsum("bk,kbtd->btd", found["layer0.amplitudes"].softmax(1), graphs)
    assert_same(found["layer0.block"], found["embedding"] + fused)


def test_a_plain_graph_convolution_reads_the_first_hop_alone():
    model = small("paper", "plain-graph-convolution")
    found, block = stages_of(model, noise()), model.layers[0].graphs[0]
    nodes = found["embedding"] @ block.projection.full[0].T  # [B, T, N]
    hop = gelu(nodes @ found["layer0.scale0.adjacency"].T)
    expected = block.lift(block.readout.per_step(gelu(block.mixer(hop[..., None])))[..., 0])
    assert_same(found["layer0.scale0.graph"], expected)


@pytest.mark.parametrize("id", ["without-graph", "one-shared-graph", "without-attention", "plain-graph-convolution"])
def test_an_ablation_can_be_undone(id):
    model = small("official")
    undone = papergap.swap(papergap.swap(model, id), id)
    np.testing.assert_array_equal(undone(noise()).detach(), model(noise()).detach())
