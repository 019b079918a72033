"""What runs on a GPU against the same on the CPU. Where there is a GPU, the trace tests run on both too."""

import csv
import io
import json

import numpy as np
import pytest
import torch

import papergap
from faithful.recipe.steps import Batch
from papergap.blueprint import OTHER_SIDE
from papergap.data.generated import generated_table
from papergap.foreign.devices import wait_for
from papergap.foreign.memory import peak_bytes
from papergap.measure.distance import gradient
from papergap.study.arm import Arm, Data
from papergap.study.cluster import work
from papergap.study.fingerprint import fingerprint_of
from tests.support import RECORDS, TELLING_SIZES, gap, inputs_for, noise, papergap_, telling

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

ENDS = [(model, side) for model in TELLING_SIZES for side in OTHER_SIDE]
SWAPS = [(model, side, record.id) for model, record in RECORDS for side in record.ends]
DATA = ["--data", "tests/stored/series.csv"]


def forecast_and_gradient(model, inputs):
    x, *marks = (each.to(next(model.parameters())) for each in inputs)
    forecast = model(x, *marks)
    grads = gradient(model, Batch(x, noise(*forecast.shape).to(x), *marks or [None]))
    return forecast, torch.cat([grad.flatten() for grad in grads.values()])


@pytest.mark.parametrize("model, side, id", [(*end, None) for end in ENDS] + SWAPS)
def test_every_swap_computes_what_it_does_on_the_cpu(model, side, id):
    swapped = [papergap.swap(telling(model, side).to(device), *filter(None, [id])) for device in ("cpu", "cuda")]
    inputs = inputs_for(swapped[0])
    (forecast, grad), (gpu_forecast, gpu_grad) = (forecast_and_gradient(each, inputs) for each in swapped)
    assert gpu_forecast.is_cuda
    assert gap(gpu_forecast, forecast) < 1e-7
    assert gap(gpu_grad, grad) < 1e-7


@pytest.mark.parametrize("model, side", [*ENDS, ("msgnet", "tutorial")])
def test_a_run_moves_between_the_devices(model, side, tmp_path):
    options = [*DATA, "--side", side, "--window=8", "--horizon=2", "--out", tmp_path, "--json"]
    history = []
    for epochs, device in enumerate(["cuda", "cpu", "cuda"], 1):
        summary = json.loads(papergap_("train", model, *options, "--epochs", epochs, "--device", device).stdout)
        assert summary["history"][:-1] == history
        assert not [remark for remark in summary["remarks"] if "diverged" in remark]
        history = summary["history"]
    texts = (papergap_("forecast", tmp_path, *DATA, "--device", device).stdout for device in ("cuda", "cpu"))
    assert gap(*(np.array(list(csv.reader(io.StringIO(text))))[1:, 1:].astype(float) for text in texts)) < 1e-4


def test_a_benchmark_names_the_card_and_keeps_the_cpus_result(tmp_path):
    sizes = ["--series=3", "--width=8", "--threads=1", "--repeats=2", "--save", tmp_path]
    for device in ("cpu", "cuda"):
        papergap_(
            "bench", "fouriergnn", *sizes, "--device", device, "--against=tests/ports/plain_fouriergnn.py:Correct"
        )
    on_cpu, on_gpu = json.loads((tmp_path / "speed.json").read_text())["benchmarks"].values()
    assert "gpu" not in on_cpu
    assert on_gpu["gpu"] == torch.cuda.get_device_name()
    assert min(on_gpu["peak_bytes"].values()) > 0


@pytest.mark.parametrize("measure", ["published", "recovery"])
@pytest.mark.parametrize("model, side", ENDS)
def test_a_studys_run_names_the_card_and_repeats(model, side, measure, request):
    request.addfinalizer(lambda: torch.use_deterministic_algorithms(False))
    sizes = TELLING_SIZES[model] | {"horizon": 2}
    arm = Arm(model, Data("generated"), side, sizes=sizes, rate=1e-3, epochs=2, measure=measure, unit="z-scores")
    first, again = (work(arm, 0, generated_table(260), fingerprint_of(arm.text), "cuda") for _ in range(2))
    assert first["machine"].startswith(torch.cuda.get_device_name())
    assert not first["diverged"]
    assert (first["mae"], first["mse"]) == (again["mae"], again["mse"])


def test_memory_is_counted_on_one_device():
    def job():
        return torch.ones(2**18, device="cuda"), torch.ones(2**10)

    assert (peak_bytes(job, "cuda"), peak_bytes(job)) == (2**20, 2**12)


def test_waiting_leaves_no_work_queued():
    x = torch.ones(8192, 8192, device="cuda")
    for _ in range(10):
        x @ x
    wait_for(x.device)
    assert torch.cuda.current_stream().query()
