"""`papergap study` and `papergap compare`."""

import math
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from papergap.catalogue.audit import find
from papergap.cli.data import reading_options
from papergap.cli.shared import FOLDER, device_option, json_option, size_options
from papergap.errors import InputError
from papergap.files import check_writable, to_json
from papergap.report.text import columns, printable
from papergap.study.parts import PARTS

SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600}


def _seconds(budget: str) -> float:
    match = re.fullmatch(rf"(\d+\.?\d*) ?({'|'.join(SECONDS)})", budget.strip())
    if not match or not float(match[1]):
        raise InputError(f"--budget takes a time such as 90s, 10m or 1.5h, not {budget!r}")
    return float(match[1]) * SECONDS[match[2]]


def cluster_options(function: Callable[..., Any]) -> Callable[..., Any]:
    text = "Local Dask workers; 0 runs in this process, without Dask.  [default: one a core]"
    click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster, whose workers need no file.")(function)
    return click.option("--workers", type=click.IntRange(0), metavar="N", help=text)(function)


@click.command()
@click.argument("plan", type=click.Path(path_type=Path))
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, help="Run this part alone. Repeatable.")
@click.option("--model", "models", multiple=True, metavar="MODEL", help="Run this model alone. Repeatable.")
@click.option("--budget", metavar="TIME", help="Stop after this time, such as 90s, 10m or 1.5h.")
@cluster_options
@device_option
@click.option("--estimate", is_flag=True, help="Say what is left and how long it will take, and run nothing.")
@click.option("--check", is_flag=True, help="Exit with 1 if a stored run's model has changed. Needs no data.")
@click.option("--rerun", metavar="KEY", help="Run one row of runs.csv again, and compare the scores.")
def study(
    plan: Path,
    parts: tuple[str, ...],
    models: tuple[str, ...],
    budget: str | None,
    workers: int | None,
    scheduler: str | None,
    device: str,
    estimate: bool,
    check: bool,
    rerun: str | None,
) -> None:
    """Train both ends with each discrepancy swapped, over paired seeds, and write the verdicts.

    PLAN is a plan.toml or its folder, which also takes the runs and the reports. The same command resumes.
    """
    deadline = time.monotonic() + (_seconds(budget) if budget else math.inf)
    names = [find(model).name for model in models]
    if estimate + check + (rerun is not None) > 1:
        raise InputError("give one of --estimate, --check and --rerun")

    from papergap.study import cluster, session
    from papergap.study.plan import folder_of
    from papergap.study.runner import Study

    folder = folder_of(plan)
    if estimate:
        session.state_estimate(Study(folder, parts, names))
    elif check:
        found = Study(folder, parts, names)
        stale = found.stale(read_data=False)
        click.echo(
            f"{len(stale):,} stored runs are stale."
            + "".join(f"\n{r.key} {r.model} {r.base} {r.swapped}" for r in stale)
        )
        sys.exit(bool(stale))
    elif rerun is not None:
        same, text = session.rerun(Study(folder), rerun, device)
        click.echo(text)
        sys.exit(not same)
    else:
        cluster.require_dask(workers, scheduler)
        left = len(session.run_and_report(folder, workers, scheduler, deadline, parts, names, device).missing())
        click.echo(f"Wrote {folder / 'index.md'}; {left:,} of the chosen runs are left.")


@click.command()
@click.argument("model")
@click.option("--data", required=True, metavar="FILE", help="A file or a public set.")
@click.option("--budget", default="10m", show_default=True, metavar="TIME", help="It sets the epochs and the rows.")
@click.option("--seeds", type=click.IntRange(5), default=10, show_default=True, metavar="N")
@click.option("--out", type=FOLDER, help="Folder for the runs.  [default: runs/compare-MODEL-KEY]")
@size_options
@cluster_options
@json_option
@reading_options
def compare(
    model: str,
    data: str,
    budget: str,
    seeds: int,
    out: Path | None,
    sizes: dict[str, Any],
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Say which side of MODEL to use on your data.

    Picks the rate on validation rows, and trains both sides over paired seeds. The same command resumes.
    """
    name, seconds = find(model).name, _seconds(budget)
    deadline = time.monotonic() + seconds

    from papergap.study import cluster, comparing, session
    from papergap.study.arm import Data, digest
    from papergap.study.swap_summary import Summary

    cluster.require_dask(workers, scheduler)
    source = Data(str(Path(data).absolute()) if Path(data).is_file() else data, reading=reading)
    table = source.read(Path())
    wanted = comparing.unsized_plan(name, source, table, sizes, seeds)
    folder = out or Path("runs") / f"compare-{name}-{digest(repr(wanted), repr(seconds))[:8]}"
    check_writable(folder)
    comparing.plan_into(folder, wanted, table, seconds * cluster.expected_workers(workers, scheduler))
    found = session.run_and_report(folder, workers, scheduler, deadline)
    summary = Summary(found.plan, found.store, name)
    if as_json:
        click.echo(to_json(comparing.facts(summary) | {"folder": str(folder)}), nl=False)
        return
    notes = map(printable, [*comparing.conditions(summary), f"Wrote {folder}"])
    click.echo("\n".join([comparing.sentence(summary), "", columns(comparing.table_of(summary)), "", *notes]))
