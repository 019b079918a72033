"""The command line, end to end, on small files."""

import csv
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import papergap
from papergap import auditing
from papergap.data.generated import generated_table
from papergap.report.pages import pages, study_in
from papergap.results import read_results
from papergap.training.forecasting import later_times
from tests.support import RECORDS, papergap_

NAMES = ["a|b", "<img src=x>", "=1+1", "$\\bad{$"]
QUICK_AUDIT = [
    "--steps",
    "2",
    "--windows",
    "2",
    "--test-windows",
    "8",
    "--repeats",
    "2",
    "--window",
    "8",
    "--horizon",
    "2",
    "--width",
    "8",
]
QUICK_RUN = ["--epochs", "1", "--window", "8", "--horizon", "2"]


def save(path, names=NAMES, order=(0, 1, 2, 3), rows=300):
    table = generated_table(rows=rows, series=4)
    with path.open("w", newline="") as file:
        lines = ([time, *(1000 + row[list(order)])] for time, row in zip(table.times, table.values, strict=True))
        csv.writer(file).writerows([["date", *(names[i] for i in order)], *lines])
    return path


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return save(tmp_path_factory.mktemp("data") / "<b>a|b*.csv")


@pytest.fixture(scope="module")
def audited(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("audit")
    papergap_("audit", "--data", data, "--out", out, *QUICK_AUDIT)
    return out


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    summary = papergap_("train", "msgnet", "--side", "official", "--data", data, "--out", out, "--json", *QUICK_RUN)
    return out, json.loads(summary.stdout)


def test_list_holds_every_record_and_imports_no_model():
    script = "import sys; from papergap.cli import main; main(['list', '--json'], standalone_mode=False); "
    script += "assert not {'torch', 'numpy'} & set(sys.modules)"
    listed = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert [(row["model"], row["id"], row["kind"], row["title"]) for row in listed] == [
        (model, record.id, record.kind, record.title) for model, record in RECORDS
    ]


def test_an_audit_measures_every_record(audited):
    rows = {(row["model"], row["id"]): row for row in json.loads((audited / "results.json").read_text())}
    assert len(rows) == len(RECORDS)
    for model, record in RECORDS:
        row = rows[model, record.id]
        assert (row["time_ratio"] is not None) == bool(record.ends)
        assert bool(row["figures"]) == bool(record.probe)
    assert rows["stemgnn", "chebyshev-instead-of-gft"]["output_change"] > 1e-3
    assert (
        rows["stemgnn", "irfft-gradient"]["output_change"] == 0 < rows["stemgnn", "irfft-gradient"]["gradient_change"]
    )
    assert rows["stemgnn", "gru-over-nodes"]["output_change"] is None
    # Each ratio is the official part over the paper's, from whichever end it was taken.
    for id, official_is_larger in {"three-glu-layers": True, "channel-count": False}.items():
        cost = rows["stemgnn", id]["cost"]
        assert (cost["official"]["parameters"] > cost["paper"]["parameters"]) == official_is_larger


def test_every_link_in_the_reports_leads_somewhere(audited):
    for page in audited.glob("*.md"):
        for file, anchor in re.findall(
            r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", re.sub(r"(?s)```.*?```", "", page.read_text())
        ):
            target = audited / file if file else page
            assert target.exists()
            assert not anchor or f'id="{anchor}"' in target.read_text() or anchor == "how-the-numbers-were-made"


def test_a_users_text_stays_text(audited, trained):
    for page in audited.glob("*.md"):
        assert not re.search(r"<b>|<img|a\|b", page.read_text())
    header = next(csv.reader(io.StringIO((trained[0] / "test-forecasts.csv").read_text())))
    assert header == ["date", "steps ahead", "a|b", "<img src=x>", "'=1+1", "$\\bad{$"]


def test_an_interrupted_audit_leaves_the_earlier_reports(audited, data, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = {file: file.read_bytes() for file in audited.rglob("*") if file.is_file()}
    monkeypatch.setattr(auditing, "audit", lambda *_: read_results(audited)["msgnet"])
    monkeypatch.setattr("papergap.report.effect_figure.draw_effects", interrupt)
    papergap_("audit", "fouriergnn", "--data", data, "--out", audited, *QUICK_AUDIT, status=130)
    assert {file: file.read_bytes() for file in audited.rglob("*") if file.is_file()} == before


def test_the_committed_reports_are_what_their_results_render():
    folder = Path(__file__).parents[1] / "reports"
    results = read_results(folder)
    assert [(row["model"], row["id"]) for each in results.values() for row in each.rows] == [
        (m, r.id) for m, r in RECORDS
    ]
    stale = [
        name
        for name, page in pages(results, folder, study_in(folder)).items()
        if (folder / name).read_text("utf-8") != page
    ]
    assert stale == [], "run `papergap report reports`"


def test_explain_shows_equation_parts_and_effect(audited):
    text = papergap_("explain", "fouriergnn", "softshrink", "--results", audited).stdout
    for expected in ("def whole_term", "def shrunk_term", "FourierGNN.py#L", "Putting the paper's part", "Cost: step"):
        assert expected in text


def test_train_reports_both_scores_and_four_baselines(trained):
    folder, summary = trained
    assert list(summary["scores"]) == [
        "recipe's own",
        "leak-free",
        "last value",
        "window mean",
        "seasonal repeat",
        "linear",
    ]
    assert summary == json.loads((folder / "scores.json").read_text())
    assert (folder / "training.png").read_bytes().startswith(b"\x89PNG")


def test_forecast_continues_the_file_whatever_the_order_of_its_columns(trained, data, tmp_path):
    text = papergap_("forecast", trained[0], "--data", data).stdout
    assert papergap_("forecast", trained[0], "--data", save(tmp_path / "mixed.csv", order=(2, 0, 3, 1))).stdout == text
    rows = list(csv.reader(io.StringIO(text)))[1:]
    assert [row[0] for row in rows] == ["2024-01-13 12:00:00", "2024-01-13 13:00:00"]

    model, table = papergap.load(trained[0]), papergap.read_table(data)
    mean, deviation = table.values[:210].mean(0), table.values[:210].std(0)
    x = torch.tensor((table.values[None, -8:] - mean) / deviation).float()
    expected = (
        model(x, papergap.calendar_features(model, table.times[None, -8:]))[0].detach().numpy() * deviation + mean
    )
    assert np.array([row[1:] for row in rows], float) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "times, expected",
    [
        (["2023-11-01", "2023-12-01", "2024-01-01"], ["2024-02-01", "2024-03-01"]),
        (["2023-11-30", "2023-12-31", "2024-01-31"], ["2024-02-29", "2024-03-31"]),
        (np.busday_offset("2024-01-01", np.arange(10)), ["2024-01-15", "2024-01-16"]),
        (["2024-01-01", "2024-01-08", "2024-01-22", "2024-01-29"], ["2024-02-05", "2024-02-12"]),
    ],
)
def test_times_continue_by_the_calendar(times, expected):
    assert (later_times(np.array(times, "datetime64[s]"), 2) == np.array(expected, "datetime64[s]")).all()


def test_pictures_of_two_runs(trained, data, tmp_path):
    papergap_("pictures", trained[0], trained[0], "--data", data, "--out", tmp_path / "two.png")
    assert (tmp_path / "two.png").stat().st_size > 10_000


def test_a_given_graph_is_matched_by_name_and_saved(data, tmp_path):
    weights, order = np.arange(16.0).reshape(4, 4) ** 2 % 7, [3, 1, 0, 2]
    with (tmp_path / "graph.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[NAMES[i] for i in order], *weights[np.ix_(order, order)]])
    options = ["--graph", tmp_path / "graph.csv", "--set", "channels=2", "--out", tmp_path / "run"]
    papergap_("train", "stemgnn", "--data", data, *options, *QUICK_RUN)
    assert papergap.load(tmp_path / "run").graph.given.tolist() == weights.tolist()


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("list stemgn", "nearest: stemgnn"),
        ("explain msgnet causal-mask", "nearest: causal-attention-mask"),
        ("audit --data nowhere.csv", "no such file"),
        ("audit --data short.csv", "too short for window"),
        ("audit msgnet --data good.csv --window 400", "too short for window 400"),
        ("audit --data infinite.csv", "infinite"),
        ("audit --data good.csv --set chanels=2", "nearest: channels"),
        ("audit --data good.csv --out mine", "is not from an audit"),
        ("audit --data good.csv --out good.csv/below", "cannot write"),
        ("train stemgnn --data good.csv --device abacus", "the device 'abacus' cannot be used"),
        ("train msgnet --data good.csv --graph good.csv", "takes no given graph"),
        ("train stemgnn --data good.csv --graph good.csv", "a graph over 4 series is 4 × 4"),
        ("train stemgnn --data good.csv --learning-rate nan", "learning_rate must be"),
        ("forecast good.csv --data good.csv", "not a checkpoint"),
        ("forecast RUN --data renamed.csv", "no column for the series 'a|b'"),
        ("forecast RUN --data good.csv --out good.csv", "File exists"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(arguments, message, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("good.csv")), save(Path("short.csv"), rows=20), save(Path("renamed.csv"), names="wxyz")
    Path("infinite.csv").write_text("a,b\n" + "1.5,2\n3,1\n" * 200 + "inf,4\n")
    Path("mine").mkdir()
    Path("mine/index.md").write_text("mine")
    result = papergap_(*(trained[0] if word == "RUN" else word for word in arguments.split()), status=2)
    assert result.stdout == ""
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    assert message in result.stderr.splitlines()[-1]
