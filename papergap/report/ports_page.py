"""`ports.json`, the latest verdict under each model and label, and its page."""

from pathlib import Path
from typing import Any

from papergap.catalogue.audit import audits
from papergap.report import verdict_text
from papergap.report.logbook import Content, Logbook
from papergap.report.templating import render


def _page(saved: Content) -> str:
    by_audit = [(a, [port for port in saved["ports"] if port["verdict"]["model"] == a.name]) for a in audits().values()]
    return render("ports.md", models=[(audit, ports) for audit, ports in by_audit if ports], text=verdict_text)


PORTS = Logbook("ports", 1, {"ports": list}, _page)


def save_port(folder: Path, about: dict[str, str], verdict: dict[str, Any]) -> None:
    """`about` holds label, origin, revision and note. The candidate's folder is of no use to a reader."""
    saved = PORTS.read(folder)
    port: Content = {**about, "verdict": verdict | {"candidate": Path(verdict["candidate"]).name}}
    latest = {(each["verdict"]["model"], each["label"]): each for each in (*saved["ports"], port)}
    PORTS.write(folder, saved | {"ports": list(latest.values())})
