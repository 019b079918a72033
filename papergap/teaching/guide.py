"""The reviewer's guide: the patterns of `patterns.toml`, each with the cases that the audits give for it."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from papergap.catalogue.audit import audits
from papergap.errors import unknown
from papergap.report.entry import Entry, entries
from papergap.report.templating import render
from papergap.results import ModelResults
from papergap.teaching.material import material_of


@dataclass(frozen=True, kw_only=True)
class Pattern:
    id: str
    title: str
    idea: str
    sign: str  # what to look for in the code
    probe: str  # Python that defines functions and needs only torch
    reading: str  # how to call the probe, and what its result does and does not show
    check: str  # its line of the checklist


def patterns() -> dict[str, Pattern]:
    rows = tomllib.loads(Path(__file__).with_name("patterns.toml").read_text("utf-8"))["pattern"]
    return {row["id"]: Pattern(**row) for row in rows}


def guide_pages(results: Mapping[str, ModelResults]) -> dict[str, str]:
    """Markdown by file name. Empty unless `results` hold every model that gives cases, as those link to its report."""
    materials = {name: material for name, audit in audits().items() if (material := material_of(audit)).cases}
    if not materials or not materials.keys() <= results.keys():
        return {}
    known = patterns()
    cases: dict[str, list[tuple[str, Entry]]] = {id: [] for id in known}
    for name, material in materials.items():
        measured = entries(audits()[name], results[name])
        for case in material.cases:
            if case.pattern not in known:
                raise unknown(f"pattern for {name} {case.id}", case.pattern, known)
            cases[case.pattern].append((case.says, measured[case.id]))
    models = [(audits()[name], material.introduction, results[name].run) for name, material in materials.items()]
    return {"guide.md": render("guide.md", patterns=list(known.values()), cases=cases, models=models)}
