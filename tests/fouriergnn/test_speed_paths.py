"""The folded readout and the compiled layers give the numbers of the plain ones."""

import math
import os
import shutil
import subprocess
import sys

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import papergap
from faithful.fouriergnn.readout import readout
from faithful.fouriergnn.spectrum import FullSpectrum, as_complex
from faithful.recipe.steps import Batch
from faithful.stages import recording
from official_port.fouriergnn.parts import HalfSpectrum
from papergap.measure.distance import gradient
from tests.support import enlarged, gap, noise, papergap_


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([FullSpectrum, HalfSpectrum]), st.integers(1, 9), st.integers(1, 36), st.integers(0, 4))
def test_the_readout_is_the_inverse_then_the_reduction_then_the_head(transform, series, window, reduced):
    planes = noise(2, transform.forward(noise(1, series, window)).shape[1], 2, 3).requires_grad_()
    reduction = noise(window, reduced, seed=1) if reduced else None
    head = noise(5, 3 * (reduced or window), seed=2)
    nodes = transform.inverse(as_complex(planes), series, window)
    plain = (nodes if reduction is None else reduction.T @ nodes).flatten(2) @ head.T
    read = readout(transform, series, window, reduction, head)
    results = read.finish(read.piece(read.arrange(planes))), plain
    grads = (torch.autograd.grad(each.square().sum(), planes)[0] for each in results)
    assert max(gap(*results), gap(*grads)) < 1e-12
    assert torch.equal(read.restore(read.arrange(planes)), planes)


@pytest.mark.parametrize("series", [4, 45])
@pytest.mark.parametrize("swaps", [[], ["per-frequency-operator"]])
@pytest.mark.parametrize("side", ["official", "paper"])
def test_arranging_the_bins_before_the_layers_changes_no_stage_or_gradient(side, swaps, series, monkeypatch):
    model = enlarged(papergap.build("fouriergnn", side, swaps=swaps, series=series, horizon=2, width=4))
    batch = Batch(noise(3, 12, series), noise(3, 2, series, seed=1))

    def measured(most_padding):
        monkeypatch.setattr("faithful.fouriergnn.model.MOST_PADDING", most_padding)
        with recording() as stages, torch.no_grad():
            forecast = model(batch.x)
        return stages | gradient(model, batch) | {"forecast": forecast}

    before, after = measured(math.inf), measured(-math.inf)
    assert max(gap(before[name], value) for name, value in after.items()) < 1e-12


@pytest.mark.skipif(not shutil.which("g++"), reason="torch.compile needs a C++ compiler")
@pytest.mark.filterwarnings("ignore::DeprecationWarning:torch", "ignore:The .grad attribute")  # inside dynamo
@pytest.mark.parametrize("side", ["official", "paper"])
@pytest.mark.parametrize("series", [5, 45])  # the bins are arranged after the layers, and before them
def test_a_compiled_model_has_the_same_forecast_gradient_and_stages(side, series):
    model = enlarged(papergap.build("fouriergnn", side, series=series, horizon=2, width=16)).float()
    batch = Batch(noise(3, 12, series).float(), noise(3, 2, series, seed=1).float())

    def measured():
        with recording() as stages:
            model(batch.x)
        with torch.profiler.profile() as profile:
            found = stages | gradient(model, batch) | {"forecast": model(batch.x)}
        return found, any("Torch-Compiled" in event.key for event in profile.key_averages())

    eager, was_fused = measured()
    model.compile()
    compiled, is_fused = measured()
    assert (was_fused, is_fused) == (False, True)
    assert max(gap(compiled[name], value) for name, value in eager.items()) < 1e-4


def test_compiling_without_a_compiler_names_the_cause(tmp_path):
    environment = os.environ | {"CXX": "no-such-compiler", "TORCHINDUCTOR_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "papergap", "bench", "fouriergnn", "--width", "8", "--compile"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert "No working C++ compiler" in done.stderr.splitlines()[-1]


def test_a_model_with_nothing_to_fuse_refuses():
    assert "nothing that compiling would fuse" in papergap_("bench", "stemgnn", "--compile", status=2).stderr
