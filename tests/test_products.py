"""The traces are too small to reach the fast kernel or a second piece, so these sizes do."""

import copy

import pytest
import torch
from torch.nn import functional as F

import papergap
from faithful import products
from faithful.recipe.steps import Batch
from faithful.stemgnn.dft import forward_dft
from faithful.stemgnn.gru import Gru
from faithful.streams import seed_dropout
from papergap.measure.distance import gradient
from tests.support import enlarged, gap, inputs_for, noise


@pytest.mark.parametrize(
    "rows, avx512, as_convolution",
    [
        ((32, 35), True, True),
        ((17, 67), True, True),
        ((1123,), True, True),
        ((3, 5), True, False),
        ((32, 35), False, False),
    ],
)
def test_linear_is_torchs(rows, avx512, as_convolution, monkeypatch):
    monkeypatch.setattr(products, "BY_CONVOLUTION", avx512)
    calls, convolution = [], F.conv2d
    monkeypatch.setattr(F, "conv2d", lambda *given, **named: calls.append(1) or convolution(*given, **named))
    arguments = [noise(*shape).float().requires_grad_() for shape in [(*rows, 70), (50, 70), (50,)]]
    ours, theirs = products.linear(*arguments), F.linear(*arguments)
    grads = (torch.autograd.grad(each.square().sum(), arguments) for each in (ours, theirs))
    assert bool(calls) == as_convolution
    assert max(gap(*pair) for pair in [(ours, theirs), *zip(*grads, strict=True)]) < 1e-5


@pytest.mark.parametrize("avx512", [True, False])
@pytest.mark.parametrize("side", ["paper", "official"])
@pytest.mark.parametrize("model, sizes", [("fouriergnn", {}), ("stemgnn", {"channels": 5}), ("msgnet", {"window": 30})])
def test_float32_in_pieces_equals_float64_in_one(model, sizes, side, avx512, monkeypatch):
    exact = enlarged(papergap.build(model, side, series=20, horizon=2, **sizes))
    x, *marks = inputs_for(exact, windows=16)
    batch = Batch(x, noise(16, 2, 20, seed=1), *marks)
    monkeypatch.setattr(products, "PIECE_VALUES", 2**40)
    forecast, grads = exact(*batch.inputs), gradient(exact, batch)

    monkeypatch.setattr(products, "PIECE_VALUES", 2**14)
    monkeypatch.setattr(products, "BY_CONVOLUTION", avx512)
    fast, batch = copy.deepcopy(exact).float(), Batch(*(part.float() for part in batch if part is not None))
    with torch.no_grad():
        assert gap(fast(*batch.inputs), forecast) < 1e-4
    largest = max(float(grad.abs().max()) for grad in grads.values())
    assert max(gap(grad, grads[name], largest) for name, grad in gradient(fast, batch).items()) < 1e-4


@pytest.mark.parametrize("length", range(1, 8))
def test_the_stored_half_of_a_dft_gives_all_its_bins(length):
    signal = noise(3, length)
    real, imaginary = forward_dft(signal)
    assert real.stored.shape == imaginary.stored.shape == (3, length // 2 + 1)
    torch.testing.assert_close(torch.complex(real.value(), imaginary.value()), torch.fft.fft(signal))


def test_the_gru_is_torchs():
    ours, theirs = enlarged(Gru(3, 5)), torch.nn.GRU(3, 5).double()
    theirs.load_state_dict(ours.state_dict())
    steps = noise(7, 4, 3).requires_grad_()
    results = ours(steps), theirs(steps)[0]
    grads = (
        torch.autograd.grad(r, [steps, *gru.parameters()], noise(7, 4, 5))
        for r, gru in zip(results, (ours, theirs), strict=True)
    )
    assert max(gap(*pair) for pair in [results, *zip(*grads, strict=True)]) < 1e-13


@pytest.mark.parametrize("piece_values", [1, 2**18])
def test_the_gradient_under_attention_dropout_agrees_with_finite_differences(piece_values, monkeypatch):
    monkeypatch.setattr(products, "PIECE_VALUES", piece_values)
    model = enlarged(papergap.build("msgnet", series=2, window=7, horizon=1, width=4, heads=2, dropout=0.4)).train()

    def forecast(x):
        seed_dropout(model, 0)
        return model(x)

    assert torch.autograd.gradcheck(forecast, noise(2, 7, 2).requires_grad_())
