"""`check`, `record` and the pytest fixture, with the candidate in a process of its own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from papergap.report.ports_page import PORTS
from tests.ports import plain_fouriergnn
from tests.support import papergap_

ROOT = Path(__file__).parents[2]
TRACE = Path(__file__).parent / "samples" / "fouriergnn-odd.npz"
RESEARCH_CODE = """
import argparse, torch
from layers.plain import port

argparse.ArgumentParser().parse_args()
print("loading")

class Model(port("relu-head")):
    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.to("cuda:0")

    def forward(self, x):
        return super().forward(x) + torch.zeros(1, device="cuda") + x.new_zeros(1, device=0)
"""


def test_research_code_is_recorded_checked_and_reported(tmp_path, monkeypatch):
    for folder in ("layers", "models"):
        (tmp_path / folder).mkdir()
    shutil.copy(plain_fouriergnn.__file__, tmp_path / "layers" / "plain.py")
    (tmp_path / "models" / "fgn.py").write_text(RESEARCH_CODE)
    papergap_("record", "fouriergnn", f"{tmp_path}/models/fgn.py:Model", "--out", tmp_path / "traces")
    assert "layers" not in sys.modules

    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    result = papergap_(
        "check", "fouriergnn", tmp_path / "traces", "--json", "--save", tmp_path, "--label", "a|b", status=1
    )
    verdict = json.loads(result.stdout)
    assert (verdict["passed"], verdict["explained_by"]) == (False, ["relu-head"])
    assert "Your head uses ReLU" in (tmp_path / "summary").read_text()

    result = papergap_("check", "fouriergnn", TRACE, "--markdown", "--save", tmp_path)
    assert result.stdout.startswith("### Passed")
    page = (tmp_path / "ports.md").read_text()
    assert "| a&#124;b |" in page
    assert "| fouriergnn-odd.npz |" in page


def test_a_class_by_its_module(monkeypatch):
    monkeypatch.chdir(ROOT)
    result = papergap_("check", "fouriergnn", "tests.ports.plain_fouriergnn:Correct")
    assert result.stdout.startswith("PASSED")
    assert "margin" in result.stdout


@pytest.mark.parametrize(
    "source, timeout, outcome",
    [("while True: pass", 1, "hung"), ("import os; os._exit(3)", 60, "crashed"), ("import no_such", 60, "raised")],
)
def test_a_file_that_cannot_be_imported_gets_a_verdict(tmp_path, source, timeout, outcome):
    (tmp_path / "port.py").write_text(source)
    result = papergap_("check", "fouriergnn", f"{tmp_path}/port.py:Model", "--json", "--timeout", timeout, status=1)
    assert json.loads(result.stdout)["outcome"] == outcome


def test_a_class_with_another_constructor_is_told_what_to_take(tmp_path):
    (tmp_path / "port.py").write_text("import torch\nclass Model(torch.nn.Module):\n    def __init__(self, n): pass")
    text = papergap_("check", "fouriergnn", f"{tmp_path}/port.py:Model", status=1).stdout
    assert "must take the authors' arguments" in text and "pre_length=" in text


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["fourier", "a.py:A"], "nearest: fouriergnn"),
        (["fouriergnn", "a.py"], "must be FILE.py:NAME"),
        (["fouriergnn", "absent.py:A"], "there is no file"),
        (["fouriergnn", "absent.npz"], "No such file"),
        (["fouriergnn", f"{plain_fouriergnn.__file__}:Absent"], "has no class 'Absent'; it has: Plain"),
        (["fouriergnn", "a.b:A", "--python", "no-such-python"], "cannot run"),
        (["fouriergnn", TRACE, "--json", "--markdown"], "choose one"),
    ],
)
def test_bad_input_gets_one_line(arguments, words):
    result = papergap_("check", *arguments, status=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert words in result.stderr


def test_the_fixture(check_port):
    assert check_port("fouriergnn", plain_fouriergnn.Correct).passed
    with pytest.raises(pytest.fail.Exception, match="Your head uses ReLU"):
        check_port("fouriergnn", plain_fouriergnn.port("relu-head"))


def test_the_plugin_and_the_gate_are_light():
    script = f"""
import sys, papergap.pytest_plugin
assert "torch" not in sys.modules
from papergap.gate.checking import check
assert check("fouriergnn", {str(TRACE)!r}).passed
assert not {{"dask", "duckdb", "matplotlib", "pandas", "scipy"}} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


def test_the_committed_page_is_rendered_from_its_results():
    assert PORTS.pages(ROOT / "reports") == {"ports.md": (ROOT / "reports" / "ports.md").read_text("utf-8")}
