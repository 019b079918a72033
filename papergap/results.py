"""An audit's result files: `results.json` has a row for each record, and `runs.json` says how each model was run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from papergap.errors import InputError
from papergap.files import read_versioned, to_json

FORMAT = 1
PUBLISHED = Path(__file__).parent / "published"  # the result files of the committed reports

Row = dict[str, Any]


class ModelResults(NamedTuple):
    run: dict[str, Any]
    rows: list[Row]


def read_results(folder: Path) -> dict[str, ModelResults]:
    """By model; empty if the folder holds no audit."""
    if not (folder / "runs.json").is_file():
        return {}
    runs = read_versioned(folder / "runs.json", FORMAT)
    try:
        rows = json.loads((folder / "results.json").read_text("utf-8"))
        return {name: ModelResults(run, [r for r in rows if r["model"] == name]) for name, run in runs["runs"].items()}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"the results in {str(folder)!r} cannot be read: {error}") from None


def write_results(folder: Path, results: Mapping[str, ModelResults]) -> None:
    names = sorted(results)
    (folder / "results.json").write_text(to_json([row for name in names for row in results[name].rows]), "utf-8")
    runs = {"format": FORMAT, "runs": {name: results[name].run for name in names}}
    (folder / "runs.json").write_text(to_json(runs), "utf-8")
