"""Cohorts from tables and folders, and back."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, listing, warn
from pysepsis.io.formats import format_of
from pysepsis.io.gene_columns import gene_columns, known_share, label_column, refuse_text, tidy_genes
from pysepsis.io.origins import origin_notes
from pysepsis.io.output import output_folder, to_csv
from pysepsis.io.tables import PathLike, read_table
from pysepsis.outcome import get_column

type CohortLike = Cohort | pd.DataFrame | PathLike
type CohortsLike = CohortLike | Sequence[CohortLike] | Mapping[str, CohortLike]
FORMAT = 1
# Above this, CSV takes seconds to write and to read.
_LARGEST_CSV = 100_000


class _Description(msgspec.Struct):
    """cohort.json."""

    format: int
    scale: str | None = None
    offset: float = 0.0
    notes: tuple[str, ...] = ()


def as_cohort(source: CohortLike, name: str | None = None) -> Cohort:
    """A cohort, the one at a path, or a table with a row a sample taken as log2 values."""
    if isinstance(source, Cohort):
        return replace(source, name=name) if name else source
    if isinstance(source, pd.DataFrame):
        return cohort_from_table(source, name=name or "cohort")
    if isinstance(source, str | os.PathLike):
        try:
            return read_tables(source, name=name)
        except InputError as error:
            if format_of(Path(source)) in ("folder", "table"):
                raise
            raise InputError(
                f"{source} is not a cohort's folder or table. Pass what `read_cohort` makes of it."
            ) from error
    raise InputError(f"Expected a cohort, a table or a path, and got {type(source).__name__}.")


def as_cohorts(sources: CohortsLike) -> list[Cohort]:
    """One cohort or several, as a list in which no two share a name."""
    if isinstance(sources, Mapping):
        cohorts = [as_cohort(source, str(name)) for name, source in sources.items()]
    else:
        cohorts = list(map(as_cohort, sources if isinstance(sources, list | tuple) else [sources]))
    if not cohorts:
        raise InputError("No cohort was given.")
    counts, seen = Counter(cohort.name for cohort in cohorts), Counter[str]()
    for i, cohort in enumerate(cohorts):
        alike = (other for other in cohorts[:i] if other.expression.index.equals(cohort.expression.index))
        if any(cohort.expression.equals(other.expression) for other in alike):
            raise InputError(f"{cohort.name} is given twice, so it would be tested on its own samples.")
        seen[cohort.name] += 1
        if counts[cohort.name] > 1:
            cohorts[i] = replace(cohort, name=f"{cohort.name} ({seen[cohort.name]})")
    return cohorts


def read_tables(
    path: PathLike,
    *,
    scale: str | None = None,
    offset: float | None = None,
    name: str | None = None,
    genes: Sequence[str] | None = None,
) -> Cohort:
    """The cohort in a folder of `expression.*` and `samples.*`, or in one table."""
    path = Path(path)
    if not path.is_dir():
        name = name or Path(path.name.removesuffix(".gz")).stem
        table = read_table(path)
        return cohort_from_table(table, name=name, scale=scale or "log2", offset=offset or 0, genes=genes)
    saved = _read_description(path / "cohort.json")
    if scale and saved.scale and scale != saved.scale:
        raise InputError(f"{path} was saved as {saved.scale}, not {scale}. Leave out `scale`.")
    expression, samples = _find_table(path, "expression"), _find_table(path, "samples")
    if expression is None:
        raise InputError(f"{path} has no expression table, such as expression.csv. Is it a cohort's folder?")
    cohort = cohort_from_table(
        read_table(expression),
        None if samples is None else read_table(samples),
        name=name or path.resolve().name,
        scale=scale or saved.scale or "log2",
        offset=saved.offset if offset is None else offset,
        genes=genes,
        in_rows=saved.scale is not None or None,
    )
    return replace(cohort, notes=saved.notes + cohort.notes) if saved.notes else cohort


def cohort_from_table(
    table: pd.DataFrame,
    samples: pd.DataFrame | None = None,
    *,
    name: str,
    scale: str = "log2",
    offset: float = 0.0,
    genes: Sequence[str] | None = None,
    in_rows: bool | None = None,
) -> Cohort:
    """A cohort from an expression table either way round, with or without a sample sheet.

    `in_rows` says whether the genes are in rows, where that is known. `genes` names the gene columns of
    a table with a row a sample, where the names alone do not tell them from the clinical ones.
    """
    table, notes = _with_labels(table, name, samples), []
    if samples is not None:
        table, samples = _join(table, samples, name)
    elif in_rows or (not genes and known_share(table.index) > max(0.5, known_share(table.columns))):
        table = _numbers(table, name).T
        samples = pd.DataFrame(index=table.index)
    else:
        if genes:
            named = [get_column(table, gene, where=name, argument="genes").name for gene in genes]
        is_gene = table.columns.isin(named) if genes else gene_columns(table, name, scale == "counts")
        if not is_gene.any():
            raise InputError(
                f"No column of {name} is named like a gene: {listing(table.columns)}. List its `genes`."
            )
        table, samples = _numbers(table.loc[:, is_gene], name), table.loc[:, ~is_gene]
        if len(samples.columns):
            notes.append(
                f"Read {is_gene.sum():,} columns as genes ({listing(table.columns, 6)}) and these as "
                f"clinical: {listing(samples.columns, 20)}."
            )
    if table.index.hasnans:
        raise InputError(f"Row {table.index.isna().argmax() + 1} of {name} has no sample id.")
    expression, changes = tidy_genes(table, scale, name)
    return Cohort(name, expression, samples, scale, offset, (*notes, *changes))


def _with_labels(table: pd.DataFrame, name: str, sheet: pd.DataFrame | None) -> pd.DataFrame:
    """The table indexed by its column of sample ids or gene names. Without one, rows count from 1."""
    table = table.set_axis(table.columns.astype(str), axis=1)
    if table.index.name is not None or not pd.api.types.is_integer_dtype(table.index) or table.empty:
        return table
    position = label_column(table)
    if position is None and sheet is not None:
        if sheet.astype(str).eq(table.columns[0]).any(axis=None):
            raise InputError(f"The expression table of {name} has no column of gene names.")
        position = 0
    if position is None:
        return table.set_axis((table.index + 1).astype(str))
    labels = table.iloc[:, position]
    if labels.isna().all():
        raise InputError(f"Column {labels.name!r} of {name}, which should name the rows, is empty.")
    labels = labels.convert_dtypes().astype("str")
    return table.iloc[:, np.arange(table.shape[1]) != position].set_axis(pd.Index(labels))


def _id_keys(ids: pd.Index) -> pd.Index:
    """Sample ids as they compare: R turns 1-a into X1.a, and people change the case."""
    return (
        ids.astype(str)
        .str.strip()
        .str.casefold()
        .str.replace(r"^x(?=\d)", "", regex=True)
        .str.replace(r"\W", ".", regex=True)
    )


def _find_ids(table: pd.DataFrame, sheet: pd.DataFrame) -> tuple[int, int, bool]:
    """How many ids match, the sheet's column that holds them, and whether they head the table's columns."""
    if len(table.columns.intersection(sheet.iloc[:, 0].astype("str"))) == len(sheet):
        return len(sheet), 0, True
    listed = [_id_keys(pd.Index(sheet.iloc[:, i])).unique() for i in range(sheet.shape[1])]
    matches, position, in_rows = max(
        (len(ids.intersection(keys)), -i, in_rows)
        for in_rows, keys in ((True, _id_keys(table.columns)), (False, _id_keys(table.index)))
        for i, ids in enumerate(listed)
    )
    return matches, -position, in_rows


def _join(table: pd.DataFrame, sheet: pd.DataFrame, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Samples × genes and the sheet's rows for them. The ids decide the orientation and the id column."""
    if not isinstance(sheet.index, pd.RangeIndex):
        sheet = sheet.reset_index(names="sample", allow_duplicates=True)
    matches, position, in_rows = _find_ids(table, sheet)
    ids = pd.Index(sheet.iloc[:, position].astype("str"))
    if not matches:
        raise InputError(
            f"No sample of the sheet of {name} ({listing(ids, 3)}) is in its expression table, whose columns "
            f"are {listing(table.columns, 3)} and whose rows are {listing(table.index, 3)}. Use the same ids."
        )
    if ids.has_duplicates:
        raise InputError(f"The sample sheet of {name} repeats {listing(ids[ids.duplicated()].unique())}.")
    sheet = sheet.iloc[:, np.arange(sheet.shape[1]) != position].set_axis(ids)
    table = _numbers(table, name).T if in_rows else _numbers(table, name)
    exact = table.index.isin(ids).sum() >= matches or _id_keys(ids).has_duplicates
    rows = ids.get_indexer(table.index) if exact else _id_keys(ids).get_indexer(_id_keys(table.index))
    unlisted, unmeasured = table.index[rows < 0], ids.delete(rows[rows >= 0])
    if len(unlisted) and len(unmeasured):
        raise InputError(
            f"The sample ids of {name} disagree: only the expression table has {listing(unlisted, 4)}, and "
            f"only the sample sheet has {listing(unmeasured, 4)}. Correct them."
        )
    for left_out, lack in ((unlisted, "row in the sample sheet"), (unmeasured, "expression")):
        if len(left_out):
            warn(f"Left out {len(left_out)} samples of {name} that have no {lack}: {listing(left_out)}.")
    sheet = sheet.iloc[rows[rows >= 0]]
    return (table.loc[rows >= 0] if len(unlisted) else table).set_axis(sheet.index), sheet


def _numbers(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """The table as one block of floats, without its columns of annotation."""
    numeric = np.array([dtype.kind in "iuf" for dtype in table.dtypes], dtype=bool)
    for i in np.flatnonzero(~numeric):
        if (
            pd.to_numeric(table.iloc[:, i].astype(str).str.replace(",", "."), errors="coerce").notna().mean()
            >= 0.5
        ):
            refuse_text(table.iloc[:, i], name)
    table = table if numeric.all() else table.loc[:, numeric]
    return pd.DataFrame(table.to_numpy(dtype=float), table.index, table.columns, copy=False)


def _find_table(folder: Path, stem: str) -> Path | None:
    found = [file for file in sorted(folder.iterdir()) if file.name.lower().startswith(f"{stem}.")]
    if len(found) > 1:
        raise InputError(f"{folder} has {listing(file.name for file in found)}. Keep one.")
    return found[0] if found else None


def _read_description(path: Path) -> _Description:
    if not path.exists():
        return _Description(FORMAT)
    try:
        description = msgspec.json.decode(path.read_bytes(), type=_Description)
    except msgspec.MsgspecError as error:
        raise InputError(f"{path} is damaged: {error}.") from error
    if description.format > FORMAT:
        raise InputError(
            f"{path} is in format {description.format}, from a newer pysepsis. Upgrade pysepsis."
        )
    return description


def write_cohort(cohort: Cohort, folder: Path) -> None:
    """A cohort's three files, into a folder that `output_folder` gave."""
    folder.mkdir(parents=True, exist_ok=True)
    if cohort.expression.size <= _LARGEST_CSV:
        to_csv(cohort.expression.T, folder / "expression.csv")
    else:
        cohort.expression.T.to_parquet(folder / "expression.parquet", use_dictionary=False)
    to_csv(cohort.samples, folder / "samples.csv")
    description = _Description(FORMAT, cohort.scale, cohort.offset, origin_notes(cohort))
    (folder / "cohort.json").write_bytes(msgspec.json.format(msgspec.json.encode(description)))


def save_cohort(cohort: CohortLike, folder: PathLike, force: bool = False) -> Path:
    """Write a cohort as a folder that every function and command reads.

    Parameters
    ----------
    cohort
        The cohort.
    folder
        Where `expression.*`, `samples.csv` and `cohort.json` go.
    force
        Write into a folder that is not empty, replacing files of the same names.

    Returns
    -------
    Path
        The folder.
    """
    with output_folder(folder, force) as staged:
        write_cohort(as_cohort(cohort), staged)
    return Path(folder)
