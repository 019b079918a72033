"""Read times that are written as numbers."""

import numpy as np

NOT_A_TIME = np.datetime64("NaT", "us")
SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")
FIRST_YEAR, LAST_YEAR = 1000, 2200


def compose(*parts: np.ndarray) -> np.ndarray:
    """Times from year, month, day, hour, minute and second, or the first few; NaT where there is none."""
    parts += (np.ones(len(parts[0])),) * (3 - len(parts))
    ranges = [(FIRST_YEAR, LAST_YEAR), (1, 12), (1, 31), (0, 24), (0, 59), (0, 60)]
    valid = np.all(
        [
            (low <= part) & (part <= high) & (part == np.floor(part))
            for part, (low, high) in zip(parts, ranges, strict=False)
        ],
        axis=0,
    )
    year, month, day, *clock = (np.where(valid, part, 1).astype(int) for part in parts)
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    seconds = sum(part * size for part, size in zip(clock, (3600, 60, 1), strict=False))
    times = days + np.asarray(seconds).astype("timedelta64[s]")
    return np.where(valid & (days.astype("datetime64[M]") == months), times, NOT_A_TIME)


def from_digits(numbers: np.ndarray, lengths: tuple[int, ...]) -> np.ndarray | None:
    """Read 2024, 202401, 20240131 and so on down to seconds, if every number is one of these."""
    digits = len(f"{numbers[0]:.0f}")
    if digits not in lengths or not np.isfinite(numbers).all() or (numbers % 1).any():
        return None
    pairs = [numbers // 10**place % 100 for place in range(digits - 6, -1, -2)]
    times = compose(numbers // 10 ** (digits - 4), *pairs)
    return None if np.isnat(times).any() else times


def from_unix(numbers: np.ndarray) -> np.ndarray | None:
    """Read seconds, or their thousandths down to nanoseconds, since 1970."""
    for per_second in (1, 1e3, 1e6, 1e9):
        if numbers.min() >= 1e8 * per_second and numbers.max() < 5e9 * per_second:
            return np.round(numbers / per_second * 1e3).astype(np.int64).astype("M8[ms]").astype("M8[us]")
    return None


def from_spreadsheet(numbers: np.ndarray) -> np.ndarray | None:
    """Read days since 1900, which a spreadsheet saves when a date loses its format."""
    if not (numbers.min() >= 10_000 and numbers.max() < 80_000):
        return None
    return SPREADSHEET_EPOCH + np.round(numbers * 86_400).astype("timedelta64[s]")
