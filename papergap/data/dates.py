"""Parse dates and times of day that are written as text."""

import re
from dataclasses import dataclass

import numpy as np

from papergap.data.database import Database, literal
from papergap.data.date_numbers import NOT_A_TIME
from papergap.data.options import DATE_ORDERS
from papergap.data.sheet import Sheet
from papergap.errors import InputError

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DAY = (
    r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}\.?|\d{4}[-/m]\d{1,2}|\d{1,2}[-/]\d{4}|\d{4}[- ]?[qw]\d{1,2}|\d{8}"
    rf"|(?:\d{{1,4}}[-/. ]*)?{MONTH}[-/., ]*\d{{1,4}}(?:[-/, ]+\d{{2,4}})?"
)
CLOCK = r"(\d{1,2})[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:z|utc|[a-z]{1,3}t)?(?:([-+]\d\d):?(\d\d)?)?"
MOMENT = rf"^{WEEKDAY}({DAY})?(?:(?:^|[t_, ]+){CLOCK})?$"
PARTS = ["day", "hour", "minute", "second", "half", "zone_hour", "zone_minute"]
# A day's shape, once its separators are spaces, and the formats to try. {} stands for the date order.
FORMATS = {
    r"\d{4} \d+ \d+": ["%Y %m %d"],
    r"\d\d? \d+ \d{4}": ["{} %Y"],
    r"\d\d? \d+ \d\d?": ["{} %y"],
    r"\d{8}": ["%Y%m%d"],
    r"\d{4} .*": ["%Y %m", "%Y %b %d", "%Y %B %d", "%Y %b", "%Y %B"],
    r".* \d{4}": ["%m %Y", "%b %Y", "%B %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"],
    r".*": ["%d %b %y", "%d %B %y", "%b %d %y"],
}


@dataclass(frozen=True)
class Moments:
    """A text column as times. Rows that could not be parsed are NaT."""

    wall_clock: np.ndarray  # datetime64[us]; from 1970-01-01 where the column holds no day
    has_day: bool
    offsets: np.ndarray  # from UTC, as timedelta64


def looks_like_time(cell: str) -> bool:
    is_number = re.fullmatch(r"\d*\.?\d*", cell)
    return not is_number and bool(re.match(MOMENT, cell.lower()))


def parse_moments(database: Database, sheet: Sheet, column: int, order: str | None) -> Moments:
    cells = database.strings(cell or "" for cell in sheet.cells.text[:, column])
    database.rows(rf"""
        CREATE OR REPLACE TABLE moments AS
        SELECT trim(regexp_replace(regexp_replace(regexp_replace(
                regexp_replace(part.day, '^[a-z]+-\d\d$', '1-\0'), '[a-z]+', ' \0 '),
                ' (?:m|(sep)t) ', ' \1 '), '[-/., ]+', ' ', 'g')) AS day,
            try_cast(part.hour AS INT) AS hour, try_cast(part.minute AS INT) AS minute,
            coalesce(try_cast(part.second AS DOUBLE), 0) AS second, part.half AS half,
            coalesce(60 * try_cast(part.zone_hour AS INT), 0)
                + coalesce(try_cast(part.zone_hour[1] || part.zone_minute AS INT), 0) AS zone
        FROM (SELECT regexp_extract(lower(cell), {literal(MOMENT)}, {PARTS}) AS part FROM ({cells}))""")
    [(has_day, order_matters)] = database.rows(
        r"SELECT avg((day != '')::INT) > 0.5, bool_or(regexp_full_match(day, '\d\d? \d+ \d+')) FROM moments"
    )
    orders = [order] if order else DATE_ORDERS if order_matters else ["ymd"]
    readings = {order: _read(database, order, has_day) for order in orders}
    [zones] = database.arrays("SELECT zone FROM moments")
    return Moments(_only_reading(readings, sheet, column), has_day, zones.astype("timedelta64[m]"))


def _read(database: Database, order: str, has_day: bool) -> np.ndarray:
    day = f"CASE {_day_cases(order)} END" if has_day else "CASE WHEN hour >= 0 THEN TIMESTAMP '1970-01-01' END"
    [moments] = database.arrays(f"""
        SELECT {day} + to_microseconds(CASE WHEN hour IS NULL THEN 0
            WHEN hour <= 24 AND minute < 60 AND second < 61 THEN round(1e6 * (second + 60 * minute + 3600 *
                CASE half WHEN 'am' THEN hour % 12 WHEN 'pm' THEN hour % 12 + 12 ELSE hour END)) END::BIGINT)
        FROM moments""")
    return np.ma.filled(moments.astype("datetime64[us]"), NOT_A_TIME)


def _day_cases(order: str) -> str:
    cases = {
        r"\d{4} q [1-4]": "make_date(day[:4]::INT, 3 * day[-1]::INT - 2, 1)::TIMESTAMP",
        r"\d{4} w \d+": "try_strptime(day || ' 1', '%G w %V %u')",
    }
    for shape, formats in FORMATS.items():
        formats = [text.format("%d %m" if order == "dmy" else "%m %d") for text in formats]
        if order == "ymd" and shape.startswith(r"\d\d? "):
            formats = ["%y %m %d"]
        cases[shape] = f"try_strptime(day, {formats})"
    return " ".join(f"WHEN regexp_full_match(day, '{shape}') THEN {value}" for shape, value in cases.items())


def _only_reading(readings: dict[str, np.ndarray], sheet: Sheet, column: int) -> np.ndarray:
    complete = {order: times for order, times in readings.items() if not np.isnat(times).any()}
    if not complete:
        return min(readings.values(), key=lambda times: np.isnat(times).sum())
    # Any 15/01/20 can be read year first, but then its days become decades.
    if "ymd" in complete and np.ptp(complete["ymd"]) > min(map(np.ptp, complete.values())):
        del complete["ymd"]
    (order, times), *others = complete.items()
    for other, other_times in others:
        if (differs := times != other_times).any():
            row = differs.argmax()
            raise InputError(
                f"{sheet.place(row, column)}: {sheet.spelling(row, column)!r} could be "
                f"{times[row].astype('datetime64[D]')} or {other_times[row].astype('datetime64[D]')}; "
                f"pass --date-order {order} or --date-order {other}"
            )
    return times
