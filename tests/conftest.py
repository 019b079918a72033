import functools

import pytest
import torch

from papergap.report.text import columns
from papergap.testing import probe_figures, small_lab
from tests.snapshots import Figures

# Small tensors gain nothing from threads, and one thread sums in one order.
torch.set_num_threads(1)

SMALL = {
    "fouriergnn": {"width": 16, "hidden": 32},
    "msgnet": {"window": 24, "horizon": 8, "width": 16, "heads": 4, "layers": 2, "mixed_channels": 8},
    "stemgnn": {"window": 8},
}


@functools.cache
def _lab(model):
    return small_lab(model, **SMALL[model])


@functools.cache
def _figures(model, id):
    return probe_figures(_lab(model), id)


@pytest.fixture(scope="session")
def lab():
    """`lab(model)`: a small shared lab on 800 generated rows of 6 series."""
    return _lab


@pytest.fixture(scope="session")
def figures():
    """`figures(model, id)`: what a record's probe finds in that lab."""
    return _figures


@pytest.fixture(params=["cpu", *["cuda"] * torch.cuda.is_available()])
def device(request):
    return request.param


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(Figures)


def pytest_terminal_summary(terminalreporter):
    reports = [report for outcome in ("passed", "failed") for report in terminalreporter.stats.get(outcome, [])]
    rows = [
        (*row[:-1], row[-1] if report.passed else "FAILED")
        for report in reports
        for name, row in report.user_properties
        if name == "discrepancy"
    ]
    if rows and terminalreporter.config.option.markexpr.startswith("discrepancy"):
        terminalreporter.section("discrepancies, in small models")
        terminalreporter.write_line(columns([("model", "id", "output change", "verdict"), *sorted(rows)]))
