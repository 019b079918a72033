"""An arm is everything about a run but its seed, in plain values that a row of `runs.csv` holds."""

import functools
import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from papergap.blueprint import OTHER_SIDE, Blueprint
from papergap.building import plan
from papergap.data.reading import read_table
from papergap.data.table import Table
from papergap.errors import InputError
from papergap.training.fitting import fit

ENDS = tuple(OTHER_SIDE)


def digest(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:12]


@dataclass(frozen=True)
class Data:
    source: str  # a public set, or a file relative to the plan
    rows: int | None = None  # the first rows alone; if negative, the last
    reading: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        cut = f", {'first' if self.rows > 0 else 'last'} {abs(self.rows):,} rows" if self.rows else ""
        return Path(self.source).name + cut

    def read(self, folder: Path) -> Table:
        beside = folder / self.source
        table = read_table(beside if beside.is_file() else self.source, **self.reading)
        if not self.rows:
            return table
        if abs(self.rows) > len(table.values):
            raise InputError(f"{table.source} has {len(table.values):,} rows, and the plan asks for {abs(self.rows):,}")
        kept = slice(self.rows) if self.rows > 0 else slice(self.rows, None)
        return replace(table, values=table.values[kept], times=None if table.times is None else table.times[kept])


def table_digest(table: Table) -> str:
    times = b"" if table.times is None else table.times.tobytes()
    # Single precision, because the last bit of a generated value depends on the processor.
    return digest(table.values.astype("<f4").tobytes(), times, repr((table.values.shape, table.has_header)))


@dataclass(frozen=True)
class Arm:
    model: str
    data: Data
    base: str  # an end, or a baseline's name
    swapped: str = ""
    held: list[str] = field(default_factory=list)  # swaps that the base itself has
    preset: str | None = None
    shared: dict[str, str] = field(default_factory=dict)  # id -> the side whose part both ends take
    sizes: dict[str, Any] = field(default_factory=dict)
    rate: float | None = None  # of the base; a swap of the rate keeps its ratio to this
    epochs: int | None = None
    graph: str = ""  # in place of the learned one: a key of `recovery.GRAPHS`
    measure: str = ""  # beside the two scores: "validation", "published" or "recovery"
    unit: str = ""  # of the published figure: a key of `rescoring.UNITS`
    compile: bool = False  # it changes the rounding, so it belongs to the run's key

    @functools.cached_property
    def text(self) -> str:
        """Equal for two arms exactly if they are the same. Empty fields are left out, so new ones keep old runs."""
        fields = asdict(self) | {"data": {name: value for name, value in asdict(self.data).items() if value}}
        return json.dumps({name: value for name, value in fields.items() if value}, sort_keys=True)

    @classmethod
    def from_text(cls, text: str) -> Arm:
        fields = json.loads(text)
        return cls(**fields | {"data": Data(**fields["data"])})

    @property
    def trains(self) -> bool:
        return self.base in ENDS

    def blueprint(self) -> Blueprint:
        """Before it is fitted to a table. A baseline takes its windows from the official side."""
        base = plan(self.model, self.base if self.trains else "official", self.held, self.preset)
        shared = {slot: part for id, side in self.shared.items() for slot, part in base.parts_of(id, side).items()}
        swapped = base.toggled(self.swapped) if self.swapped else base
        options = self.sizes | ({"epochs": self.epochs} if self.epochs else {})
        if self.rate:
            ratio = swapped.options()["learning_rate"] / base.options()["learning_rate"]
            options["learning_rate"] = self.rate * ratio
        return replace(swapped, settings=shared).setting(**options)

    def fitted(self, table: Table) -> Blueprint:
        blueprint = self.blueprint()
        known = blueprint.options()
        return fit(blueprint, table, **{name: value for name, value in blueprint.settings.items() if name in known})
