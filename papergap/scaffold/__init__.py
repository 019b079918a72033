"""A new audit package, written from the templates beside this module."""

import re
from importlib.metadata import version
from pathlib import Path

import jinja2

from papergap.catalogue.audit import audits
from papergap.errors import InputError
from papergap.files import check_writable, staged

# No hyphen: `from_upstream` reads what follows one as a side.
NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
LONGEST_NAME = 30
# A model's report is NAME.md, beside these pages.
PAGES = ("index", "coverage", "guide", "speed", "ports", "probes")

# Each is written from the template of its last component, with `.jinja` added.
FILES = (
    "README.md",
    "pyproject.toml",
    "{package}/__init__.py",
    "{package}/paper.py",
    "{package}/official.py",
    "{package}/records/records.toml",
    "{package}/probes.py",
    "{package}/checkpoint.py",
    "{package}/binding.py",
    "study/plan.toml",
    "tests/upstream.py",
    "tests/test_audit.py",
)


def write_package(name: str, folder: Path) -> None:
    _check_name(name)
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{str(folder)!r} is not empty; choose another --out")
    check_writable(folder)

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    values = {"name": name, "package": f"papergap_{name}", "version": version("papergap")}
    with staged(folder) as stage:
        for file in (stage / each.format(**values) for each in FILES):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(templates.get_template(f"{file.name}.jinja").render(values), "utf-8")


def _check_name(name: str) -> None:
    if not NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise InputError(
            f"{name!r} cannot name an audit; use up to {LONGEST_NAME} lower-case letters and digits, with a letter "
            "first and single underscores between words"
        )
    if name in audits():
        raise InputError(f"the name {name!r} is taken by an installed audit")
    if name in PAGES:
        raise InputError(f"the name {name!r} is taken by a page of the reports")
