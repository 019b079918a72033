"""Numbers and names as text and as Markdown."""

import math
import re
from collections.abc import Sequence
from typing import Any

_SPECIAL = re.compile(r"[\\`*_\[\]<>&|$~#!@]|:(?=\S)|(?<=www)\.")


def printable(text: str) -> str:
    """One line. A name must not be able to send control codes to the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


def literal(text: object) -> str:
    """A user's text, with nothing left in it that Markdown, HTML or a table would act on."""
    return _SPECIAL.sub(lambda match: f"&#{ord(match[0])};", printable(str(text)))


def cell(text: str) -> str:
    """Our own Markdown, fit for a table cell."""
    return " ".join(text.replace("|", "\\|").split())


def number(value: float | None, digits: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return "not finite"
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if 10**digits <= abs(rounded) < 1e7 else f"{rounded:.{digits}g}"


def percent(share: float | None) -> str:
    if share is None:
        return number(None)
    return "0" if share == 0 else f"{number(100 * share, 2)} %" if share >= 1e-6 else "< 0.0001 %"


def cost_text(ratio: dict[str, Any], interval: bool = False) -> str:
    span = f" ({number(ratio['low'])} to {number(ratio['high'])})" if interval else ""
    return (f"{ratio['value']:.2f}×" if ratio["differs"] else "no difference") + span


def some(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
