"""Named columns of cells: what every format is read into, before time and series are told apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from papergap.data.cells import Cells


@dataclass(frozen=True)
class Sheet:
    cells: Cells
    names: Sequence[str]  # empty where a column has none
    row_numbers: np.ndarray  # as a spreadsheet would show them
    notes: tuple[str, ...] = ()
    only_series: bool = False  # an array, whose columns are all series

    @classmethod
    def numbered(cls, cells: Cells, names: Sequence[str], only_series: bool = False) -> Sheet:
        return cls(cells, names, np.arange(1, len(cells.kinds) + 1), only_series=only_series)

    def column(self, column: int) -> str:
        return f"column {self.names[column]!r}" if self.names[column] else f"column {column + 1}"

    def place(self, row: int | np.integer, column: int) -> str:
        return f"row {self.row_numbers[row]}, {self.column(column)}"

    def spelling(self, row: int | np.integer, column: int) -> str:
        number = self.cells.numbers[row, column]
        return (self.cells.text[row, column] or "") if np.isnan(number) else f"{number:.15g}"
