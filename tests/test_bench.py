"""`papergap bench`. The tests check what is compared and reported, never how long it takes."""

import json
import re

import pytest
import torch

from papergap.report.speed_page import growth_table, save_speed
from papergap.speed import growth, limit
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


def test_a_profile_accounts_for_the_work(tmp_path):
    arguments = ["--against", "tests/ports/plain_fouriergnn.py:Correct", "--profile", "--save", tmp_path]
    assert papergap_("bench", "fouriergnn", *SMALL, *arguments).stdout.count("At the best rates") == 2
    (run,) = json.loads((tmp_path / "speed.json").read_text())["benchmarks"].values()
    step, inference = (row["profile"] for row in run["timings"])
    assert step["moved_bytes"] > 2 * inference["moved_bytes"] > 0
    assert 0 < step["shares"]["products"] < sum(step["shares"].values()) < 1
    row = next(line for line in (tmp_path / "speed.md").read_text().splitlines() if "| step, 1 |" in line)
    products = run["operations"]["step"] / max(step["product_rate"], inference["product_rate"])
    passes = step["moved_bytes"] / max(step["pass_rate"], inference["pass_rate"])
    theirs = run["timings"][0]["theirs"]["value"]
    kernels = run["timings"][0]["ours"]["value"] * step["shares"]["products"]  # FourierGNN has no others
    assert row.endswith(" ".join(f"| {theirs / each:.1f}×" for each in (products, products + passes, kernels)) + " |")


def test_products_in_place_count_as_arithmetic(monkeypatch):
    total, left, right = torch.ones(2, 5), torch.ones(2, 3), torch.ones(3, 5)
    jobs = {"fresh": lambda: total.addmm(left, right), "in place": lambda: total.addmm_(left, right)}
    monkeypatch.setattr(limit, "jobs_of", lambda *_: jobs)
    counts = limit.arithmetic(None, None)
    assert counts["in place"] == counts["fresh"] == 2 * 2 * 3 * 5


@pytest.mark.parametrize(
    "job, values",
    [
        (lambda x: x + x, 3 * 64),
        (lambda x: x.mul_(torch.tensor([2.0]).expand(8, 8)), 2 * 64 + 1),
        (lambda x: torch.empty(8, 8).copy_(x), 2 * 64),
        (lambda x: (x @ x).T[:4].unsqueeze(0), 0),
    ],
)
def test_bytes_are_counted_for_passes_and_not_for_products_or_views(job, values):
    x = torch.ones(8, 8)
    assert limit.moved_bytes(lambda: job(x)) == 4 * values


@pytest.mark.parametrize("option", ["--compile", "--growth", "--device=cuda"])
def test_a_profile_is_refused_where_it_would_describe_another_run(option):
    assert "eager runs on the CPU" in papergap_("bench", "fouriergnn", "--profile", option, status=2).stderr


def test_each_machine_has_its_own_table(tmp_path):
    run = json.loads(papergap_("bench", "fouriergnn", *SMALL, "--json").stdout)
    for processor in ("First", "Second"):
        save_speed(
            tmp_path, "benchmarks", f"{processor} run", run | {"machine": run["machine"] | {"processor": processor}}
        )
    sections = (tmp_path / "speed.md").read_text().split("\n## On ")[1:]
    assert [(each.split(",")[0], *re.findall(r"(\w+) run \|", each)) for each in sections] == [
        ("First", "First"),
        ("Second", "Second"),
    ]
