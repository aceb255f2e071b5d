"""Finding the tables of records: in memory, in files, or in a folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.delimited import parse_table
from pysepsis.io.tables import WORKBOOKS, PathLike, as_table, read_table
from pysepsis.io.text import read_text
from pysepsis.result import checksum
from pysepsis.risk.layout import Finder
from pysepsis.risk.mapping import Columns, RecordMapping

type Source = pd.DataFrame | PathLike
type RecordsLike = Source | Sequence[Source] | Mapping[str, Source]
_SUFFIXES = (".csv", ".tsv", ".parquet", ".pq", *WORKBOOKS)


def record_tables(
    records: RecordsLike, mapping: RecordMapping, finder: Finder, besides: object = None
) -> Iterator[tuple[str, pd.DataFrame, Columns, str]]:
    """Each table's name, contents, layout and checksum, one at a time. The file `besides` is passed over."""
    if isinstance(records, Mapping):
        named = list(records.items())
    else:
        sources = records if isinstance(records, list | tuple) else [records]
        named = [("", source) for source in sources]
    for number, (key, source) in enumerate(named, 1):
        if not isinstance(source, str | os.PathLike):
            name = key or ("the records" if len(named) == 1 else f"table {number}")
            yield name, as_table(source), _layout(key, mapping), checksum(source)
        elif not (path := Path(source)).is_dir():
            yield _from_file(key or path.name, path, mapping, finder)
        elif files := sorted(path.glob("*.psv")):
            table = _one_file_each(files, mapping.columns.patient)
            yield path.name, table, mapping.columns, checksum(table)
        else:
            for file in _files_in(path, mapping):
                if not (isinstance(besides, str | os.PathLike) and file.resolve() == Path(besides).resolve()):
                    yield _from_file(file.name, file, mapping, finder)


def _from_file(
    name: str, path: Path, mapping: RecordMapping, finder: Finder
) -> tuple[str, pd.DataFrame, Columns, str]:
    layout = _layout(name, mapping)
    table = read_table(path, unread=partial(finder.is_unused, layout))
    # Hashing a million different times cell by cell takes longer than reading them.
    contents = np.memmap(path, mode="r") if path.is_file() else table
    return name, table, layout, checksum(contents)


def _stem(name: str) -> str:
    return name.casefold().partition(".")[0]


def _layout(name: str, mapping: RecordMapping) -> Columns:
    return mapping.tables.get(_stem(name), mapping.columns)


def _files_in(folder: Path, mapping: RecordMapping) -> list[Path]:
    """The tables that the mapping names or, if it names none, all."""
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.name.casefold().removesuffix(".gz").endswith(_SUFFIXES)
        and not file.name.startswith((".", "~"))
        and (not mapping.tables or _stem(file.name) in mapping.tables)
    ]
    if not files:
        raise InputError(
            f"{folder} holds no table" + f" named {listing(mapping.tables)}" * bool(mapping.tables) + "."
        )
    stems = pd.Index([_stem(file.name) for file in files])
    if mapping.tables and stems.has_duplicates:
        raise InputError(f"{folder} has {listing(stems[stems.duplicated()])} in two files. Keep one of each.")
    return files


def _one_file_each(files: Sequence[Path], patient: str) -> pd.DataFrame:
    """PhysioNet's form: a file of hourly rows for each patient, whose name is the patient's id."""
    lines: list[str] = []
    for file in files:
        header, *rows = read_text(file).splitlines() or [""]
        lines = lines or [f"{patient}|{header}"]
        if lines[0] != f"{patient}|{header}":
            raise InputError(f"{file} has other columns than {files[0].name}.")
        lines += [f"{file.stem}|{row}" for row in rows if row]
    return parse_table("\n".join(lines), str(files[0].parent))
