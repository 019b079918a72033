"""One training run from start to files: what `papergap train` does."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from faithful.recipe.rows import training_rows
from papergap.building import Model, assemble, plan
from papergap.catalogue.audit import find
from papergap.data.table import Table
from papergap.errors import InputError
from papergap.files import check_writable, staged, to_json, write_csv
from papergap.provenance import data_facts, machine
from papergap.training import checkpoint
from papergap.training.fitting import fit, refuse_if_out_of_memory
from papergap.training.forecasting import forecasts_of_test_rows
from papergap.training.given_graph import read_graph
from papergap.training.loop import Run
from papergap.training.scores import own_score
from papergap.training.splits import split
from papergap.training.yardstick import baseline_scores, leak_free_score, yardstick

FILES = ("scores.json", "test-forecasts.csv", "training.png")


def require_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"the device {device!r} cannot be used: {str(error).splitlines()[0][:120]}") from None


def on_device(model: Model, device: str) -> Model:
    require_device(device)
    return model.to(device)


def prepare(
    name: str,
    table: Table,
    side: str = "paper",
    swaps: Iterable[str] = (),
    preset: str | None = None,
    graph: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    **options: Any,
) -> Model:
    """A new model that fits the table and the machine."""
    swap, buffer = find(name).binding.given_graph or ("", "")
    if graph and not swap:
        raise InputError(f"{find(name).title} takes no given graph")
    if swap in swaps and not graph:
        raise InputError(f"{swap} needs --graph FILE")
    blueprint = fit(plan(name, side, [*swaps, *([swap] if graph else [])], preset), table, **options)
    if device == "cpu":
        refuse_if_out_of_memory(blueprint, min(blueprint.options()["batch_size"], len(table.values)))
    model = assemble(blueprint, seed)
    if graph:
        model.get_buffer(buffer).copy_(read_graph(graph, table))
    return on_device(model, device)


def train_into(folder: Path | None, model: Model, table: Table) -> tuple[Path, dict[str, Any]]:
    """Train, or go on from the folder's checkpoint. Returns the folder and the content of its `scores.json`."""
    key, run = checkpoint.run_key(model, table), Run(model, split(model, table))
    folder = folder or Path("runs") / f"{model.blueprint.model}-{model.blueprint.side}-{key[:8]}"
    _resume_if_begun(run, key, folder)
    per_epoch = len(run.batches(0))
    with tqdm(
        total=run.recipe.epochs * per_epoch, initial=len(run.history) * per_epoch, unit="step", mininterval=1
    ) as bar:
        while not run.finished:
            bar.set_description(f"epoch {len(run.history) + 1}/{run.recipe.epochs}", refresh=False)
            run.epoch(lambda loss: bar.update())
            checkpoint.save(run, table, key, folder)
            if run.history:
                bar.set_postfix(loss=run.history[-1].loss, validation=run.history[-1].validation, refresh=False)
    run.complete()
    summary = summarise(run, table)

    from papergap.report.training_figure import draw_training

    splits = yardstick(model, table, run.splits.scaler)
    with staged(folder) as stage:
        scores, forecasts, figure = (stage / name for name in FILES)
        scores.write_text(to_json(summary), "utf-8")
        with forecasts.open("w", newline="", encoding="utf-8") as file:
            write_csv(file, forecasts_of_test_rows(model, splits, table))
        draw_training(run, splits, table, figure)
    return folder, summary


def _resume_if_begun(run: Run, key: str, folder: Path) -> None:
    check_writable(folder)
    if not (folder / checkpoint.NAME).exists():
        if taken := [name for name in FILES if (folder / name).exists()]:
            raise InputError(f"{str(folder / taken[0])!r} would be overwritten; choose another --out")
        return
    saved = checkpoint.read_checkpoint(folder)
    if saved.facts["key"] != key:
        raise InputError(f"{str(folder)!r} holds a run with other settings or data; choose another --out")
    if (done := len(saved.facts["history"])) > run.recipe.epochs:
        raise InputError(f"{str(folder)!r} holds this run after {done} epochs; for fewer, choose another --out")
    checkpoint.resume(run, saved)


def summarise(run: Run, table: Table) -> dict[str, Any]:
    """Of a run that is complete."""
    model, recipe = run.model, run.recipe
    scores = {
        "recipe's own": own_score(model, run.splits),
        "leak-free": leak_free_score(model, table, run.splits.scaler),
    }
    scores |= baseline_scores(yardstick(model, table))
    remarks = [f"Training diverged: {run.diverged}."] if run.diverged else []
    if recipe.scaler_rows is not training_rows:
        remarks.append("This recipe's scaler saw test rows, which touches both of the model's scores.")
    return {
        "format": 1,
        **{name: getattr(model.blueprint, name) for name in ("model", "side", "preset", "swapped")},
        "seed": model.seed,
        "sizes": model.blueprint.options(),
        "data": data_facts(table),
        "machine": machine(),
        "history": [epoch._asdict() for epoch in run.history],
        "chosen_epoch": run.chosen_epoch + 1,
        "remarks": remarks,
        "scores": {name: dataclasses.asdict(score) | {"rmse": score.rmse} for name, score in scores.items()},
    }
