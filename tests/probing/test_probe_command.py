"""`papergap probe` as a user meets it, its saved results, and its manual."""

import json
import re
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from papergap.cli import main
from papergap.probing.outcome import QUESTIONS
from papergap.report.probes_page import PROBES

ROOT = Path(__file__).parents[2]
SOURCE = """
import torch
print("chatter")
X = torch.randn(3, 8, 2)
class Spare(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.spare = torch.nn.Parameter(torch.ones(1))
    def forward(self, x):
        return x
def sound(): return torch.nn.Tanh(), X
def spare(): return {"model": Spare(), "example": {"x": X}}
def mismatched(): return torch.nn.Linear(7, 7), X
def not_finite(): return torch.nn.Tanh(), X * torch.nan
def unbuilt(): exit("no GPU")
def bare(): return Spare()
def misspelt(): return {"model": Spare(), "example": X, "loder": None}
def no_module(): return len, X
def no_tensor(): return Spare(), [1.0]
def bad_axis(): return {"model": Spare(), "example": X, "series_axis": 3}
def bad_loader(): return Spare(), X, None, lambda rows: rows
def needy(args): pass
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "m.py").write_text(SOURCE)
    (tmp_path / "broken.py").write_text("import no_such_package")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda *words: CliRunner().invoke(main, ["probe", *words])


@pytest.mark.parametrize(
    ("name", "status", "verdict", "text"),
    [
        ("sound", 0, "clear", "Nothing found"),
        ("spare", 1, "found", "Found: dead-parameters."),
        ("mismatched", 1, "raised", "The model raised RuntimeError"),
        ("not_finite", 1, "raised", "not finite"),
        ("unbuilt", 1, "raised", "SystemExit: no GPU (m.py:15)"),
    ],
)
def test_verdicts(run, name, status, verdict, text):
    plain, as_json = run(f"m.py:{name}"), run(f"m.py:{name}", "--json")
    assert plain.exit_code == as_json.exit_code == status and text in plain.stdout
    result = json.loads(as_json.stdout)
    assert (result["verdict"], result["passed"], list(result["probes"])) == (verdict, status == 0, list(QUESTIONS))


def test_skipping_an_intended_finding_passes_and_skipping_everything_does_not(run):
    assert run("m.py:spare", "--skip", "dead-parameters").exit_code == 0
    assert run("m.py:sound", *(f"--skip={name}" for name in QUESTIONS)).exit_code == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("m.py", "expected FILE.py:NAME"),
        ("absent.py:f", "No such file"),
        ("broken.py:f", "no_such_package"),
        ("m.py:absent", "no function 'absent'"),
        ("m.py:needy", "no arguments"),
        ("m.py:bare", "must return (model, example)"),
        ("m.py:misspelt", "nearest: loader"),
        ("m.py:no_module", "torch.nn.Module"),
        ("m.py:no_tensor", "floating-point tensor"),
        ("m.py:bad_axis", "series_axis 3"),
        ("m.py:bad_loader", "loader must return"),
        ("m.py:sound --label x", "need --save"),
        ("m.py:sound --save out --confirm gradient", "PROBE=TEXT"),
        ("m.py:sound --save out --confirm randomness=seen", "found nothing"),
    ],
)
def test_bad_input_gets_one_line(run, words, cause):
    result = run(*words.split())
    assert result.exit_code == 2 and cause in result.stderr.splitlines()[-1] and not Path("out").exists()


def test_saved_results_add_up_and_stay_text(run):
    out = Path("out")
    assert PROBES.pages(out) == {}
    run("m.py:spare", "--save", "out", "--label", "<b>|", "--origin", "a/b", "--confirm", "dead-parameters=m.py line 8")
    run("m.py:mismatched", "--save", "out")
    page = (out / "probes.md").read_text("utf-8")
    assert list(PROBES.read(out)["models"]) == ["<b>|", "mismatched"] and PROBES.pages(out) == {"probes.md": page}
    assert "<b>" not in page and "m.py line 8" in page and "From a/b" in page and "raised RuntimeError" in page


@pytest.mark.parametrize(("name", "text"), [("probes.md", "mine"), ("probes.json", '{"format": 99, "models": {}}')])
def test_saving_overwrites_nothing_else(run, name, text):
    Path(name).write_text(text)
    assert run("m.py:sound", "--save", ".").exit_code == 2 and Path(name).read_text() == text


def test_the_committed_page_follows_from_its_results_and_each_finding_is_confirmed():
    folder = ROOT / "reports"
    assert PROBES.pages(folder) == {"probes.md": (folder / "probes.md").read_text("utf-8")}
    assert all(set(run["found"]) == set(run["confirmations"]) for run in PROBES.read(folder)["models"].values())


def test_the_manual(run):
    manual = (ROOT / "docs" / "probe.md").read_text("utf-8")
    Path("mine.py").write_text("\n".join(re.findall(r"(?s)```python\n(.*?)```", manual)))
    assert run("mine.py:forecaster").stdout in manual


def test_annotations_may_name_what_is_imported_for_type_checkers_alone(run):
    source = SOURCE.replace("forward(self, x)", "forward(self, x: Unimported)")
    Path("typed.py").write_text(source.replace("def spare()", "def spare() -> Unimported"))
    assert run("typed.py:spare").stdout.replace("typed.py", "m.py") == run("m.py:spare").stdout
