"""`papergap data`, and the reader's options for every command that takes a file."""

import dataclasses
import functools
import json
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from papergap.cli.shared import json_option
from papergap.data.options import DATE_ORDERS, DECIMAL_MARKS, Options
from papergap.report.text import printable, some

if TYPE_CHECKING:
    from papergap.data.table import Table

SHOWN = 8
OPTIONS = (
    click.option("--encoding", metavar="NAME", help="Encoding of a text file.  [default: utf-8]"),
    click.option("--separator", metavar="CHAR", help="What separates cells: a character, 'tab' or 'space'."),
    click.option("--skip-rows", type=click.IntRange(0), metavar="N", help="Lines to skip at the top."),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option("--decimal", type=click.Choice(DECIMAL_MARKS), help="The decimal mark."),
    click.option("--date-order", type=click.Choice(DATE_ORDERS), help="How to read a date like 01/02/03."),
    click.option("--missing", multiple=True, metavar="VALUE", help="A value that marks a gap. Repeatable."),
    click.option("--drop", multiple=True, metavar="COLUMN", help="A column to leave out. Repeatable."),
    click.option("--keep", multiple=True, metavar="COLUMN", help="A series that looks like a time or index."),
    click.option("--transpose", is_flag=True, default=None, help="Each row of the file is a series."),
    click.option("--array", metavar="NAME", help="Which array of an .npz file to read."),
    click.option("--channel", type=click.IntRange(1), metavar="N", help="Which slice of a 3-D array, from 1."),
)


def reading_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reader's options to a command, which gets those that were given as one dict, `reading`."""

    @functools.wraps(function)
    def gathered(*arguments: Any, **keywords: Any) -> Any:
        values = {field.name: keywords.pop(field.name) for field in dataclasses.fields(Options)}
        reading = {name: value for name, value in values.items() if value not in (None, ())}
        return function(*arguments, reading=reading, **keywords)

    for option in reversed(OPTIONS):
        option(gathered)
    return gathered


@click.command("data")
@click.argument("file")
@json_option
@reading_options
def command(file: str, as_json: bool, reading: dict[str, Any]) -> None:
    """Show how a data file is read.

    FILE is delimited text (gzipped or not), Parquet, .npy or .npz, or the name of a public set such as etth1.
    """
    from papergap.data.reading import read_table

    facts = _facts(read_table(file, **reading))
    click.echo(json.dumps(facts) if as_json else _describe(facts))


def _facts(table: Table) -> dict[str, Any]:
    import numpy as np

    missing = np.isnan(table.values).sum(axis=0).tolist()
    first, last = ([None if math.isnan(cell) else cell for cell in row] for row in table.values[[0, -1]].tolist())
    first_time, last_time = (None if table.times is None else str(table.times[at].item()) for at in (0, -1))
    return {
        "source": table.source,
        "rows": len(table.values),
        "series": table.names,
        "missing": sum(missing),
        "missing_by_series": {name: count for name, count in zip(table.names, missing, strict=True) if count},
        "first": first,
        "last": last,
        "has_header": table.has_header,
        "time_columns": table.time_columns,
        "first_time": first_time,
        "last_time": last_time,
        "dropped": [column._asdict() for column in table.dropped],
        "notes": table.notes,
        "credit": table.credit,
    }


def _describe(facts: dict[str, Any]) -> str:
    abridged = functools.partial(some, most=SHOWN)
    span = f" ({facts['first_time']} to {facts['last_time']})" if facts["first_time"] else ""
    gaps = abridged([f"{count:,} in {name}" for name, count in facts["missing_by_series"].items()])
    lines = [
        ("series", abridged(facts["series"]) + ("" if facts["has_header"] else " (no header)")),
        ("time", (", ".join(facts["time_columns"]) or "none; rows are taken in order") + span),
        ("missing", f"{facts['missing']:,}" + (f" ({gaps})" if gaps else "")),
        *(
            (end, abridged(["missing" if cell is None else f"{cell:.7g}" for cell in facts[end]]))
            for end in ("first", "last")
        ),
        *(
            ("dropped", f"column {column['position'] + 1} {column['name']!r}: {column['reason']}")
            for column in facts["dropped"]
        ),
        *(("note", note) for note in facts["notes"]),
        ("credit", facts["credit"]),
    ]
    title = f"{facts['source']}: {facts['rows']:,} rows, {len(facts['series']):,} series"
    text = [title, *(f"  {label:<8} {value}" for label, value in lines if value)]
    return "\n".join(map(printable, text))
