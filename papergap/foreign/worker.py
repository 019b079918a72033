"""A process that holds another implementation and runs it on request, perhaps under another Python.

Its arguments are the `module:Class` of this folder that serves, and the folder that holds the task.
It reads one request a line and answers each with a line of JSON.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import types
from pathlib import Path
from typing import Any

_PACKAGE = "_papergap_foreign"


def _sibling(name: str) -> Any:
    """papergap need not be installed here, and no plain name of ours may hide a module of the other code."""
    sys.modules.setdefault(_PACKAGE, types.ModuleType(_PACKAGE)).__path__ = [str(Path(__file__).parent)]
    return importlib.import_module(f"{_PACKAGE}.{name}")


def serve(server: str, folder: Path) -> None:
    # What the other implementation prints must not be taken for an answer, nor may it read the requests.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        if json.loads((folder / "task.json").read_text()).get("device", "cpu") == "cpu":
            _sibling("devices").keep_on_cpu()
        failure = _sibling("examining").failure
    except ImportError as error:
        answers.write(json.dumps({"kind": "unusable", "error": f"{sys.executable} lacks {error.name}"}) + "\n")
        return
    module, _, kind = server.partition(":")
    make, held = getattr(_sibling(module), kind), None
    sys.dont_write_bytecode = True  # nothing is left in the other code's folders
    for line in requests:
        name, *arguments = json.loads(line)
        try:
            held = held or make(folder)
            answer = {"result": getattr(held, name)(*arguments)}
        except (Exception, SystemExit) as error:
            answer = failure(error)
        sys.stdout.flush()
        answers.write(json.dumps(answer) + "\n")


if __name__ == "__main__":
    del sys.path[0]  # this folder
    server, folder = sys.argv[1:]
    del sys.argv[1:]  # research code parses the command line as it is imported
    serve(server, Path(folder))
