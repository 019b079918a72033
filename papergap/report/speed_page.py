"""`speed.json`, the latest benchmark under each label and the growth of each model, and its page."""

from pathlib import Path
from typing import Any

import numpy as np

from papergap.catalogue.audit import audits, find
from papergap.report.logbook import Content, Logbook
from papergap.report.templating import render
from papergap.speed import growth

FITTED = 3  # the largest sizes; below them the time is mostly fixed overhead


def growth_table(result: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By axis: the sizes, and a row for each side and quantity with its values and their fitted exponent."""
    tables: dict[str, dict[str, Any]] = {}
    for axis, side in dict.fromkeys((point["axis"], point["side"]) for point in result["points"]):
        points = [point for point in result["points"] if (point["axis"], point["side"]) == (axis, side)]
        sizes = [point["size"] for point in points]
        measured = [_quantities(point) for point in points if "timings" in point]
        for quantity in measured[0]:
            values = [each[quantity] for each in measured]
            exponent = np.polyfit(np.log(sizes[: len(values)][-FITTED:]), np.log(values[-FITTED:]), 1)[0]
            row = {"side": side, "quantity": quantity, "values": values, "exponent": float(exponent)}
            tables.setdefault(axis, {"sizes": sizes, "rows": []})["rows"].append(row)
    return tables


def _quantities(point: dict[str, Any]) -> dict[str, float]:
    times = {f"{row['task']}, ms": 1e3 * row["ours"]["value"] for row in point["timings"]}
    return times | {"peak memory, MB": point["peak_bytes"]["ours"] / 1e6}


def _page(saved: Content) -> str:
    tables = [(find(name), growth_table(each)) for name, each in sorted(saved["growth"].items()) if name in audits()]
    limits = {"windows": growth.WINDOWS, "fixed": growth.FIXED, "most_parameters": growth.MOST_PARAMETERS}
    on_gpus = {label: run for label, run in saved["benchmarks"].items() if "gpu" in run}
    on_cpus = {label: run for label, run in saved["benchmarks"].items() if label not in on_gpus}
    return render("speed.md", benchmarks=on_cpus, on_gpus=on_gpus, growth=tables, **limits)


SPEED = Logbook("speed", 1, {"benchmarks": dict, "growth": dict}, _page)


def save_speed(folder: Path, section: str, key: str, result: dict[str, Any]) -> None:
    saved = SPEED.read(folder)
    saved[section][key] = result
    SPEED.write(folder, saved)
