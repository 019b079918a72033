"""`probes.json`, the latest result under each label, and its page."""

from pathlib import Path
from typing import Any

from papergap.probing.outcome import FORMAT, QUESTIONS
from papergap.report.logbook import Logbook
from papergap.report.templating import render

PROBES = Logbook(
    "probes", FORMAT, {"models": dict}, lambda saved: render("probes.md", models=saved["models"], questions=QUESTIONS)
)


def save_probes(folder: Path, label: str, result: dict[str, Any]) -> None:
    saved = PROBES.read(folder)
    PROBES.write(folder, saved | {"models": dict(sorted((saved["models"] | {label: result}).items()))})
