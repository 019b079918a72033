"""`papergap bench`."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any

import click

from papergap.catalogue.audit import find
from papergap.cli.data import reading_options
from papergap.cli.shared import COUNT, FOLDER, compile_option, device_option, json_option, size_options
from papergap.errors import InputError
from papergap.files import to_json
from papergap.report.text import columns, number


@click.command()
@click.argument("model")
@click.option("--against", metavar="FILE.py:NAME", help="A class with the authors' constructor, keys and call.")
@click.option("--python", metavar="PATH", help="The interpreter that runs it, for code that needs an older torch.")
@click.option("--despite-gap", is_flag=True, help="Time it even if its forecasts differ.")
@click.option("--side", default="official", show_default=True)
@click.option("--swap", "swaps", multiple=True, metavar="ID", help="A discrepancy to swap. Repeatable.")
@click.option("--preset", metavar="NAME", help="The settings for one of the paper's data sets.")
@click.option("--data", metavar="FILE", help="Where the windows come from.  [default: generated series]")
@click.option("--series", type=COUNT, metavar="N", help="Use the first N series, or generate N.")
@size_options
@click.option("--batch-size", type=COUNT, default=32, show_default=True, metavar="N")
@click.option("--threads", type=COUNT, multiple=True, default=[1, 2], show_default=True, metavar="N")
@click.option("--repeats", type=click.IntRange(2), default=9, show_default=True, metavar="N")
@device_option
@compile_option
@click.option("--profile", is_flag=True, help="Also say where our time goes, and how short it could be.")
@click.option("--growth", is_flag=True, help="Instead, time both sides from 7 to 2,000 series and 12 to 720 steps.")
@click.option("--save", type=FOLDER, help="Keep the result in this folder's speed.json, and render speed.md.")
@click.option("--label", help="The name of the saved result.  [default: the model, the GPU and --against]")
@json_option
@reading_options
def bench(model: str, growth: bool, save: Path | None, label: str | None, as_json: bool, **options: Any) -> None:
    """Time a training step and inference of MODEL, alone or beside another implementation.

    Their forecasts must agree first; if they do not, the exit status is 1. --against runs the code that it names.
    """
    name, device = find(model).name, options["device"]
    if growth and device != "cpu":
        raise InputError("--growth runs on the CPU alone; leave --device out")
    if options["profile"] and (growth or options["compiled"] or device != "cpu"):
        raise InputError("--profile reads eager runs on the CPU, so it goes with none of --compile, --device, --growth")

    from papergap.provenance import machine
    from papergap.report.speed_page import SPEED, growth_table, save_speed
    from papergap.report.templating import render
    from papergap.speed import growth as sizes

    if save:
        SPEED.check_destination(save)
    result = ({"points": list(sizes.growth(name))} if growth else _run(name, **options)) | {"machine": machine()}
    if save:
        ours = f"{name} on {result['gpu']}" if "gpu" in result else name
        key = name if growth else label or " against ".join(filter(None, [ours, Path(options["against"] or "").name]))
        save_speed(save, "growth" if growth else "benchmarks", key, result)
    if as_json:
        click.echo(to_json(result), nl=False)
    else:
        click.echo(render("growth.md", tables=growth_table(result)) if growth else _describe(result))


def _run(
    name: str,
    against: str | None,
    python: str | None,
    despite_gap: bool,
    side: str,
    swaps: tuple[str, ...],
    preset: str | None,
    data: str | None,
    series: int | None,
    sizes: dict[str, Any],
    batch_size: int,
    threads: tuple[int, ...],
    repeats: int,
    device: str,
    compiled: bool,
    profile: bool,
    reading: dict[str, Any],
) -> dict[str, Any]:
    from papergap.data.generated import generated_table
    from papergap.data.reading import read_table
    from papergap.provenance import gpu_name
    from papergap.speed import benchmark, limit
    from papergap.speed.rival import rival
    from papergap.training.compiling import compiling
    from papergap.training.job import prepare
    from papergap.training.splits import split

    rows = max(2400, 12 * (sizes.get("window", 0) + sizes.get("horizon", 0)), 4 * batch_size)
    table = read_table(data, **reading) if data else generated_table(rows, series or 8)
    if series and series > len(table.names):
        raise InputError(f"{table.source} has only {len(table.names)} series")
    table = dataclasses.replace(table, values=table.values[:, :series], names=table.names[:series])
    model = prepare(name, table, side, swaps, preset, device=device, batch_size=batch_size, **sizes)
    training = split(model, table).training
    batch = training[:: max(1, len(training) // batch_size)][:batch_size].batch(like=next(model.parameters()))
    described = {"model": name, "side": side, "swapped": swaps, "data": table.source, "sizes": vars(model.design.sizes)}
    described["periods"] = benchmark.chosen_periods(model, batch)
    described |= {"operations": limit.arithmetic(model, batch)} if batch.x.is_cpu else {"gpu": gpu_name(device)}
    if compiled:
        with compiling(model):
            described["compile_seconds"] = benchmark.first_passes(model, batch, threads[0])
    with rival(against, model, batch, python) if against else contextlib.nullcontext() as ask:
        if ask:
            described |= {"gap": benchmark.forecast_gap(model, batch, ask), "their_torch": ask("version")}
            if not (described["gap"] <= benchmark.AGREEMENT or despite_gap):
                raise click.ClickException(
                    f"the forecasts differ by {described['gap']:.2g} of the largest, so the times are not comparable; "
                    "`papergap check` looks for the cause"
                )
        result = described | benchmark.benchmark(model, batch, threads, repeats, ask)
    for row in result["timings"] if profile else ():
        row["profile"] = limit.profile(model, batch, row["task"], row["threads"])
    return result


def _describe(result: dict[str, Any]) -> str:
    from papergap.report.speed_page import limits

    def spanned(ratio: dict[str, float], scale: float, unit: str) -> str:
        value, low, high = (number(scale * ratio[part]) for part in ("value", "low", "high"))
        return f"{value}{unit} ({low} to {high})"

    compared = "gap" in result
    rows = [("", "threads", "ours", *["theirs", "speed-up"] * compared)]
    for row in result["timings"]:
        others = [spanned(row["theirs"], 1e3, " ms"), spanned(row["speed_up"], 1, "×")] if compared else []
        rows.append((row["task"], str(row["threads"]), spanned(row["ours"], 1e3, " ms"), *others))
    peaks = ", ".join(f"{who} {number(size / 1e6)} MB" for who, size in result["peak_bytes"].items() if size)
    sizes, place = result["sizes"], f" on {result['gpu']}" if "gpu" in result else ""
    return "\n".join(
        [
            f"{result['windows']} windows of {sizes['window']} steps and {sizes['series']} series{place}; "
            "95 % intervals." + (f" The forecasts differ by {result['gap']:.1g}." if compared else ""),
            columns(rows),
            f"Peak memory of loss and gradient: {peaks}",
            *([f"Compilation took {number(result['compile_seconds'])} s."] if "compile_seconds" in result else []),
            *(
                f"{row['task']}, threads {row['threads']}: {row['where']}. At the best rates the products would take "
                f"{number(1e3 * row['products'])} ms, and the other passes {number(1e3 * row['passes'])} ms."
                for row in limits(result)
            ),
        ]
    )
