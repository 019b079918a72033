"""`speed.json`, the latest benchmark under each label and the growth of each model, and its page."""

from pathlib import Path
from typing import Any

import numpy as np

from papergap.catalogue.audit import audits, find
from papergap.report.logbook import Content, Logbook
from papergap.report.templating import render
from papergap.report.text import percent
from papergap.speed import growth

FITTED = 3  # the largest sizes; below them the time is mostly fixed overhead
NAMED_OPERATORS = 4
# Operators that arithmetic bounds and memory does not, so that no fusing or reordering spares them.
KERNELS = {"products", "sigmoid", "glu", "tanh", "gelu", "gelu_backward", "_softmax", "random"}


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


def limits(run: dict[str, Any]) -> list[dict[str, Any]]:
    """The profiled timings, each with where its time goes and the seconds that its work takes at the best rates."""
    profiled = [row for row in run["timings"] if "profile" in row]

    def best(rate: str, threads: int) -> float:
        return float(max(row["profile"][rate] for row in profiled if row["threads"] == threads))

    return [
        row
        | {
            "where": _where(row["profile"]["shares"]),
            "kernels": row["ours"]["value"] * sum(row["profile"]["shares"].get(name, 0) for name in sorted(KERNELS)),
            "products": run["operations"][row["task"]] / best("product_rate", row["threads"]),
            "passes": row["profile"]["moved_bytes"] / best("pass_rate", row["threads"]),
        }
        for row in profiled
    ]


def _where(shares: dict[str, float]) -> str:
    ranked = sorted(shares.items(), key=lambda each: -each[1])
    rest = {
        "other operators": sum(share for _, share in ranked[NAMED_OPERATORS:]),
        "outside operators": 1 - sum(shares.values()),
    }
    return ", ".join(f"{name} {percent(share)}" for name, share in [*ranked[:NAMED_OPERATORS], *rest.items()])


def _place(run: dict[str, Any]) -> str:
    facts = run["machine"]
    return f"{run.get('gpu') or facts['processor']}, torch {facts['torch']}"


def _page(saved: Content) -> str:
    grown = sorted(saved["growth"].items())
    tables = [(find(name), growth_table(each), _place(each)) for name, each in grown if name in audits()]
    bounds = {"windows": growth.WINDOWS, "fixed": growth.FIXED, "most_parameters": growth.MOST_PARAMETERS}
    on_cpus: dict[str, dict[str, Any]] = {}
    on_gpus: dict[str, dict[str, Any]] = {}
    for label, run in sorted(saved["benchmarks"].items()):
        (on_gpus if "gpu" in run else on_cpus).setdefault(_place(run), {})[label] = run | {"limits": limits(run)}
    return render("speed.md", on_cpus=on_cpus, on_gpus=on_gpus, growth=tables, **bounds)


SPEED = Logbook("speed", 1, {"benchmarks": dict, "growth": dict}, _page)


def save_speed(folder: Path, section: str, key: str, result: dict[str, Any]) -> None:
    saved = SPEED.read(folder)
    saved[section][key] = result
    SPEED.write(folder, saved)
