"""`papergap list` and `papergap explain`."""

import dataclasses
from pathlib import Path

import click

from papergap.catalogue.audit import audits, find
from papergap.cli.shared import FOLDER, json_option
from papergap.errors import InputError
from papergap.files import to_json
from papergap.report.text import columns, printable
from papergap.results import PUBLISHED, read_results


@click.command("list")
@click.argument("model", required=False)
@json_option
def list_records(model: str | None, as_json: bool) -> None:
    """List the catalogue of MODEL, or of every model."""
    records = [
        (audit.name, r) for audit in ([find(model)] if model else audits().values()) for r in audit.records.values()
    ]
    if as_json:
        click.echo(to_json([{"model": name, **dataclasses.asdict(record)} for name, record in records]), nl=False)
        return
    rows = [(name, r.id, r.kind, r.consequence, r.evidence, "yes" if r.swap else "", r.title) for name, r in records]
    click.echo(columns([("model", "id", "kind", "consequence", "evidence", "swap", "title"), *rows]))


@click.command()
@click.argument("model")
@click.argument("id")
@click.option("--results", type=FOLDER, help="An audit's folder.  [default: the published reports]")
def explain(model: str, id: str, results: Path | None) -> None:
    """Explain one discrepancy: the equation, both parts, the measured effect and the study's verdict."""
    from papergap.report.entry import entries
    from papergap.report.pages import study_in
    from papergap.report.templating import render

    audit = find(model)
    record, found = audit.record(id), read_results(results or PUBLISHED)
    if results and not found:
        raise InputError(f"{str(results)!r} holds no audit")
    study = study_in(results or PUBLISHED)
    verdicts = {id: printable(text) for id, text in study.verdicts(audit.name).items()} if study else None
    entry = entries(audit, found.get(audit.name), verdicts)[record.id]
    source = printable(entry.run["data"]["source"]) if entry.run else ""
    click.echo(render("explain.txt", entry=entry, source=source), nl=False)
