"""An exception of someone else's code, in one line."""

from __future__ import annotations

import traceback
from pathlib import Path

# Research code also ends by calling `exit()`.
FAILURES = (Exception, SystemExit)


def describe(error: BaseException) -> str:
    """With the last line of that code which it passed."""
    ours = (str(Path(__file__).parents[1]), "<")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
    theirs = [frame for frame in frames if "torch" not in Path(frame.filename).parts]
    where = f" ({Path(theirs[-1].filename).name}:{theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}{where}"
