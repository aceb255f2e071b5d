"""Finding the table in delimited text: its separator, its header, and where it ends."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pysepsis.errors import InputError
from pysepsis.io.cells import ESCAPED_FORMULA, MISSING, PLAIN_NUMBER, clean_text, type_columns, with_nulls

MAX_CELLS = 500_000_000
_SEPARATORS = "\t;,| "
_HEAD_LINES, _HEAD_CHARACTERS = 60, 2**20
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_NUMBER = re.compile(r"[+-]?[\d.,]*\d[\d.,]*(?:[eE][+-]?\d+)?")
_PLAIN_CELLS = re.compile(rf"(?:(?:{PLAIN_NUMBER}|NA|NaN|)\n)*")
_LONG_ID = re.compile(r"(?<![.\d])\d{16}")
_TOTAL = re.compile(r"(grand )?totals?:?|sum", re.IGNORECASE)


def parse_table(
    contents: str,
    where: str,
    *,
    text: Collection[str | int] = (),
    unread: Callable[[str], bool] | None = None,
) -> pd.DataFrame:
    """The table in delimited text, as `read_table` gives it."""
    if "\r" in contents:
        contents = contents.replace("\r\n", "\n").replace("\r", "\n")
    separator = _separator([line.group() for line in _head(contents)], where)
    if separator == " ":
        cells = (_cells(line.strip(), " ") for line in contents.split("\n"))
        return parse_table(as_text(cells), where, text=text, unread=unread)
    if separator != "\t" and " " in contents and '"' in contents:
        contents = contents.replace(f'{separator} "', f'{separator}"')
    head = _head(contents)
    rows = [_cells(line.group(), separator) for line in head]
    start, names = _header(rows, where)
    check_size(contents.count("\n"), len(names), where)
    body = slice(head[start].end(), _end(contents, separator, len(names)))
    sample = [row for row in rows[start + 1 :] if len(row) == len(names)]
    forced = {i for i, name in enumerate(names) if i in text or name in text}
    # Arrow converts the columns that begin as plain numbers. The rest take a slower, more forgiving path.
    types = [
        pa.string() if separator == ";" or i in forced else _likely_type(cells)
        for i, cells in enumerate(zip(*sample or [[""] * len(names)], strict=True))
    ]
    if unread is not None:
        # The first two show a closing row of totals.
        types[2:] = [pa.null() if unread(name) else kind for name, kind in zip(names, types, strict=True)][2:]
    columns = _split(contents, body, separator, types, where)
    typed = type_columns(
        {
            i: column
            for i, column in enumerate(columns)
            if pa.types.is_string(column.type) and i not in forced
        },
        has_points=any(pa.types.is_floating(column.type) for column in columns),
        semicolons=separator == ";",
        where=where,
    )
    typed |= {i: with_nulls(clean_text(columns[i]), ("",)) for i in forced}
    return _as_frame([typed.get(i, column) for i, column in enumerate(columns)], names, where)


def _head(contents: str) -> list[re.Match[str]]:
    """The first lines that hold anything."""
    lines: list[re.Match[str]] = []
    for line in islice(
        (m for m in _LINE.finditer(contents) if m.group().strip(_SEPARATORS + '"\n')), _HEAD_LINES
    ):
        lines.append(line)
        if len(lines) >= 8 and line.end() > _HEAD_CHARACTERS:
            break
    return lines


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _separator(lines: list[str], where: str) -> str:
    """The one that splits the most lines alike. Decimal commas do that too, so the comma yields."""
    if not lines:
        raise InputError(f"{where} is empty.")
    if "\0" in lines[0]:
        raise InputError(f"{where} is not a table in text. Give CSV, TSV, Excel or Parquet, named as such.")
    lines = [line for line in lines if not line.startswith("#")] or lines
    for separator in _SEPARATORS:
        if sum(separator in line for line in lines) * 2 < len(lines):
            continue
        width, count = Counter(len(_cells(line.strip(" \n"), separator)) for line in lines).most_common(1)[0]
        # A ; or a space in one column's every cell is absent from the header.
        in_header = all(separator in line for line in lines[:count]) or _has_names(lines, separator)
        if width > 1 and count * 2 >= len(lines) and (separator == "\t" or in_header or lines[-1][0] == '"'):
            return separator
    return next((separator for separator in "\t;," if separator in lines[-1]), "\t")


def _has_names(lines: list[str], separator: str) -> bool:
    """Whether the separator splits some line into names alone."""
    rows = (_cells(line, separator) for line in lines if separator in line)
    return any(not any(_NUMBER.fullmatch(cell.strip()) or "," in cell for cell in row) for row in rows)


def _header(rows: list[list[str]], where: str) -> tuple[int, list[str]]:
    """The header's position and names, under any title lines."""
    widths = Counter(len(row) for row in rows if len(row) > 1 or len(rows[-1]) == 1)
    width = max(widths, key=lambda width: (widths[width], width))
    filled = [[bool(cell.strip()) for cell in row] for row in rows]
    used = sum(map(any, zip(*(row for row in filled if len(row) == width), strict=True)))
    numeric = [any(map(_NUMBER.fullmatch, row[1:])) for row in rows]
    for i, row in enumerate(rows):
        data_follow = any(numeric[i + 1 : i + 2]) or (width > 2 and not any(numeric[i + 1 :]))
        if len(row) == width - 1 and data_follow:
            # Either every data row ends in a separator, or R's write.table left the row names unnamed.
            trailing = not any(cells[-1] for cells in filled[i + 1 :] if len(cells) == width)
            row = [*row, ""] if trailing else ["", *row]
        elif len(row) != width:
            continue
        named = sum(bool(cell.strip()) for cell in row)
        is_title = used > 1 and named == 1 and bool(row[0].strip())
        if named >= min(used - 1, max(2, 0.75 * used)) and not is_title:
            names = [re.sub(ESCAPED_FORMULA, r"\1", cell.strip()) for cell in row]
            return i, [names[0].removeprefix("#").strip(), *names[1:]]
    raise InputError(f"{where} has no header row that names its {used} columns.")


def _end(contents: str, separator: str, width: int) -> int:
    """Where the table stops: before any notes that a blank line sets off below it."""
    end = position = len(contents)
    while position > 0 and width > 1:
        start = contents.rfind("\n", 0, position - 1) + 1
        filled = sum(bool(cell.strip()) for cell in _cells(contents[start:position], separator))
        if filled > 1:
            break
        end, position = end if filled else start, start
    return end


def _likely_type(cells: tuple[str, ...]) -> pa.DataType | None:
    """What a column's first cells suggest. None is for whole numbers, which later cells may not be."""
    text = "\n".join(cells) + "\n"
    if not _PLAIN_CELLS.fullmatch(text) or not text.strip("NAa\n") or _LONG_ID.search(text):
        return pa.string()
    return pa.float64() if "." in text else None


def _split(
    contents: str, body: slice, separator: str, types: list[pa.DataType | None], where: str
) -> list[pa.ChunkedArray]:
    ragged = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(_SEPARATORS) or row.text.startswith("#"):
            return "skip"
        ragged.append(row)
        return "error"

    if not re.compile(r"\S").search(contents, body.start, body.stop):
        raise InputError(f"{where} has a header and no rows.")
    before, after = (len(part.encode()) for part in (contents[: body.start], contents[body.stop :]))
    read = [str(i) for i, kind in enumerate(types) if kind != pa.null()]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(memoryview(contents.encode())[before : -after or None]),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(len(types)))), block_size=_block_size(len(types))
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values='"' in contents, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(
                column_types={str(i): kind for i, kind in enumerate(types) if kind is not None},
                null_values=MISSING,
                include_columns=read,
            ),
        )
        columns, nothing = iter(table.columns), pa.chunked_array([pa.nulls(len(table))])
        return [nothing if kind == pa.null() else next(columns) for kind in types]
    except pa.ArrowInvalid as error:
        if ragged:
            line = contents.count("\n", 0, f"{contents}\n".find(f"\n{ragged[0].text}\n", body.start - 1)) + 2
            raise InputError(
                f"Line {line} of {where} has {ragged[0].actual_columns} cells where the table has "
                f"{len(types)}: {ragged[0].text[:40]!r}. Mend or remove that line."
            ) from error
        if pa.float64() not in types:
            raise InputError(f"{where} cannot be read as a table: {error}") from error
    # Some column does not go on as it began. Arrow finds which, at the price of keeping all the text.
    return _split(contents, body, separator, [None if t == pa.float64() else t for t in types], where)


def _block_size(width: int) -> int:
    """Arrow pays for each column of each block, and is quickest when a block fits the cache."""
    return min(max(2**21, width * 2**14), 2**24)


def _as_frame(columns: list[pa.ChunkedArray], names: list[str], where: str) -> pd.DataFrame:
    """The table without its empty rows, its empty unnamed columns and a closing row of totals."""
    kept = [i for i, column in enumerate(columns) if names[i] or column.null_count < len(column)]
    table = pa.table([columns[i] for i in kept], list(map(str, kept)))
    if all(column.null_count for column in table.columns):
        filled = pc.is_valid(table.column(0)) if kept else pa.array([], pa.bool_())
        for column in table.columns[1:]:
            filled = pc.or_(filled, pc.is_valid(column))
        table = table.filter(filled)
    if table.num_rows and any(_TOTAL.fullmatch(str(column[-1].as_py())) for column in table.columns[:2]):
        table = table.slice(0, table.num_rows - 1)
    if not table.num_rows:
        raise InputError(f"{where} has a header and no rows.")
    return table.to_pandas(types_mapper={pa.null(): pd.ArrowDtype(pa.null())}.get).set_axis(
        [names[i] for i in kept], axis=1
    )


def check_size(rows: int, columns: int, where: str) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{where} has {rows:,} rows and {columns:,} columns; the limit is {MAX_CELLS:,} cells."
        )


def as_text(rows: Iterable[Iterable[object]]) -> str:
    """Rows of cells as text that `parse_table` reads."""
    buffer = io.StringIO()
    csv.writer(buffer, delimiter="\t", lineterminator="\n").writerows(rows)
    return buffer.getvalue()
