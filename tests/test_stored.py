"""Files that released versions wrote. They are never written again: a new format adds a sample."""

import csv
import io
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from papergap.catalogue.audit import find
from papergap.teaching.material import material_of
from papergap.training.checkpoint import read_checkpoint
from tests.support import papergap_

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("file", sorted(STORED.glob("*.safetensors")), ids=lambda file: file.stem)
def test_a_checkpoint_forecasts_as_it_did(file):
    texts = papergap_("forecast", file, "--data", STORED / "series.csv").stdout, file.with_suffix(".csv").read_text()
    now, then = (np.array(list(csv.reader(io.StringIO(text)))) for text in texts)
    assert (now[0] == then[0]).all() and (now[:, 0] == then[:, 0]).all()
    assert now[1:, 1:].astype(float) == pytest.approx(then[1:, 1:].astype(float), abs=1e-4)


def test_a_stored_run_can_be_extended(tmp_path):
    shutil.copy(STORED / "stemgnn-1.safetensors", tmp_path / "checkpoint.safetensors")
    first = read_checkpoint(tmp_path).facts["history"]
    options = ["--side=official", "--window=6", "--horizon=2", "--set=channels=1", "--set=order=1", "--epochs=2"]
    papergap_("train", "stemgnn", "--data", STORED / "series.csv", "--out", tmp_path, *options)
    assert read_checkpoint(tmp_path).facts["history"][:-1] == first


def test_stored_results_render(tmp_path):
    shutil.copytree(STORED / "audit-1", tmp_path, dirs_exist_ok=True)
    papergap_("report", tmp_path)
    assert "moves its forecast by" in (tmp_path / "fouriergnn.md").read_text("utf-8")


def test_saved_timings_verdicts_probes_and_runs_render(tmp_path):
    shutil.copytree(STORED / "saved-1", tmp_path, dirs_exist_ok=True)
    papergap_("report", tmp_path)
    expected = {
        "speed.md": "155 / 527 ms",
        "ports.md": "window-normalisation",
        "probes.md": "Autoformer",
        "study/index.md": "22 runs on AMD EPYC",
    }
    assert [name for name, text in expected.items() if text not in (tmp_path / name).read_text("utf-8")] == []


def test_stored_teaching_material_opens(tmp_path):
    shutil.copy(STORED / "teaching-1.toml", tmp_path / "teaching.toml")
    records = shutil.copytree(find("fouriergnn").records_folder, tmp_path / "records")
    material = material_of(replace(find("fouriergnn"), records_folder=records))
    text = (STORED / "teaching-1.toml").read_text("utf-8")
    assert (len(material.cases), len(material.pairs)) == (text.count("[[case]]"), text.count("[[exercise]]"))


@pytest.mark.parametrize("name", ["speed.json", "ports.json", "probes.json", "study/behaviours.json"])
def test_a_later_format_is_refused(name, tmp_path):
    shutil.copytree(STORED / "saved-1", tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text((tmp_path / name).read_text("utf-8").replace('"format": 1', '"format": 2', 1), "utf-8")
    assert "format 2 needs a later papergap" in papergap_("report", tmp_path, status=2).stderr
