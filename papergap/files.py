"""Writing files so that an interruption leaves the earlier ones whole."""

import csv
import json
import math
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from papergap.errors import InputError

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """An empty folder to write in. Its files replace those of `folder` once all are complete."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as name:
        yield Path(name)
        for file in sorted(path for path in Path(name).rglob("*") if path.is_file()):
            target = folder / file.relative_to(name)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)


def check_writable(folder: Path) -> None:
    """Before the work, not after it."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(f"cannot write to {str(folder)!r}: {error.strerror}") from None


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """A JSON object whose `format` this release knows."""
    try:
        content = json.loads(path.read_text("utf-8"))
        if content["format"] > newest:
            raise ValueError(f"format {content['format']} needs a later papergap")
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{str(path)!r} cannot be read: {error}") from None
    return content


def to_json(value: Any) -> str:
    """Strict JSON: a number that is not finite becomes null."""
    return json.dumps(_finite(value), indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_csv(file: TextIO, rows: Iterable[Sequence[Any]]) -> None:
    csv.writer(file, lineterminator="\n").writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: Any) -> Any:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe stands before it."""
    formula = isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") and not _NUMBER.fullmatch(cell)
    return "'" + cell if formula else cell
