"""Sort cells into numbers, gaps and text, all columns in one pass."""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from papergap.data.database import Database, literal
from papergap.data.options import Options
from papergap.errors import InputError

MISSING_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none", "?")
TRIMMED = r"regexp_replace(cell, '^[\s\pZ]+|[\s\pZ]+$', '', 'g')"
GROUPING = r"\pZ'’"
SPELLINGS = {
    mark: rf"[-+−]?(([1-9]\d{{0,2}}([{other}{GROUPING}]\d{{3}})+|\d+)([{own}]\d*)?|[{own}]\d+)([eE][-+]?\d+)?"
    for mark, own, other in (("point", ".", ","), ("comma", ",", "."))
}


class Kind(IntEnum):
    NUMBER = 0
    TEXT = 1
    MISSING = 2  # a word such as NA
    EMPTY = 3
    ABSENT = 4  # past the end of a short row


@dataclass(frozen=True)
class Cells:
    """Three arrays of one shape, indexed together."""

    numbers: np.ndarray  # NaN unless the kind is NUMBER
    kinds: np.ndarray
    text: np.ndarray  # a string where the kind is TEXT

    @classmethod
    def of_numbers(cls, numbers: np.ndarray) -> Cells:
        kinds = np.where(np.isnan(numbers), np.uint8(Kind.MISSING), np.uint8(Kind.NUMBER))
        return cls(numbers, kinds, np.empty(numbers.shape, object))

    def __getitem__(self, index: object) -> Cells:
        return Cells(*(array[index] for array in vars(self).values()))

    def __setitem__(self, index: object, other: Cells) -> None:
        for name, array in vars(self).items():
            array[index] = getattr(other, name)

    def are(self, kind: Kind) -> np.ndarray:
        return self.kinds == kind.value

    def count(self, kind: Kind) -> np.ndarray:
        """How many cells of each column are of this kind."""
        return self.are(kind).sum(axis=0)

    def filled(self) -> np.ndarray:
        return self.kinds < Kind.EMPTY.value


def parse_cells(database: Database, query: str, width: int, options: Options, doubtful: bool = False) -> Cells:
    """Parse what `query` gives as `cell`, row after row. If `doubtful`, even 1.234 needs proof."""
    if options.decimal is None and not doubtful:
        cells = _parse(database, query, width, options, "point")
        if not re.search(r"(?m)^[-+−]?[\d.\s'’]*,[\d,.eE+-]+$", "\n".join(cells.text[cells.are(Kind.TEXT)])):
            return cells
        del cells
    mark = options.decimal or _decimal_mark(database, query)
    return _parse(database, query, width, options, mark, grouped=True)


def _parse(database: Database, query: str, width: int, options: Options, mark: str, grouped: bool = False) -> Cells:
    """Without `grouped`, 1,234 stays text, since the file has yet to show what its comma means."""
    plain = "try_cast(cell AS DOUBLE)"
    if mark == "comma":
        plain = f"CASE WHEN NOT contains(cell, '.') THEN {plain} END"
    ignored = GROUPING + ("." if mark == "comma" else "," if grouped else "")
    digits = f"translate(regexp_replace(word, {literal(f'[{ignored}]')}, '', 'g'), '−,', '-.')"
    spelled = f"regexp_full_match(word, {literal(SPELLINGS[mark])})"
    if not grouped:
        spelled += " AND NOT contains(word, ',')"
    gaps = ", ".join(literal(str(word).strip().lower()) for word in (*MISSING_WORDS, *options.missing))
    numbers, kinds, text = database.arrays(f"""
        WITH plain AS (SELECT cell, {plain} AS plain FROM ({query})),
        words AS (SELECT plain, CASE WHEN plain IS NULL THEN {TRIMMED} END AS word FROM plain),
        parsed AS (
            SELECT word, CASE WHEN word IS NULL THEN plain WHEN {spelled} THEN try_cast({digits} AS DOUBLE)
                WHEN lower(word) = 'true' THEN 1 WHEN lower(word) = 'false' THEN 0 END AS number
            FROM words)
        SELECT coalesce(number, 'nan'::DOUBLE) AS value, CASE
                WHEN isnan(number) THEN {Kind.MISSING} WHEN number IS NOT NULL THEN {Kind.NUMBER}
                WHEN word IS NULL THEN {Kind.ABSENT} WHEN word = '' THEN {Kind.EMPTY}
                WHEN lower(word) IN ({gaps}) THEN {Kind.MISSING} ELSE {Kind.TEXT} END::UTINYINT AS kind,
            CASE WHEN kind = {Kind.TEXT} THEN word END AS text
        FROM parsed""")
    return Cells(*(np.asarray(array).reshape(-1, width) for array in (numbers, kinds, text)))


def _decimal_mark(database: Database, query: str) -> str:
    """The mark that more cells can be read with. A cell such as 1,234 is a vote for neither."""
    point, comma = (f"regexp_full_match(word, {literal(spelling)})" for spelling in SPELLINGS.values())
    [(points, commas, example)] = database.rows(f"""
        SELECT count(*) FILTER (point AND NOT comma), count(*) FILTER (comma AND NOT point),
            min(word) FILTER (point AND comma)
        FROM (SELECT word, {point} AS point, {comma} AS comma
            FROM (SELECT {TRIMMED} AS word FROM ({query}) WHERE regexp_matches(cell, '[,.]')))""")
    if example and not points and not commas:
        raise InputError(
            f"{example!r} could hold decimals or thousands, and no other number tells; "
            "name the decimal mark with --decimal point or --decimal comma"
        )
    return "comma" if commas > points else "point"
