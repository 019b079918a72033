import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from faithful.fouriergnn.model import FourierGNN
from official_port.fouriergnn import official
from papergap.catalogue.audit import find
from papergap.study import cluster
from papergap.study.arm import Arm, Data
from papergap.study.fingerprint import fingerprint, fingerprint_of, same_behaviour
from papergap.study.runner import Study, sole_writer
from papergap.study.store import Store
from tests.support import papergap_


def study_(folder, *arguments, status=0):
    return papergap_("study", folder, "--workers", 0, *arguments, status=status)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def started(monkeypatch):
    """The arms and seeds that are trained from here on."""
    calls, run_once = [], cluster.run_once
    monkeypatch.setattr(cluster, "run_once", lambda *given: calls.append(given[:2]) or run_once(*given))
    return calls


@pytest.fixture
def redesign(monkeypatch):
    """Fill slots of FourierGNN's official side, as an edit of its source would."""

    def fill(**slots):
        monkeypatch.setitem(find("fouriergnn").binding.designs, "official", official.OFFICIAL.fill(**slots))
        fingerprint_of.cache_clear()

    yield fill
    fingerprint_of.cache_clear()


def test_the_table_holds_baselines_tuning_and_the_pairs_that_can_differ(serial, table_in):
    rows = table_in(serial)
    arms = {(row["base"], row["swapped"]) for row in rows if row["base"] in ("paper", "official")}
    assert ("official", "validation-loss-average") not in arms
    assert (len(arms), len(rows)) == (5, 4 + 2 * 2 + 5 * 5)
    assert {Arm.from_text(row["arm"]).rate for row in rows if row["swapped"]} == {1e-2}


def test_an_interrupted_study_resumes_and_repeats_nothing(fresh, serial, table_in, started, monkeypatch):
    add = Store.add

    def interrupt(store, *arguments):
        row = add(store, *arguments)
        if len(store.rows) == 20:
            raise KeyboardInterrupt
        return row

    monkeypatch.setattr(Store, "add", interrupt)
    study_(fresh, status=130)
    assert [seed for _, seed in started[8:]] == [0] * 5 + [1] * 5 + [2] * 2
    page = (fresh / "fouriergnn.md").read_text()
    assert "20 of 33 planned runs" in page and "no verdict (2 seeds)" in page and "screen" not in page
    study_(fresh)
    assert table_in(fresh) == table_in(serial) and len(started) == 33


def test_a_spent_budget_or_a_part_limits_what_runs(fresh, started):
    study_(fresh, "--budget", "0.001s")
    study_(fresh, "--estimate")
    assert started == []
    assert "0 of the chosen runs are left" in study_(fresh, "--part", "tuning").stdout
    assert {arm.measure for arm, _ in started} == {"validation"}


def test_a_refactor_that_keeps_the_numbers_keeps_the_runs(finished, redesign, started):
    term = official.OFFICIAL.parts.term
    redesign(term=lambda *given: term(*given))
    study_(finished, "--check")
    study_(finished)
    assert started == []


def test_a_change_of_behaviour_makes_its_own_runs_stale_and_no_others(finished, redesign, started, table_in):
    before = table_in(finished)
    redesign(threshold=0.02)
    study_(finished, "--check", status=1)
    study_(finished)
    assert {arm.base for arm, _ in started} == {"official"}
    kept = [row for row in table_in(finished) if row in before]
    assert kept == [row for row in before if row["base"] != "official"]
    assert (finished / "stale.csv").read_text().count("\n") == 1 + len(before) - len(kept)


@pytest.mark.parametrize(
    "slots",
    [
        {"schedule": lambda epoch: 0.9**epoch},
        {"choose_epoch": lambda errors: 0},
        {"windows_dropped": 0},
        {"between_steps": lambda model: model.zero_grad()},
        {"optimiser": lambda weights, lr: official.OFFICIAL.recipe.optimiser(weights, lr=lr, alpha=0.9)},
    ],
    ids=lambda slots: next(iter(slots)),
)
def test_the_fingerprint_sees_the_recipe(redesign, slots):
    arm = Arm("fouriergnn", Data("generated"), "official", sizes={"width": 4, "hidden": 8})
    before = fingerprint(arm)
    redesign(**slots)
    assert not same_behaviour(fingerprint(arm), before)


def test_the_fingerprint_survives_another_processors_kernels():
    arms = [
        Arm("stemgnn", Data("generated"), "paper", sizes={"channels": 2}),
        Arm("fouriergnn", Data("generated"), "official"),
    ]
    code = "import sys; from papergap.study.fingerprint import fingerprint_of as f; print([*map(f, sys.argv[1:])])"
    plain = os.environ | {"ATEN_CPU_CAPABILITY": "default", "MKL_ENABLE_INSTRUCTIONS": "SSE4_2"}
    there = json.loads(subprocess.check_output([sys.executable, "-c", code, *(arm.text for arm in arms)], env=plain))
    assert all(same_behaviour(fingerprint(arm), each) for arm, each in zip(arms, there, strict=True))


def test_changed_data_make_every_run_stale(finished):
    edit(finished / "series.csv", "\n5.", "\n6.")
    study = Study(finished)
    assert study.stale() == list(study.store.rows.values())


def test_a_row_reruns_to_the_same_score_and_a_doctored_one_does_not(finished, table_in):
    row = next(row for row in table_in(finished) if row["swapped"] and row["seed"] == "3")
    assert "The scores are the same" in study_(finished, "--rerun", row["key"]).stdout
    edit(finished / "runs.csv", row["mae"], "0.5")
    study_(finished, "--rerun", row["key"], status=1)


def test_a_failed_run_is_named_and_the_others_are_kept(fresh, monkeypatch):
    run_once = cluster.run_once
    monkeypatch.setattr(cluster, "run_once", lambda *given: 1 / 0 if given[0].base == "linear" else run_once(*given))
    assert "linear, seed 0: division by zero" in study_(fresh, "--part", "tuning", status=2).stderr
    assert len(Store(fresh).rows) == 7


def test_a_swap_of_the_rate_keeps_its_ratio():
    arm = Arm("stemgnn", Data("generated"), "paper", "learning-rate", rate=3e-3)
    rates = [each.blueprint().options()["learning_rate"] for each in (arm, replace(arm, base="official"))]
    assert rates == pytest.approx([3e-4, 3e-2])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("margin = 0.02", "", "margin is missing"),
        ("margin = 0.02", "margin = -1", "margin must be above 0"),
        ("seeds = 5", "sedes = 5", "nearest: seeds"),
        ("seeds = 5", "seeds = '5'", "seeds must be a whole number"),
        ("format = 1", "format = 2", "format 2"),
        ("epochs = [2]", "epochs = []", "at least one"),
        ("[tuning]", "[tuning", "line"),
        ("models.fouriergnn", "models.fourier", "unknown model"),
        ("no-zero-grad", "no-seed", "nothing to swap"),
        ("width = 4", "wdith = 4", "nearest: width"),
        ("window = 8", "window = 80", "too short"),
        ('"series.csv"', '"absent.csv"', "no such file"),
        ('"series.csv"', '{ source = "series.csv", rows = 900 }', "asks for 900"),
        ('"series.csv"', '{ source = "series.csv", reading = { sep = ";" } }', "nearest: separator"),
    ],
)
def test_a_bad_plan_gets_one_line(fresh, old, new, cause):
    edit(fresh / "plan.toml", old, new)
    message = study_(fresh, status=2).stderr
    assert cause in message and message.count("\n") == 1


def test_nothing_of_anothers_is_overwritten(fresh):
    with sole_writer(fresh):
        assert "another study is running" in study_(fresh, status=2).stderr
    for name, cause in {"index.md": "would be overwritten", "runs.csv": "is not a study's run"}.items():
        for text in ("mine\n", "mine\n1\n"):
            (fresh / name).write_text(text)
            assert cause in study_(fresh, status=2).stderr
            assert (fresh / name).read_text() == text


def test_a_missing_extra_gets_one_line(fresh, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert papergap_("study", fresh, status=2).stderr.count(".[study]") == 1


def test_a_compiled_setting_compiles_its_two_ends_and_is_stored_apart(fresh, table_in, monkeypatch):
    compiled = []
    monkeypatch.setattr(FourierGNN, "compile", lambda model: compiled.append(model.blueprint.side))
    with (fresh / "plan.toml").open("a") as plan:
        plan.write('[[papers]]\nmodel = "fouriergnn"\nname = "small"\ndata = "series.csv"\nunit = "own"\nseeds = 1\n')
        plan.write("sizes = { window = 8, horizon = 2, width = 4, hidden = 8, epochs = 1 }\ncompile = false\n")
    study_(fresh, "--part", "papers")
    assert (compiled, len(table_in(fresh))) == ([], 4 + 2)
    edit(fresh / "plan.toml", "compile = false", "compile = true")
    study_(fresh, "--part", "papers")
    assert (sorted(compiled), len(table_in(fresh))) == (["official", "paper"], 4 + 2 + 2)
    assert "ran through `torch.compile`" in (fresh / "fouriergnn.md").read_text()


def test_a_device_that_cannot_be_used_starts_no_run(fresh, started):
    assert "the device 'abacus' cannot be used" in study_(fresh, "--device=abacus", status=2).stderr
    assert not started
