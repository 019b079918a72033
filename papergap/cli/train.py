"""`papergap train`, `papergap forecast` and `papergap pictures`."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from papergap.allocator import keep_freed_memory
from papergap.catalogue.audit import find
from papergap.cli.data import reading_options
from papergap.cli.shared import (
    COUNT,
    FILE,
    FOLDER,
    compile_option,
    device_option,
    json_option,
    seed_option,
    size_options,
)
from papergap.files import to_json
from papergap.report.text import columns, number, printable

if TYPE_CHECKING:
    from papergap.data.table import Table

data_option = click.option("--data", required=True, metavar="FILE", help="A file or a public set.")


def _read(data: str, reading: dict[str, Any]) -> Table:
    from papergap.data.reading import read_table
    from papergap.provenance import data_facts

    table = read_table(data, **reading)
    facts = data_facts(table)
    lines = [f"{table.source}: {facts['rows']:,} rows, {facts['series']:,} series, {facts['missing']:,} missing cells"]
    for line in filter(None, [*lines, *facts["notes"], table.credit]):
        click.echo(printable(line), err=True)
    return table


@click.command()
@click.argument("model")
@data_option
@click.option("--side", default="paper", show_default=True, help="paper or official; MSGNet also has tutorial.")
@click.option("--swap", "swaps", multiple=True, metavar="ID", help="A discrepancy or variant to swap. Repeatable.")
@click.option("--preset", metavar="NAME", help="The settings for one of the paper's data sets, such as etth1.")
@click.option("--graph", metavar="FILE", help="An N × N table of edge weights, in place of the learned graph.")
@click.option("--out", type=FOLDER, help="Folder for the run.  [default: runs/MODEL-SIDE-KEY]")
@size_options
@click.option("--epochs", type=COUNT, metavar="N", help="[default: the recipe's]")
@click.option("--batch-size", type=COUNT, metavar="N", help="[default: the recipe's]")
@click.option("--learning-rate", type=float, metavar="RATE", help="[default: the recipe's]")
@seed_option
@device_option
@compile_option
@json_option
@reading_options
def train(
    model: str,
    data: str,
    side: str,
    swaps: tuple[str, ...],
    preset: str | None,
    graph: str | None,
    out: Path | None,
    sizes: dict[str, Any],
    seed: int,
    device: str,
    compiled: bool,
    as_json: bool,
    reading: dict[str, Any],
    **recipe: Any,
) -> None:
    """Train one side of MODEL, and score it beside four simple baselines.

    The same command resumes a run that was stopped, and extends it with a larger --epochs.
    """
    for id in swaps:
        find(model).record(id)
    table = _read(data, reading)

    from papergap.training.compiling import compiling
    from papergap.training.job import prepare, train_into

    options = sizes | {name: value for name, value in recipe.items() if value is not None}
    built = prepare(model, table, side, swaps, preset, graph, seed, device, **options)
    keep_freed_memory()
    with compiling(built) if compiled else contextlib.nullcontext():
        folder, summary = train_into(out, built, table)
    click.echo(to_json(summary) if as_json else _describe(summary, folder), nl=not as_json)


def _describe(summary: dict[str, Any], folder: Path) -> str:
    rows: list[tuple[str, ...]] = [("", "MAE", "RMSE", "MSE", "MAPE", "windows", "unit")]
    for name, score in summary["scores"].items():
        mape = f"{number(100 * score['mape'])} %" if name == "recipe's own" else ""
        errors = (number(score[error], 4) for error in ("mae", "rmse", "mse"))
        rows.append((name, *errors, mape, str(score["windows"]), score["unit"]))
    sizes = summary["sizes"]
    return "\n".join(
        [
            f"Window {sizes['window']}, horizon {sizes['horizon']}; kept epoch {summary['chosen_epoch']} "
            f"of {len(summary['history'])}.",
            *summary["remarks"],
            "",
            columns(rows),
            "",
            "The leak-free score and the baselines share their windows and unit; the recipe's own score may not.",
            f"Wrote {folder}",
        ]
    )


@click.command()
@click.argument("checkpoint", type=click.Path(path_type=Path))
@data_option
@click.option("--out", type=FILE, help="A CSV file that does not exist yet.  [default: standard output]")
@device_option
@reading_options
def forecast(checkpoint: Path, data: str, out: Path | None, device: str, reading: dict[str, Any]) -> None:
    """Continue a file past its last row, in its own units. CHECKPOINT is a run's folder or its file."""
    table = _read(data, reading)

    from papergap.files import write_csv
    from papergap.training.checkpoint import read_checkpoint
    from papergap.training.forecasting import continuation
    from papergap.training.job import on_device

    saved = read_checkpoint(checkpoint)
    on_device(saved.model, device)
    rows = continuation(saved, table)
    if out is None:
        write_csv(sys.stdout, rows)
        return
    with out.open("x", newline="", encoding="utf-8") as file:
        write_csv(file, rows)


@click.command()
@click.argument("checkpoints", nargs=-1, required=True, type=click.Path(path_type=Path))
@data_option
@click.option("--out", type=FILE, default="pictures.png", show_default=True)
@reading_options
def pictures(checkpoints: tuple[Path, ...], data: str, out: Path, reading: dict[str, Any]) -> None:
    """Draw the paper's pictures of trained models side by side. Give two seeds to see what is stable."""
    table = _read(data, reading)

    from papergap.report.pictures import draw_pictures
    from papergap.training.checkpoint import read_checkpoint

    draw_pictures([read_checkpoint(path) for path in checkpoints], table, out)
    click.echo(f"Wrote {out}")
