"""What several test files share."""

import csv
from pathlib import Path

import numpy as np
import torch
from click.testing import CliRunner

from papergap import build, calendar_features
from papergap.catalogue.audit import audits, find
from papergap.cli import main

TIMES = np.datetime64("2024-02-27T05:00") + np.arange(500) * np.timedelta64(405, "m")  # so that every field varies
RECORDS = [(audit.name, record) for audit in audits().values() for record in audit.records.values()]
# Sizes at which every part shows: periods that do not divide the window, two layers, dropout other than 0.1.
TELLING_SIZES = {
    "fouriergnn": {"window": 9, "width": 6, "hidden": 12},
    "stemgnn": {"window": 7},
    "msgnet": {"window": 17, "width": 8, "heads": 2, "layers": 2, "mixed_channels": 4, "dropout": 0.3},
}


with Path(__file__).with_name("commissioned.tsv").open() as file:
    COMMISSIONED = list(csv.DictReader(file, delimiter="\t"))  # the first catalogue, for which the traces were recorded


def name_of(model, record):
    return f"{model}-{record.id}"


def papergap_(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def gap(actual, expected, floor=0.0):
    """The largest difference, over the largest expected value or `floor`."""
    actual, expected = (np.asarray(a.detach().cpu() if isinstance(a, torch.Tensor) else a) for a in (actual, expected))
    assert actual.shape == expected.shape
    return np.abs(actual - expected).max() / max(np.abs(expected).max(), floor, 1e-300)


def noise(*shape, seed=0):
    return torch.from_numpy(np.random.default_rng(seed).standard_normal(shape))


def enlarged(model, seed=0):
    """In float64 and evaluation mode, with weights that no processor changes and that let every part show."""
    model.double().eval()
    for index, (name, weight) in enumerate(sorted(model.named_parameters())):
        fan_in = max(weight.shape[1:].numel(), 4) ** 0.5 if weight.ndim == 2 else max(weight.shape[-1], 4) ** 0.5
        weight.data = noise(*weight.shape, seed=[seed, index]) * 1.2 / fan_in + ("norm.weight" in name)
    return model


def telling(model, side):
    """An enlarged model of 5 series and 3 steps ahead, on which every swap shows."""
    levelling = find(model).binding.levelling.get(side, ())
    return enlarged(build(model, side, swaps=levelling, series=5, horizon=3, seed=0, **TELLING_SIZES[model]))


def inputs_for(model, windows=3, seed=0):
    sizes = model.design.sizes
    marks = calendar_features(model, TIMES[: windows * sizes.window].reshape(windows, -1))
    x = noise(windows, sizes.window, sizes.series, seed=seed).to(next(model.parameters()))
    return (x,) if marks is None else (x, marks.to(x))
