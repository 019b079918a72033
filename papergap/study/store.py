"""`runs.csv`, a row for each run, and `behaviours.json`, the fingerprints that its rows name."""

import csv
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from papergap.errors import InputError
from papergap.files import read_versioned, staged, write_csv
from papergap.study.arm import Arm, digest

FORMAT = 1
RUNS, STALE, BEHAVIOURS = "runs.csv", "stale.csv", "behaviours.json"


@dataclass(frozen=True, kw_only=True)
class Row:
    key: str  # of arm, seed, data and behaviour
    model: str
    data: str
    base: str
    swapped: str
    seed: int
    mae: float  # on the yardstick
    mse: float
    own_mae: float = math.nan  # as the run's recipe reports it
    own_mse: float = math.nan
    own_mape: float = math.nan
    kept_epoch: int = 0
    diverged: str = ""
    seconds: float  # of one processor
    arm: str
    extra: dict[str, Any] = field(default_factory=dict)
    data_hash: str
    behaviour: str
    machine: str
    format: int = FORMAT


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rows = {(row.arm, row.seed): row for row in _read_rows(folder / RUNS)}
        known = read_versioned(folder / BEHAVIOURS, FORMAT) if (folder / BEHAVIOURS).exists() else {"behaviours": {}}
        if not isinstance(known.get("behaviours"), dict):
            raise InputError(f"{str(folder / BEHAVIOURS)!r} cannot be read: it lacks 'behaviours'")
        self.behaviours: dict[str, list[float]] = known["behaviours"]

    def get(self, arm: Arm, seed: int) -> Row | None:
        return self.rows.get((arm.text, seed))

    def of(self, arm: Arm, seeds: Iterable[int]) -> list[Row]:
        return [row for seed in seeds if (row := self.get(arm, seed))]

    def add(self, arm: Arm, seed: int, data_hash: str, fingerprint: list[float], outcome: dict[str, Any]) -> Row:
        # The name of an arm's behaviour stays that of its first run, whatever a later processor rounds.
        known = (row.behaviour for row in self.rows.values() if row.arm == arm.text)
        behaviour = next(known, None) or digest(json.dumps(fingerprint))
        self.behaviours.setdefault(behaviour, fingerprint)
        row = Row(
            key=digest(arm.text, str(seed), data_hash, behaviour),
            model=arm.model,
            data=str(arm.data),
            base=arm.base,
            swapped=arm.swapped,
            seed=seed,
            arm=arm.text,
            data_hash=data_hash,
            behaviour=behaviour,
            **outcome,
        )
        self.rows[arm.text, seed] = row
        self._write({})
        return row

    def retire(self, stale: list[Row]) -> None:
        """Move rows to a file of their own, where nothing reads them."""
        for row in stale:
            del self.rows[row.arm, row.seed]
        if stale:
            self._write({STALE: [*_read_rows(self.folder / STALE), *stale]})

    def _write(self, others: dict[str, list[Row]]) -> None:
        lines = ",\n".join(f'"{name}": {json.dumps(values)}' for name, values in sorted(self.behaviours.items()))
        for name, rows in (others | {RUNS: [self.rows[key] for key in sorted(self.rows)]}).items():
            with staged(self.folder) as stage:
                (stage / BEHAVIOURS).write_text(f'{{"format": {FORMAT}, "behaviours": {{\n{lines}\n}}}}\n', "utf-8")
                with (stage / name).open("w", newline="", encoding="utf-8") as file:
                    cells = (astuple(replace(row, extra=json.dumps(row.extra))) for row in rows)  # type: ignore[arg-type]
                    write_csv(file, [[each.name for each in fields(Row)], *cells])


def _read_rows(path: Path) -> Iterator[Row]:
    if not path.exists():
        return
    parse: dict[str, Any] = {each.name: each.type for each in fields(Row)} | {"extra": json.loads}
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file)
        try:
            if absent := [name for name in parse if name not in (reader.fieldnames or ())]:
                raise ValueError(f"it has no column {absent[0]!r}")
            for cells in reader:
                if int(cells["format"]) > FORMAT:
                    raise ValueError(f"format {cells['format']} needs a later papergap")
                row = Row(**{name: kind(cells[name]) for name, kind in parse.items()})
                Arm.from_text(row.arm)
                yield row
        except (ValueError, KeyError, TypeError, csv.Error) as error:
            raise InputError(f"{path}, line {reader.line_num}, is not a study's run: {error}") from None
