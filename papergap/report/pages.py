"""The pages of a results folder, each rendered from the result files that are there."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from papergap.catalogue.audit import audits, find
from papergap.errors import InputError
from papergap.files import check_writable, staged
from papergap.report.entry import ROUNDING_MULTIPLE, Entry, entries
from papergap.report.ports_page import PORTS
from papergap.report.probes_page import PROBES
from papergap.report.speed_page import SPEED
from papergap.report.templating import render
from papergap.results import ModelResults, read_results, write_results
from papergap.teaching.guide import guide_pages

if TYPE_CHECKING:
    from papergap.study.report import Report

STUDY = "study"  # the folder inside a results folder


def _group(entry: Entry) -> str:
    record = entry.record
    if record.kind == "variant":
        return "variants"
    if record.id.partition("-")[0] in entry.audit.binding.designs.keys() - {"paper", "official"}:
        return "further"
    return "main" if record.consequence != "minor" or (record.ends and record.kind == "architecture") else "trivia"


def study_in(folder: Path) -> Report | None:
    if not (folder / STUDY / "runs.csv").is_file():
        return None
    from papergap.study.report import Report

    return Report(folder / STUDY)


def _model(name: str, results: ModelResults, study: Report | None) -> dict[str, Any]:
    ranked = list(entries(find(name), results, study.verdicts(name) if study else None).values())
    groups = {group: [e for e in ranked if _group(e) == group] for group in ("main", "variants", "further", "trivia")}
    swaps = [entry for entry in ranked if entry.record.ends and entry.record.kind != "variant"]
    return {"audit": find(name), "run": results.run, "ranked": ranked, "swaps": swaps, "study": study, **groups}


def _models(results: Mapping[str, ModelResults], study: Report | None = None) -> list[dict[str, Any]]:
    """Results of an audit that is no longer installed stay in their files, and are not rendered."""
    return [_model(name, results[name], study) for name in sorted(results) if name in audits()]


def pages(results: Mapping[str, ModelResults], folder: Path, study: Report | None) -> dict[str, str]:
    """Markdown by file name, from an audit's results, its study and the other result files in `folder`."""
    found = SPEED.pages(folder) | PORTS.pages(folder) | PROBES.pages(folder) | guide_pages(results)
    if study:
        found |= {f"{STUDY}/{name}": page for name, page in study.pages().items()}
    if models := _models(results, study):
        answers = study.render("study_answers.md", prefix=f"{STUDY}/") if study else ""
        if noted := [m for m in models if any(entry.record.in_notes for entry in m["ranked"])]:
            found["coverage.md"] = render("coverage.md", models=noted)
        found["index.md"] = render("index.md", models=models, others=list(found), answers=answers)
        found |= {f"{m['audit'].name}.md": render("model.md", multiple=ROUNDING_MULTIPLE, **m) for m in models}
    return found


def earlier_results(folder: Path) -> dict[str, ModelResults]:
    """What an audit into `folder` will keep. Refuses a folder where it would overwrite someone else's files."""
    check_writable(folder)
    results = read_results(folder)
    names = ["index.md", "coverage.md", "guide.md", "results.json", *(f"{name}.md" for name in audits())]
    if not results and (taken := [name for name in names if (folder / name).exists()]):
        raise InputError(
            f"{str(folder / taken[0])!r} is not from an audit and would be overwritten; choose another --out"
        )
    return results


def publish(folder: Path, results: Mapping[str, ModelResults]) -> None:
    """Write the result files, and render the reports from what was written."""
    with staged(folder) as stage:
        write_results(stage, results)
        _render(read_results(stage), folder, stage)


def render_folder(folder: Path) -> None:
    """Render everything that the result files in `folder` allow."""
    if not folder.is_dir():
        raise InputError(f"{str(folder)!r} holds no results")
    with staged(folder) as stage:
        _render(read_results(folder), folder, stage)


def _render(results: Mapping[str, ModelResults], folder: Path, stage: Path) -> None:
    from papergap.report.effect_figure import draw_effects

    if not (rendered := pages(results, folder, study := study_in(folder))):
        raise InputError(f"{str(folder)!r} holds no results")
    for name, page in rendered.items():
        (stage / name).parent.mkdir(exist_ok=True)
        (stage / name).write_text(page, "utf-8")
    if study:
        study.draw(stage / STUDY)
    for model in _models(results):
        draw_effects(model["swaps"], stage / "figures" / f"{model['audit'].name}.png")
