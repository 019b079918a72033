"""Importing a class that has the authors' constructor and call, and calling it our way."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any

import torch


class Unusable(Exception):
    """The reference or the adapter is wrong, so nothing can be said about the implementation."""


def load(reference: str) -> Any:
    """`FILE.py:NAME` or `package.module:NAME`. This runs the file, and changes the search path of this process."""
    source, _, name = reference.rpartition(":")
    module = _run_file(Path(source).resolve(strict=True)) if source.endswith(".py") else _import(source)
    if not callable(getattr(module, name, None)):
        classes = [key for key, value in vars(module).items() if isinstance(value, type) and hasattr(value, "forward")]
        raise Unusable(f"{source} has no class {name!r}; it has: {', '.join(classes) or 'none'}")
    return getattr(module, name)


def _import(source: str) -> Any:
    sys.path.insert(0, str(Path.cwd()))
    try:
        return importlib.import_module(source)
    except ModuleNotFoundError as error:
        if f"{source}.".startswith(f"{error.name}."):
            raise Unusable(f"there is no module {source!r}") from None
        raise


def _run_file(file: Path) -> Any:
    # Research code imports its `utils` and `layers` from the folder above its models, or from beside itself.
    sys.path[:0] = [str(file.parent), str(file.parent.parent), str(Path.cwd())]
    spec: Any = importlib.util.spec_from_file_location("candidate", file)
    module = sys.modules["candidate"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def construct(maker: Any, arguments: dict[str, Any], convention: dict[str, Any]) -> torch.nn.Module:
    return maker(argparse.Namespace(**arguments)) if convention.get("namespace") else maker(**arguments)


def call(module: torch.nn.Module, inputs: list[torch.Tensor], convention: dict[str, Any]) -> Any:
    """The forecast as the class lays it out, from x and the marks if there are any."""
    result = module(*inputs, *[None] * (convention.get("inputs", 1) - len(inputs)))
    return result[0] if isinstance(result, (tuple, list)) else result
