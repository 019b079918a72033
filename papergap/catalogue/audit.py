"""What a model's audit registers, and the registry."""

import functools
import tomllib
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from papergap.catalogue.record import Record, Swap
from papergap.errors import unknown

if TYPE_CHECKING:
    from papergap.binding import Binding


@dataclass(frozen=True, kw_only=True)
class Audit:
    name: str
    title: str
    citation: str
    paper_url: str
    repository: str  # on GitHub
    commit: str
    summary: str  # what the model does, for a reader who does not know the paper
    sources: str  # what the paper's side rests on
    complexity: str = ""  # what the paper states about its time
    records_folder: Path  # TOML files of `[[record]]` tables, read in the order of their names
    binding_reference: str
    # Names for `--data`, each with the `module:name` of a function that generates a table.
    tables: dict[str, str] = field(default_factory=dict)

    @functools.cached_property
    def records(self) -> dict[str, Record]:
        """By id. Swaps towards the paper's side are made in this order, and those back in the reverse."""
        files = sorted(self.records_folder.glob("*.toml"))
        rows = [row for file in files for row in tomllib.loads(file.read_text("utf-8"))["record"]]
        records = {row["id"]: _record(**row) for row in rows}
        if len(records) != len(rows):
            raise ValueError(f"two records of {self.name} share an id")
        return records

    @property
    def binding(self) -> Binding:
        """The models themselves. This imports torch."""
        return resolve_name(self.binding_reference)

    def record(self, id: str) -> Record:
        if id not in self.records:
            raise unknown(f"{self.name} id", id, self.records)
        return self.records[id]

    def filling(self, slot: str) -> list[str]:
        """The ids of the discrepancies between the two sides in one slot."""
        return [r.id for r in self.records.values() if r.swap and not r.swap.variant and slot in r.swap.slots]

    def link(self, where: str) -> str:
        """The address of one entry of a record's `code_where`, at the pinned commit."""
        path, _, lines = where.partition(":")
        if path == "commit":
            return f"{self.repository}/commit/{lines}"
        # GitHub shows the line numbers of a Markdown file only in its plain view.
        anchor = "?plain=1" * path.endswith(".md") + "#L" + lines.replace("-", "-L") if lines else ""
        return f"{self.repository}/blob/{self.commit}/{path}{anchor}"


def _record(swap: dict[str, Any] | None = None, **fields: Any) -> Record:
    return Record(swap=None if swap is None else Swap(**swap), **fields)


@functools.cache
def audits() -> dict[str, Audit]:
    found = (entry.load() for entry in entry_points(group="papergap.audits"))
    return {audit.name: audit for audit in sorted(found, key=lambda audit: audit.name)}


def find(model: str) -> Audit:
    if model.lower() not in audits():
        raise unknown("model", model, audits())
    return audits()[model.lower()]
