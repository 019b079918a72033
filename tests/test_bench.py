"""`papergap bench`. The tests check what is compared and reported, never how long it takes."""

import json

import pytest

from papergap.report.speed_page import growth_table
from papergap.speed import growth
from tests.support import papergap_

SMALL = ["--series", "3", "--width", "8", "--batch-size", "4", "--threads", "1", "--repeats", "2"]


def test_beside_another_implementation(tmp_path):
    arguments = ["--against", "tests/ports/plain_fouriergnn.py:Correct", "--save", tmp_path, "--label", "a|b", "--json"]
    result = json.loads(papergap_("bench", "fouriergnn", *SMALL, *arguments).stdout)
    assert result["gap"] < 1e-5
    assert [(row["task"], row["threads"]) for row in result["timings"]] == [("step", 1), ("inference", 1)]
    for row in result["timings"]:
        assert row["speed_up"]["value"] == pytest.approx(row["theirs"]["value"] / row["ours"]["value"])
    assert min(result["peak_bytes"].values()) > 0
    assert "| a&#124;b | **" in (tmp_path / "speed.md").read_text()


def test_nothing_is_timed_if_the_forecasts_differ():
    against = ["--against", "tests/ports/plain_fouriergnn.py:Correct", "--swap", "order-zero-term"]
    assert "the forecasts differ" in papergap_("bench", "fouriergnn", *SMALL, *against, status=1).stderr


def test_growth_is_not_run_on_the_cpu_in_place_of_a_gpu():
    assert "leave --device out" in papergap_("bench", "fouriergnn", "--growth", "--device=cuda", status=2).stderr


def test_growth_fits_the_exponent_of_memory(monkeypatch):
    monkeypatch.setattr(growth, "AXES", {"series": (32, 64, 128)})
    rows = growth_table({"points": list(growth.growth("fouriergnn"))})["series"]["rows"]
    exponents = [row["exponent"] for row in rows if row["quantity"].startswith("peak memory")]
    assert len(exponents) == 2
    assert all(0.5 < exponent < 1.2 for exponent in exponents)


@pytest.mark.parametrize("command, page", [(["bench"], "speed.md"), (["check", "port.py:Port"], "ports.md")])
def test_saving_keeps_a_page_of_another_origin(command, page, tmp_path):
    (tmp_path / page).write_text("mine")
    refusal = papergap_(command[0], "fouriergnn", *command[1:], "--save", tmp_path, status=2).stderr
    assert "would be overwritten" in refusal
    assert (tmp_path / page).read_text() == "mine"
