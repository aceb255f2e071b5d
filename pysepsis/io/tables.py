"""The one table reader: CSV, TSV, gzip, Excel and Parquet, as people really save them."""

import os
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.delimited import as_text, check_size, parse_table
from pysepsis.io.text import byte_limit, read_text

type PathLike = str | os.PathLike[str]
type _Cell = tuple[int, int]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_table(
    path: PathLike, *, text: Collection[str | int] = (), unread: Callable[[str], bool] | None = None
) -> pd.DataFrame:
    """A table with its header as the column names, repeats and blanks included, and no index.

    Columns of numbers are numeric, except those that `text` names or numbers from 0. One sheet of a
    workbook is "book.xlsx#Sheet". Columns whose names pass `unread` may be left empty, to save time.
    """
    path, sheet = Path(path), None
    if not path.exists() and "#" in path.name:
        name, _, sheet = path.name.rpartition("#")
        path = path.with_name(name)
    if path.suffix.lower() in (".parquet", ".pq"):
        return _read_parquet(path)
    contents = _sheet_as_text(path, sheet) if path.suffix.lower() in WORKBOOKS else read_text(path)
    return parse_table(contents, str(path), text=text, unread=unread)


def as_table(table: pd.DataFrame | PathLike) -> pd.DataFrame:
    """A table, or the one in a file."""
    if isinstance(table, pd.DataFrame):
        return table
    if not isinstance(table, str | os.PathLike):
        raise InputError(f"Expected a table or the path of one, and got {type(table).__name__}.")
    return read_table(table)


def _sheet_as_text(path: Path, sheet: str | None) -> str:
    from python_calamine import CalamineError, CalamineWorkbook

    limit, is_excel = byte_limit(path), path.suffix.lower() != ".ods"
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > limit:
                    raise InputError(f"{path} expands to more than {limit // 2**20:,} MiB. Save it as CSV.")
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=is_excel)
            for name in book.sheet_names
            if sheet in (None, name)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a workbook that can be opened ({error}).") from error
    tables = [s for s in sheets.values() if s.width > 1 and s.height > 1] or [
        s for s in sheets.values() if s.height
    ]
    if len(tables) != 1:
        raise InputError(
            f"{path} has the sheets {listing(book.sheet_names)}, and {len(tables)} hold a table. "
            f"Name one, as in {path.name}#{book.sheet_names[0]}."
        )
    check_size(tables[0].height, tables[0].width, str(path))
    rows = tables[0].to_python()
    if is_excel:
        _fill_merged(rows, tables[0].start or (0, 0), tables[0].merged_cell_ranges)
    return as_text(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row] for row in rows
    )


def _fill_merged(rows: list[list[Any]], origin: _Cell, ranges: list[tuple[_Cell, _Cell]]) -> None:
    """A cell merged down a column, such as a patient's id, counts in each of those rows that has data."""
    for (top, left), (bottom, right) in ranges:
        first, column = top - origin[0], left - origin[1]
        if left == right and 0 <= first < len(rows) and 0 <= column < len(rows[0]):
            for row in rows[first + 1 : bottom - origin[0] + 1]:
                if row.count("") < len(row):
                    row[column] = rows[first][column]


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    byte_limit(path)
    try:
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
            check_size(file.metadata.num_rows, file.metadata.num_columns, str(path))
            frame = file.read().to_pandas(self_destruct=True)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not an intact Parquet file ({error}).") from error
    pyarrow.default_memory_pool().release_unused()
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(names=frame.index.name or "", allow_duplicates=True)
    return frame.rename(columns=str)
