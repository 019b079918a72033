"""`papergap new`, and audits in other packages. Each runs in a process of its own, so this one keeps its audits."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from papergap import scaffold, testing
from papergap.catalogue.audit import find
from tests.support import papergap_

ROOT = Path(__file__).parents[1]


def installed(package):
    """A function that runs a module in the package's folder, with the entry points of its `pyproject.toml`."""
    project = tomllib.loads((package / "pyproject.toml").read_text("utf-8"))["project"]
    points = "".join(f"{name} = {to}\n" for name, to in project["entry-points"]["papergap.audits"].items())
    (info := package / "outside-0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: 0\n")
    (info / "entry_points.txt").write_text(f"[papergap.audits]\n{points}")
    environment = os.environ | {"PYTHONPATH": f"{package}{os.pathsep}{ROOT}", "OMP_NUM_THREADS": "1"}
    environment.pop("GITHUB_STEP_SUMMARY", None)

    def run(line, status=0):
        command = [sys.executable, "-m", *line.split()]
        done = subprocess.run(command, cwd=package, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def package(tmp_path):
    papergap_("new", "my_net2", "--out", tmp_path / "a new audit")
    return tmp_path / "a new audit"


def test_a_new_audit_works_at_once(package):
    run = installed(package)
    assert "7 passed" in run("pytest")
    listed = json.loads(run("papergap list my_net2 --json"))
    assert [row["id"] for row in listed] == ["relu-for-tanh", "scaler-sees-test-rows"]

    run("papergap audit my_net2 --steps 5 --repeats 2")
    swapped, probed = json.loads((package / "audit/results.json").read_text("utf-8"))
    assert swapped["output_change"] > 0.01
    assert f"by up to {probed['figures']['shift']:.2g} " in (package / "audit/my_net2.md").read_text("utf-8")

    port = (package / "tests/upstream.py").read_text("utf-8").replace("nn.ReLU", "nn.Tanh")
    (package / "port.py").write_text(port, "utf-8")
    verdict = json.loads(run("papergap check my_net2 port.py:Model --json", status=1))
    assert verdict["explained_by"] == ["relu-for-tanh"]


def test_a_new_audit_runs_its_study(package):
    plan = package / "study/plan.toml"
    plan.write_text(plan.read_text("utf-8").replace("seeds = 10", "seeds = 2"), "utf-8")
    assert "0 of the chosen runs are left" in installed(package)("papergap study study --workers 0")
    assert "relu-for-tanh" in (package / "study/my_net2.md").read_text("utf-8")


def test_a_departure_without_a_record_fails_the_new_tests(package):
    official = package / "papergap_my_net2/official.py"
    official.write_text(official.read_text("utf-8").replace("fill(", "fill(epochs=9, "), "utf-8")
    assert "'epochs'" in installed(package)("pytest -k every_slot", status=1)


def test_the_example_passes_its_tests(tmp_path):
    example = shutil.copytree(ROOT / "examples/dlinear", tmp_path / "dlinear")
    assert "9 passed" in installed(example)("pytest")


def test_every_template_is_written():
    templates = Path(scaffold.__file__).parent.glob("*.jinja")
    assert sorted(each.stem for each in templates) == sorted(Path(file).name for file in scaffold.FILES)


def test_the_default_folder_may_exist_if_it_is_empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "papergap-toy").mkdir()
    assert "cd papergap-toy" in papergap_("new", "toy").stdout
    assert {path.name for path in folder.iterdir()} == {"README.md", "pyproject.toml", "papergap_toy", "study", "tests"}


@pytest.mark.parametrize(
    "name, cause",
    [(name, "cannot name an audit") for name in ("", "My", "my-net", "2net", "net_", "../up", "nét", "a\n", "a" * 31)]
    + [("stemgnn", "taken by an installed audit"), ("index", "taken by a page"), ("guide", "taken by a page")],
)
def test_a_bad_name_is_refused(name, cause, tmp_path):
    (line,) = papergap_("new", name, "--out", tmp_path / "out", status=2).stderr.splitlines()
    assert cause in line
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "out, cause", [(".", "not empty"), ("README.md", "is a file"), ("README.md/in", "cannot write")]
)
def test_nothing_is_overwritten(out, cause, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert cause in papergap_("new", "toy", "--out", tmp_path / out, status=2).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("README.md", "mine")]


@pytest.mark.parametrize(
    "change, fault",
    [
        ({"id": "Two Words"}, "the id"),
        ({"why": ""}, "why is empty"),
        ({"gap": "other"}, "gap must be one of"),
        ({"paper_where": ""}, "paper_where is empty"),
        ({"code_where": []}, "code_where is empty"),
        ({"code_where": ["model.py line 3"]}, "code_where takes"),
        ({"equation": ""}, "needs an equation"),
        ({"evidence": "observed"}, "the evidence"),
        ({"probe": None, "finding": "It is {so}."}, "come together"),
    ],
)
def test_each_fault_of_a_record_is_named(change, fault):
    record = find("fouriergnn").record("diagonal-weights")
    assert testing.record_faults(record) == []
    (found,) = testing.record_faults(replace(record, **change))
    assert fault in found
