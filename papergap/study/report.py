"""A study's pages and figures, from its plan and its stored runs. Nothing is trained and no data are read."""

import functools
from collections import Counter
from pathlib import Path
from typing import Any

from papergap.catalogue.audit import find
from papergap.errors import InputError
from papergap.files import staged
from papergap.report.templating import render
from papergap.report.text import literal
from papergap.study import paper_summary, statistics
from papergap.study.arm import ENDS, Data
from papergap.study.facts import facts_of
from papergap.study.forest import draw_forest
from papergap.study.paper_summary import PaperSummary, change_text, metric_text
from papergap.study.parts import PARTS
from papergap.study.plan import Plan, plan_file, read_plan
from papergap.study.schedule import tasks
from papergap.study.store import Store
from papergap.study.swap_summary import END_NAMES, Summary, effect_text, ratio_text, spread_text

MARK = "<!-- Rendered by papergap from runs.csv. -->"


class Report:
    def __init__(self, folder: Path) -> None:
        self.plan, self.store, self.plan_name = read_plan(folder), Store(folder), (plan_file(folder) or folder).name
        self.summaries = {model: Summary(self.plan, self.store, model) for model in self.plan.models}
        self.models = self.plan.model_names

    def papers(self, model: str) -> list[PaperSummary]:
        return [PaperSummary(setting, self.store) for setting in self.plan.papers if setting.model == model]

    def headline(self, model: str) -> PaperSummary | None:
        """The setting of the first published figure that the model's audit lists."""
        planned = {each.setting.name: each for each in self.papers(model)}
        return next((planned[name] for name in [*facts_of(model).published, *planned] if name in planned), None)

    def standing(self, data: Data) -> str:
        return self.plan.standing.get(data.source, "")

    def data_name(self, data: Data) -> str:
        return literal(f"{data} ({self.standing(data)})" if self.standing(data) else data)

    @functools.cached_property
    def _tasks(self) -> list[tuple[str, str, tuple[str, int], bool]]:
        return [
            (t.arm.model, t.part, t.name, t.settled and t.name in self.store.rows) for t in tasks(self.plan, self.store)
        ]

    def progress(self, model: str | None = None, part: str | None = None) -> str:
        """A run that two parts share counts in each, and once in a total."""
        chosen = {(name, done) for m, p, name, done in self._tasks if model in (None, m) and part in (None, p)}
        done = {name for name, done in chosen if done}
        return f"{len(done):,} of {len({name for name, _ in chosen}):,}" if chosen else "–"

    @property
    def parts(self) -> list[str]:
        return [part for part in PARTS if any(part == each for _, each, _, _ in self._tasks)]

    @property
    def machines(self) -> dict[str, int]:
        return dict(sorted(Counter(row.machine for row in self.store.rows.values()).items()))

    def render(self, template: str, **values: Any) -> str:
        words = (change_text, effect_text, metric_text, ratio_text, spread_text, find, facts_of)
        constants = {"ENDS": ENDS, "END_NAMES": END_NAMES, "statistics": statistics, "papers": paper_summary}
        return render(template, study=self, plan=self.plan, **constants, **{f.__name__: f for f in words}, **values)

    def pages(self) -> dict[str, str]:
        found = {f"{model}.md": self.render("study_model.md", model=model) for model in self.models}
        return {name: f"{MARK}\n{page}" for name, page in ({"index.md": self.render("study_index.md")} | found).items()}

    def draw(self, folder: Path) -> None:
        for model, summary in self.summaries.items():
            if any(effect.pairs for effect in summary.main_effects.values()):
                draw_forest(summary, folder / "figures" / f"{model}.png")

    def verdicts(self, model: str) -> dict[str, str]:
        """By id, in a few sentences of plain text."""
        found: dict[str, list[str]] = {}
        if summary := self.summaries.get(model):
            where = f"{self.plan.data}" + (f" ({s})" if (s := self.standing(self.plan.data)) else "")
            for id in summary.ids:
                ends = [f"at the {END_NAMES[end]} end, {summary.verdict(id, end)}" for end in ENDS]
                found[id] = [f"Error with the code's part over the paper's on {where}: {'; '.join(ends)}."]
                found[id] += dict.fromkeys(summary.skipped[id, end][1] for end in ENDS if (id, end) in summary.skipped)
            for (id, end), again in summary.repeated.items():
                if summary.main_effects[id, end].differs:
                    found[id].append(f"Robust at the {END_NAMES[end]} end: {again['robust']}.")
            for (id, _), effect in summary.ablated.items():
                found.setdefault(
                    id, [f"Error of this variant over the paper's model on {where}: {effect_text(effect)}."]
                )
            found |= {id: [reason] for id, reason in summary.unswappable.items() if reason}
        for each in self.papers(model):
            for (id, end), changes in each.score_changes.items():
                moved = ", ".join(f"{metric.upper()} {change_text(ratio)}" for metric, ratio in changes.items())
                found.setdefault(id, []).append(f"Printed score on {each.setting.name}, {END_NAMES[end]} end: {moved}.")
        return {id: " ".join(sentences) for id, sentences in found.items()}


def refuse_to_overwrite(folder: Path, plan: Plan) -> None:
    for path in (folder / f"{name}.md" for name in ["index", *plan.model_names]):
        if path.exists() and not path.read_bytes().startswith(MARK.encode()):
            raise InputError(f"{str(path)!r} is not from a study and would be overwritten; use another folder")


def write_reports(folder: Path) -> None:
    report = Report(folder)
    with staged(folder) as stage:
        for name, page in report.pages().items():
            (stage / name).write_text(page, "utf-8")
        report.draw(stage)
