"""The templates of every page and text."""

import functools
from typing import Any

import jinja2

from papergap.report import text


@functools.cache
def template(name: str) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("papergap.report"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {f.__name__: f for f in (text.literal, text.cell, text.number, text.percent, text.cost_text)}
    return templates.get_template(f"{name}.jinja")


def render(name: str, **values: Any) -> str:
    return template(name).render(**values)
