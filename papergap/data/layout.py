"""Find the table among a text file's rows: titles above it, its header, its data, totals below it."""

import re

import numpy as np

from papergap.data.cells import Cells, Kind
from papergap.data.dates import looks_like_time
from papergap.data.header import choose_header, numbers_are_names
from papergap.data.options import Options
from papergap.data.roles import counts_rows, is_time_name
from papergap.data.sheet import Sheet
from papergap.errors import InputError

HEAD_ROWS = 200
SUMMARY = re.compile(r"(grand )?totals?\b|sum(me)?\b|average\b|mean\b|gesamt", re.IGNORECASE)


def find_table(cells: Cells, spelled_head: list[tuple], options: Options) -> Sheet:
    """`spelled_head` holds the first rows as written, since 007 is a name though it parses as 7."""
    filled = cells.filled()
    rows = np.flatnonzero(filled.any(axis=1))
    head = rows[rows < len(spelled_head)]
    if not len(head):
        raise InputError(f"no data in the first {HEAD_ROWS} rows")
    spelled = np.array([[" ".join((cell or "").split()) for cell in spelled_head[row]] for row in head])
    row_numbers = rows + options.skip_rows + 1
    header, start = choose_header(cells[head], spelled, row_numbers, options.header)
    end = len(rows)
    while end > start + 1 and _is_footer(cells[rows[end - 1]]):
        end -= 1
    if header is None and start < len(head) and options.header is not False:
        body = cells[rows[start:end][:HEAD_ROWS]]
        if options.header or numbers_are_names(body, spelled[start], int(row_numbers[start])):
            header, start = start, start + 1
    if start >= end:
        raise InputError("no rows of numbers below the header")
    first = rows[start if header is None else header]
    width = int((~cells[first].are(Kind.ABSENT)).sum())
    names = [""] * width if header is None else spelled[header, :width].tolist()
    body = cells[rows[start:end]]
    if header is not None and _has_row_names(body, names):
        names.insert(0, "")
    _check_row_lengths(body, names, row_numbers[start:end])
    return Sheet(body[:, : len(names)], names, row_numbers[start:end], _skips(row_numbers, header, start, end))


def _skips(row_numbers: np.ndarray, header: int | None, start: int, end: int) -> tuple[str, ...]:
    notes = []
    if skipped := [row_numbers[row] for row in (*range(start), *range(end, len(row_numbers))) if row != header]:
        notes.append(f"skipped rows that are not data: {', '.join(map(str, skipped))}")
    if empty := row_numbers[end - 1] - row_numbers[start] - (end - 1 - start):
        notes.append(f"skipped empty rows among the data: {empty:,} in all")
    return tuple(notes)


def _is_footer(row: Cells) -> bool:
    """A row of totals, or a remark on its own."""
    words = row.text[row.are(Kind.TEXT)]
    if any(map(looks_like_time, words)) or not len(words):
        return False
    is_remark = len(row.kinds) > 1 and not row.filled()[1:].any()
    return is_remark or bool(row.kinds[row.filled()][0] == Kind.TEXT and SUMMARY.match(words[0]))


def _has_row_names(body: Cells, names: list[str]) -> bool:
    """R writes no name above its row names, so its header is one short."""
    if body.kinds.shape[1] <= len(names) or not body[:, len(names)].filled().all():
        return False
    is_text = bool(body[:, 0].are(Kind.TEXT).all())
    return counts_rows(body.numbers[:, 0]) or (is_text and not is_time_name(names[0]))


def _check_row_lengths(body: Cells, names: list[str], row_numbers: np.ndarray) -> None:
    """A cell too many or too few shifts the rest into other series. Empty last columns may come and go."""
    width, filled = len(names), body.filled()
    lengths = (~body.are(Kind.ABSENT)).sum(axis=1)
    needed = int(np.flatnonzero(filled[:, :width].any(axis=0)).max(initial=0)) + 1
    if names[-1] and lengths.max() < width:
        needed = width
    wrong = filled[:, width:].any(axis=1) | (lengths < needed)
    if wrong.any():
        row = wrong.argmax()
        raise InputError(
            f"row {row_numbers[row]} has the wrong number of cells ({lengths[row]}, not {width}); "
            "mend the row, or pass --separator or --skip-rows if the table was split wrongly"
        )
