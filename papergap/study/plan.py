"""A study's plan, read from `plan.toml` in its folder."""

import json
import tomllib
import types
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from papergap.catalogue.audit import audits, find
from papergap.data.options import Options
from papergap.errors import InputError, unknown
from papergap.study.arm import Data

FORMAT = 1
NAMES = ("plan.toml", "plan.json")


@dataclass(frozen=True, kw_only=True)
class ModelPlan:
    """One model on the plan's data. With one rate and one length, nothing is tuned."""

    rates: list[float]
    epochs: list[int]
    swaps: list[str] | None = None  # unless given, every architecture and training row that has a swap
    sizes: dict[str, Any] = field(default_factory=dict)
    shared: dict[str, Literal["paper", "official"]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Tuning:
    seeds: int = 2
    slack: float = 0.05  # a shorter length is taken if its validation error is within this share of the best


@dataclass(frozen=True, kw_only=True)
class Robustness:
    data: Data
    effects: int = 5
    seeds: int = 10


@dataclass(frozen=True, kw_only=True)
class Ideas:
    seeds: int = 5


@dataclass(frozen=True, kw_only=True)
class PaperSetting:
    model: str
    name: str  # under which the model's audit holds the published figures
    data: Data
    unit: Literal["z-scores", "min-max", "min-max of all rows", "own"]
    preset: str | None = None
    sizes: dict[str, Any] = field(default_factory=dict)
    shared: dict[str, Literal["paper", "official"]] = field(default_factory=dict)
    seeds: int = 3
    compile: bool = False


@dataclass(frozen=True, kw_only=True)
class Plan:
    format: int
    margin: float  # a change of the error by less than this share is negligible
    data: Data
    models: dict[str, ModelPlan]
    seeds: int = 10
    tuning: Tuning = Tuning()
    robustness: Robustness | None = None
    papers: list[PaperSetting] = field(default_factory=list)
    ablations: Ideas | None = None
    recovery: Ideas | None = None
    standing: dict[str, str] = field(default_factory=dict)  # by source: what to say beside its numbers

    @property
    def model_names(self) -> list[str]:
        return list(dict.fromkeys([*self.models, *(setting.model for setting in self.papers)]))


def plan_file(folder: Path) -> Path | None:
    return next((folder / name for name in NAMES if (folder / name).is_file()), None)


def read_plan(folder: Path) -> Plan:
    if (path := plan_file(folder)) is None:
        raise InputError(f"{str(folder)!r} holds no {NAMES[0]}")
    try:
        text = path.read_text("utf-8-sig")
        written = json.loads(text) if path.suffix == ".json" else tomllib.loads(text)
        if isinstance(written, dict) and written.get("format", FORMAT) != FORMAT:
            raise InputError(f"it has format {written['format']!r}, and this papergap reads format {FORMAT}")
        plan: Plan = _parsed(written, Plan, "")
        if strange := [name for name in plan.model_names if name not in audits()]:
            raise unknown("model", strange[0], audits())
        for name, model in plan.models.items():
            if not model.rates or not model.epochs:
                raise InputError(f"models.{name} needs at least one rate and one number of epochs")
            for id in model.swaps or ():
                if find(name).record(id).swap is None:
                    raise InputError(f"{id} has nothing to swap")
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return plan


def _parsed(value: Any, kind: Any, where: str) -> Any:
    """`value` as the annotation `kind` describes it. Every number of a plan but `rows` is positive."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any or (origin is types.UnionType and value is None):
        return value
    if origin is types.UnionType:
        return _parsed(value, arguments[0], where)
    if kind is Data and isinstance(value, str):
        return Data(value)
    if is_dataclass(kind) and isinstance(value, dict):
        hints, prefix = get_type_hints(kind), where and f"{where}."
        if strange := [name for name in value if name not in hints]:
            raise unknown("key", prefix + strange[0], [prefix + name for name in hints])
        required = [each.name for each in fields(kind) if each.default is each.default_factory is MISSING]
        if absent := [name for name in required if name not in value]:
            raise InputError(f"{prefix}{absent[0]} is missing")
        if kind is Data and isinstance(reading := value.get("reading"), dict):
            _check_reading(reading, f"{prefix}reading")
        return kind(**{n: _parsed(item, hints[n], prefix + n) for n, item in value.items()})  # type: ignore[operator]
    if origin is list and isinstance(value, list):
        return [_parsed(item, arguments[0], where) for item in value]
    if origin is dict and isinstance(value, dict):
        return {name: _parsed(item, arguments[1], f"{where}.{name}") for name, item in value.items()}
    if kind in (int, float) and type(value) in (int, kind):
        if not (0 < value < float("inf") or where.endswith(".rows")):
            raise InputError(f"{where} must be above 0, not {value}")
        return kind(value)
    if type(value) is kind or (origin is Literal and value in arguments):
        return value
    words = {int: "a whole number", float: "a number", str: "text", bool: "true or false", list: "a list"}
    wanted = " or ".join(map(repr, arguments)) if origin is Literal else words.get(origin or kind, "a table")
    raise InputError(f"{where or 'the plan'} must be {wanted}, not {value!r}")


def _check_reading(reading: dict[str, Any], where: str) -> None:
    known = [each.name for each in fields(Options)]
    if strange := [name for name in reading if name not in known]:
        raise unknown(f"key of {where}", strange[0], known)


def folder_of(path: Path) -> Path:
    """A study is a folder, and may be named by its plan."""
    if path.is_dir():
        return path
    if not path.is_file():
        raise InputError(f"no such plan: {str(path)!r}")
    if path.name not in NAMES:
        raise InputError(f"a study is a folder: put {path.name!r} into one of its own, as {NAMES[0]}")
    return path.parent
