"""The manual's Python runs, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from papergap.report.pages import study_in
from papergap.report.speed_page import SPEED

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", ["python.md", "models/fouriergnn.md", "models/msgnet.md", "models/stemgnn.md"])
def test_the_examples_run(page):
    examples, names = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8")), {}
    exec("\n".join(examples), names)
    assert "model" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    assert [to for to in re.findall(r"\]\((?!https?:)([\w./-]+)[#)]", text) if not (page.parent / to).exists()] == []


def test_the_readme_has_the_answers_of_the_study(request):
    """`--snapshot-update` writes them in."""
    start, end = "<!-- answers: from reports/study/runs.csv -->\n", "<!-- end of answers -->"
    before, written, after = re.split(f"{start}|{end}", (ROOT / "README.md").read_text("utf-8"))
    answers = study_in(ROOT / "reports").render("study_answers.md", prefix="reports/study/")
    if request.config.getoption("--snapshot-update"):
        (ROOT / "README.md").write_text(before + start + (written := answers) + end + after, "utf-8")
    assert written == answers, "run `./run test tests/test_docs.py --snapshot-update`"


@pytest.mark.parametrize("task, compiled", [("step", False), ("inference", False), ("step", True)])
def test_the_readme_has_the_measured_speed_ups(task, compiled):
    runs = SPEED.read(ROOT / "reports")["benchmarks"]
    released = [run for label, run in runs.items() if "the authors' code" in label and "today's torch" not in label]
    on_cpus = [run for run in released if "gpu" not in run]
    rows = [row for run in on_cpus if ("compile_seconds" in run) == compiled for row in run["timings"]]
    ratios = [row["speed_up"]["value"] for row in rows if row["task"] == task]
    assert f"{min(ratios):.1f} to {max(ratios):.1f} times" in (ROOT / "README.md").read_text("utf-8")
