import json
import math
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from papergap.report.pages import pages, study_in
from papergap.study.arm import ENDS, Arm
from papergap.study.comparing import sentence
from papergap.study.plan import read_plan
from papergap.study.report import Report
from papergap.study.runner import Study
from papergap.study.schedule import tasks
from papergap.study.store import Store
from papergap.study.swap_summary import Summary
from tests.support import papergap_

REPORTS = Path(__file__).parents[2] / "reports"
COMMITTED = REPORTS / "study"


def invented(arm, seed):
    """A world in which the code's `no-zero-grad` costs 30 %, its `softshrink` gains 20 % at the official end alone,
    and `channel-count` costs 10 %."""
    official = arm.base == "official"
    has = {
        id: official ^ (arm.swapped == id) ^ (id in arm.held) for id in ("no-zero-grad", "softshrink", "channel-count")
    }
    error = 1.3 ** has["no-zero-grad"] * 0.8 ** (has["softshrink"] and official) * 1.1 ** has["channel-count"]
    if arm.data.source == "etth1" and has["softshrink"]:
        error *= 2
    error *= math.exp(np.random.default_rng([seed, zlib.crc32(arm.text.encode())]).normal(0, 0.003))
    score = {"mae": 0.052 if arm.base == "official" else 0.06, "mse": 0.39, "mape": 0.2}
    extra = {"validation": 1 + abs(math.log((arm.rate or 1) / 1e-3)), "initial validation": 9.0, "graph": 0.7}
    extra |= {"published": score, "rows": {"mape-cap": score}, "periods": 0.5, "periods by chance": 0.125}
    return {"mae": error, "mse": error, "own_mae": 0.05, "own_mse": 0.39, "own_mape": 0.1, "extra": extra}


@pytest.fixture(scope="module")
def complete(tmp_path_factory):
    """The committed plan, with invented scores for every run."""
    folder = tmp_path_factory.mktemp("complete")
    (folder / "plan.toml").write_bytes((COMMITTED / "plan.toml").read_bytes())
    report = Report(folder)
    report.store._write = lambda others: None
    for _ in ("tuning", "what waits for it", "what waits for that"):
        for task in tasks(report.plan, report.store):
            if task.settled and task.name not in report.store.rows:
                report.store.add(
                    task.arm, task.seed, "", [], invented(task.arm, task.seed) | {"seconds": 1, "machine": "m"}
                )
    return report


def test_planted_effects_come_out_with_their_direction_at_both_ends(complete):
    summary = complete.summaries["fouriergnn"]
    found = {
        cell: (effect.verdict, round(effect.ratio, 1))
        for cell, effect in summary.main_effects.items()
        if effect.differs
    }
    assert found == {("no-zero-grad", end): ("worse", 1.3) for end in ENDS} | {
        ("softshrink", "official"): ("better", 0.8)
    }
    assert [id for id, effect in summary.interactions.items() if effect.differs] == ["softshrink"]
    assert summary.repeated["no-zero-grad", "paper"]["robust"] == "yes"
    assert summary.repeated["softshrink", "official"]["robust"] == "no, it flips"
    # The paper's end holds the code's part here, so its swap goes the other way.
    assert complete.summaries["stemgnn"].main_effects["channel-count", "paper"].verdict == "worse"


def test_a_complete_study_answers_every_question(complete):
    found = complete.pages()
    done, _, planned = complete.progress().partition(" of ")
    assert done == planned
    assert not [name for name, page in found.items() if "not run yet" in page or "no verdict (" in page]
    row = next(line for line in found["index.md"].splitlines() if line.startswith("| [FourierGNN]")).split("|")
    assert "rebuilt copy" in row[2] and "yes: MAE 0.052 against 0.052" in row[2] and "no: MAE 0.06" in row[3]
    assert row[5].index("no-zero-grad") < row[5].index("softshrink")
    assert "1.3× at the" in row[5] and "(robust)<br>" in row[5] and "official end (flips when repeated)" in row[5]
    assert "MAPE 2×" in complete.verdicts("fouriergnn")["mape-cap"]


def rescaled(report, factor):
    """FourierGNN's summary, with each error multiplied by `factor(row)`."""
    store = Store(Path("absent"))
    store.rows = {name: replace(row, mae=row.mae * factor(row)) for name, row in report.store.rows.items()}
    return Summary(report.plan, store, "fouriergnn")


def test_the_headline_names_an_end_that_says_the_opposite(complete):
    assert "but" not in complete.summaries["fouriergnn"].largest["no-zero-grad"]
    summary = rescaled(complete, lambda row: 1.1 if (row.base, row.swapped) == ("paper", "softshrink") else 1)
    first, second = summary.largest["softshrink"].split(", but ")
    assert first.startswith("better") and second.startswith("worse") and "paper's end" in second


def test_a_verdict_counts_the_pairs_that_blew_up(complete):
    summary = rescaled(complete, lambda row: 50 if row.swapped == "half-spectrum" and row.seed < 2 else 1)
    assert summary.verdict("half-spectrum", "paper").endswith("; 2 of its pairs had a factor beyond 10")
    assert ";" not in summary.verdict("softshrink", "paper")


def test_an_end_that_loses_to_a_trivial_forecast_on_the_second_data_is_named(complete):
    factors = {"paper": 0.1, "official": 10}
    summary = rescaled(complete, lambda row: factors.get(row.base, 1) if row.data.startswith("etth1") else 1)
    assert summary.weak_on_second_data == ["official end"]


def test_the_answer_names_the_better_side(complete):
    assert sentence(complete.summaries["fouriergnn"]).startswith("Use the paper's side")


def test_an_end_that_has_not_learned_is_named(complete):
    store, summary = Store(Path("absent")), complete.summaries["msgnet"]
    store.rows = {
        name: replace(row, extra=row.extra | {"initial validation": 0.5}) if row.base == "paper" else row
        for name, row in complete.store.rows.items()
    }
    assert (summary.unlearned, Summary(complete.plan, store, "msgnet").unlearned) == ([], ["paper"])


def test_report_renders_the_study_without_data_and_explain_shows_its_verdict(finished, serial):
    for name in ("series.csv", "index.md", "fouriergnn.md", "figures/fouriergnn.png"):
        (finished / name).unlink()
    papergap_("report", finished.parent)
    for name in ("index.md", "fouriergnn.md", "figures/fouriergnn.png"):
        assert (finished / name).read_bytes() == (serial / name).read_bytes()

    quick = ["--steps", 1, "--repeats", 2, "--windows", 2, "--test-windows", 2, "--width", 4, "--set", "hidden=4"]
    papergap_(
        "audit",
        "fouriergnn",
        "--data",
        serial / "series.csv",
        "--window",
        8,
        "--horizon",
        2,
        "--out",
        finished.parent,
        *quick,
    )
    verdict = Report(finished).summaries["fouriergnn"].verdict("no-zero-grad", "paper")
    explained = papergap_("explain", "fouriergnn", "no-zero-grad", "--results", finished.parent).stdout
    assert "(screen, 5 seeds)" in verdict and verdict in " ".join(explained.split())
    assert verdict in (finished.parent / "fouriergnn.md").read_text()
    assert (finished.parent / "index.md").read_text().splitlines()[2].startswith("| Model | Does the code reproduce")


def test_compare_answers_in_one_sentence_and_resumes(fresh):
    data, out = fresh / "series.csv", fresh / "out"
    sizes = ["--window", 8, "--horizon", 2, "--width", 4, "--set", "hidden=8", "--set", "epochs=1"]
    command = ["compare", "fouriergnn", "--data", data, "--drop", "d", "--out", out, "--workers", 0, *sizes]
    lines = papergap_(*command, "--seeds", 5, "--budget", "9h").stdout.splitlines()
    assert "over 5 seeds, a screen only" in lines[0] and any(line.startswith("linear") for line in lines)
    before = (out / "runs.csv").read_bytes()
    assert json.loads(papergap_(*command, "--seeds", 5, "--json").stdout)["answer"] == lines[0]
    assert (out / "runs.csv").read_bytes() == before
    assert "other settings" in papergap_(*command, "--seeds", 6, status=2).stderr


def test_compare_cuts_rows_for_a_small_budget_and_gives_no_answer_without_runs(tmp_path):
    text = papergap_(
        "compare", "fouriergnn", "--data", "generated", "--out", tmp_path, "--workers", 0, "--budget", "0.001s"
    ).stdout
    assert text.startswith("No answer yet") and read_plan(tmp_path).data.rows == -12 * 24


def test_the_committed_pages_are_what_the_committed_runs_render():
    rendered = {name: page for name, page in pages({}, REPORTS, study_in(REPORTS)).items() if name.startswith("study/")}
    assert rendered and {name: (REPORTS / name).read_text("utf-8") for name in rendered} == rendered


def test_the_committed_ends_still_behave_as_they_did():
    """`papergap study reports/study --check` looks at every arm, which takes too long here."""
    study = Study(COMMITTED)
    ends = {
        (row.model, row.base): row
        for row in study.store.rows.values()
        if not row.swapped and not Arm.from_text(row.arm).preset
    }
    assert ends and [row.key for row in ends.values() if not study.behaves_as_stored(row)] == []
