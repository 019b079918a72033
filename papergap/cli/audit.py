"""`papergap audit` and `papergap report`."""

import shlex
from pathlib import Path
from typing import Any

import click

from papergap.allocator import keep_freed_memory
from papergap.catalogue.audit import audits, find
from papergap.cli.data import reading_options
from papergap.cli.shared import COUNT, FOLDER, seed_option, size_options
from papergap.errors import unknown


@click.command()
@click.argument("model", required=False)
@click.option(
    "--data", default="generated", metavar="FILE", help="A file or a public set.  [default: generated series]"
)
@click.option("--out", type=FOLDER, default="audit", show_default=True, help="Folder for the reports.")
@size_options
@seed_option
@click.option("--steps", type=COUNT, metavar="N", help="Training steps for each side.")
@click.option("--batch-size", "batch", type=COUNT, metavar="N", help="Windows in one of those steps.")
@click.option("--windows", type=click.IntRange(2), metavar="N", help="Windows that are compared and timed.")
@click.option("--test-windows", type=COUNT, metavar="N", help="Windows that a score covers.")
@click.option("--repeats", type=click.IntRange(2), metavar="N", help="Rounds of timing.")
@click.option("--parameters", type=COUNT, metavar="N", help="The most parameters that a swap may add.")
@reading_options
def audit(
    model: str | None, data: str, out: Path, sizes: dict[str, Any], seed: int, reading: dict[str, Any], **caps: Any
) -> None:
    """Measure every discrepancy of MODEL, or of every model, and write the reports.

    The caps on steps and windows follow from the size of the model. Results for other models in --out are kept.
    """
    names = [find(model).name] if model else list(audits())

    from papergap.data.reading import read_table

    table = read_table(data, **reading)

    from papergap import auditing
    from papergap.building import plan
    from papergap.lab import Lab
    from papergap.report.pages import earlier_results, publish

    known = {option for name in names for option in plan(name, "official").options()}
    if strange := [option for option in sizes if option not in known]:
        raise unknown("option", strange[0], sorted(known))
    earlier_results(out)
    keep_freed_memory()
    caps = {name: cap for name, cap in caps.items() if cap is not None}
    # Every model is fitted first, so that bad input is refused before any is measured.
    labs = [Lab(name, table, seed=seed, caps=caps, **sizes) for name in names]
    flags = {"data": Path(data).name, "seed": seed, **caps, **reading}
    words = [word for name, value in flags.items() for word in _flag(name, value)]
    words += [word for name, size in sizes.items() for word in ("--set", f"{name}={size}")]
    results = {name: auditing.audit(labs.pop(0), shlex.join(["papergap", "audit", name, *words])) for name in names}
    publish(out, earlier_results(out) | results)
    click.echo(f"Wrote {out / 'index.md'}")


def _flag(name: str, value: Any) -> list[str]:
    flag = "batch-size" if name == "batch" else name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    return [word for each in (value if isinstance(value, tuple) else [value]) for word in (f"--{flag}", str(each))]


@click.command()
@click.argument("folder", type=FOLDER)
def report(folder: Path) -> None:
    """Render the reports in FOLDER again from its result files, without measuring."""
    from papergap.report.pages import render_folder

    render_folder(folder)
    click.echo(f"Wrote the reports in {folder}")
