"""The waiver file: departures that a maintainer accepts, each with a reason."""

import tomllib
from pathlib import Path

from papergap.catalogue.audit import find
from papergap.errors import InputError, unknown
from papergap.gate.probing import STATISTICS
from papergap.gate.target import Target

FORMAT = 1


def read_waivers(file: Path, target: Target) -> dict[str, str]:
    """The reason for each id. An entry that names another model is left out, so one file can serve a library."""
    try:
        return _waivers(tomllib.loads(file.read_text("utf-8")), target)
    except (OSError, ValueError) as error:
        raise InputError(f"the waivers in {str(file)!r} cannot be used: {error}") from None


def _waivers(content: dict, target: Target) -> dict[str, str]:
    entries, version = content.get("waiver", []), content.get("format", FORMAT)
    if version != FORMAT:
        raise ValueError(f"format {version!r} needs a later papergap")
    if content.keys() - {"format", "waiver"} or not isinstance(entries, list):
        raise ValueError("it may hold only `format` and [[waiver]] tables")
    reasons: dict[str, str] = {}
    for entry in entries:
        texts = isinstance(entry, dict) and all(isinstance(value, str) and value.strip() for value in entry.values())
        if not texts or entry.keys() - {"model"} != {"id", "reason"}:
            raise ValueError("each waiver needs an `id` and a `reason`, and may name its `model`")
        if find(entry.get("model", target.name)).name != target.name:
            continue
        id = entry["id"]
        if id in target.audit.records and id not in (*target.ids, *STATISTICS):
            raise ValueError(f"{id} is not a departure that the gate looks for, so it needs no waiver")
        if id not in (*target.ids, *STATISTICS):
            raise unknown(f"{target.name} id", id, [*target.ids, *STATISTICS])
        if id in reasons:
            raise ValueError(f"{id} is listed twice")
        reasons[id] = entry["reason"].strip()
    return reasons
