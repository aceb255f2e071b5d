"""Where a table of records, long or wide, keeps each input."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.outcome import as_levels, find_column, level_key
from pysepsis.risk.columns import name_key
from pysepsis.risk.mapping import Columns, RecordMapping

ENCOUNTER = re.compile(r"(encounter|admission|visit|episode|hadm|(icu_?)?stay)(_?(id|no|number))?")
_USUAL_NAMES = {"code": ("code",), "value": ("value",), "unit": ("unit", "units", "uom"), "end": ("end",)}


class Cells(NamedTuple):
    """Values of one input in one unit, "" if none is named. Their code may have other units too."""

    input: str
    rows: np.ndarray
    values: pd.Series
    unit: str
    among_others: bool = False


class Finder:
    """Finds the `wanted` inputs in one table after another, and counts what is `unmapped`."""

    def __init__(self, mapping: RecordMapping, wanted: Collection[str]) -> None:
        self.unmapped: Counter[str] = Counter()
        self._wanted, self._input_of = wanted, cache(mapping.input_finder())

    def is_unused(self, layout: Columns, name: str) -> bool:
        """Whether a column of that name need not be read, in a long table or a wide one."""
        named = (
            layout.patient,
            layout.time,
            layout.end,
            layout.code,
            layout.value,
            layout.unit,
            *layout.skip,
        )
        roles = {level_key(role) for names in (*named, *_USUAL_NAMES.values()) for role in as_levels(names)}
        is_input = (found := self._in_header(name)) is not None and found[0] in self._wanted
        return not (is_input or level_key(name) in roles or ENCOUNTER.fullmatch(name_key(name)))

    def _in_header(self, name: object) -> tuple[str, str] | None:
        """The input and the unit in a wide table's header, as in "creatinine (umol/L)"."""
        parts = re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", str(name))
        code, unit = parts.groups() if parts else (name, "")
        found = self._input_of(name) or self._input_of(code)
        return found and (found[0], found[1] or unit)

    def cells_in(self, table: pd.DataFrame, layout: Columns, where: str) -> Iterator[Cells]:
        found: Iterable[Cells]
        if layout.each_row:
            found = [Cells(layout.each_row, np.arange(len(table)), pd.Series(np.nan, table.index), "")]
        elif (codes := find_column(table, "code" if layout.code is None else layout.code)) is None:
            found = self._in_wide(table, layout)
        else:
            found = self._in_long(table, codes, layout, where)
        for cells in found:
            if cells.unit == "%" and (share := f"{cells.input}_percent") in self._wanted:
                yield cells._replace(input=share)
            elif cells.input in self._wanted:
                yield cells

    def _in_wide(self, table: pd.DataFrame, layout: Columns) -> Iterator[Cells]:
        for name, column in table.items():
            if (found := self._in_header(name)) is None:
                own = map(level_key, (layout.patient, *as_levels(layout.time)))
                self.unmapped += Counter({str(name): len(column) * (level_key(name) not in own)})
            elif found[0] in self._wanted:
                rows = np.flatnonzero(column.notna())
                yield Cells(found[0], rows, pd.Series(column.array[rows], name=name), found[1])

    def _in_long(self, table: pd.DataFrame, codes: pd.Series, layout: Columns, where: str) -> Iterator[Cells]:
        names = [None] if layout.value is None else as_levels(layout.value)
        values = [column_for(table, name or "value", "value", where) for name in names]
        values, units = (
            values or [pd.Series(np.nan, table.index)],
            optional(table, layout.unit, "unit", where),
        )
        for code, rows in _rows_by_level(codes):
            match = layout.code_pattern and re.search(layout.code_pattern, str(code))
            if (found := self._input_of(match["code"] if match else code)) is None:
                self.unmapped[level_key(code) if isinstance(code, float) else str(code)] += len(rows)
            elif found[0] in self._wanted:
                cells = values[0].iloc[rows]
                for other in values[1:] if cells.hasnans else []:
                    cells = cells.astype(object).where(cells.notna(), other.iloc[rows].to_numpy(object))
                if found[1] or units is None:
                    yield Cells(found[0], rows, cells, found[1])
                    continue
                for unit, some in _rows_by_level(units.iloc[rows].astype("str").fillna("")):
                    yield Cells(found[0], rows[some], cells.iloc[some], unit.strip(), len(some) < len(rows))


def column_for(table: pd.DataFrame, name: str, role: str, where: str) -> pd.Series:
    if (column := find_column(table, name)) is None:
        raise InputError(
            f"There is no column {name!r} in {where}, which has {listing(table.columns, 12)}. Name the right "
            f'one in the `mapping`: {role} = "..." under [columns].'
        )
    return column


def optional(table: pd.DataFrame, name: str | None, role: str, where: str) -> pd.Series | None:
    """The column that the mapping names, or else one named for its role, if there is one."""
    if name is None:
        columns = (find_column(table, usual) for usual in _USUAL_NAMES[role])
        return next((column for column in columns if column is not None), None)
    return column_for(table, name, role, where) if name else None


def each(column: pd.Series, test: Callable[[str], object]) -> np.ndarray:
    """Whether each cell passes the test. An empty one does not."""
    codes, cells = pd.factorize(column)
    return np.array([*(bool(test(str(cell))) for cell in cells), False])[codes]


def _rows_by_level(column: pd.Series) -> Iterator[tuple[Any, np.ndarray]]:
    codes, levels = pd.factorize(column)
    # Small whole numbers get a radix sort.
    codes = (codes + 1).astype(np.min_scalar_type(len(levels)))
    groups = np.split(codes.argsort(kind="stable"), np.bincount(codes, minlength=1).cumsum()[:-1])
    return zip(levels.tolist(), groups[1:], strict=True)
