"""Attention in stripes and pieces gives the numbers of torch's own."""

import pytest
import torch
from torch.nn import functional as F

from faithful.msgnet.dot_product import attend
from faithful.streams import Dropout
from tests.support import gap, noise


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("steps", [1, 7, 47, 48, 73, 96, 169])
def test_attention_equals_torchs_with_and_without_a_gradient(steps, causal):
    projected = noise(3, 40, 4, steps).requires_grad_()
    plain = F.scaled_dot_product_attention(*projected.mT, is_causal=causal).mT
    ours = attend(projected, causal, Dropout(0))
    grads = (torch.autograd.grad(each.square().sum(), projected)[0] for each in (ours, plain))
    assert max(gap(ours, plain), gap(*grads), gap(attend(projected.detach(), causal, Dropout(0)), plain)) < 1e-12


def test_a_seed_drops_the_same_weights_with_and_without_a_gradient():
    def dropped(projected):
        dropout = Dropout(0.5)
        dropout.generator = torch.Generator().manual_seed(0)
        return attend(projected, True, dropout)

    assert torch.equal(dropped(noise(3, 2, 4, 96)), dropped(noise(3, 2, 4, 96).requires_grad_()))
