"""Read counts: featureCounts, htseq-count, STAR, and a file a sample."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pysepsis.errors import InputError
from pysepsis.io.assay import UNASSIGNED, Assay, as_numbers, column_key, first_column, sample_names
from pysepsis.io.delimited import parse_table
from pysepsis.io.feature_tables import refuse_lost_header, with_ids
from pysepsis.io.text import read_text
from pysepsis.parallel import stream_tasks

_COORDINATES = ["chr", "start", "end", "strand", "length"]
_FIRST_ROW = re.compile(r'\s*([^\s,;]+ *?([\t,; ]) *"?\d+(\.0+)?"?(?:\2\d+\2\d+)?)[\t,; ]*[\r\n]')
_COMMAND = re.compile(r'(\s*"?# ?Program:[^\r\n]*)?')
# It starts at the point, which a search can skip to.
_THOUSANDS = re.compile(r"\.\d{3}(?=[\t;\r\n])(?:(?<=[\t;]\d.{4})|(?<=[\t;]\d\d.{4})|(?<=[\t;]\d{3}.{4}))")
# The share of the stranded reads that one strand must have for the library to count as stranded.
_STRANDED = 0.8


def read_counts(paths: Sequence[Path]) -> Assay:
    """The counts in one file, or in several that list the same genes."""
    # Each file's list of genes is larger than its counts, so only the first is kept.
    tables = stream_tasks(_counts, paths)
    first, symbols = next(tables)
    genes, files, rows = first.index, list(first.columns), [first.to_numpy().T]
    for path, (table, _) in zip(paths[1:], tables, strict=True):
        if not table.index.equals(genes):
            if not (genes.is_unique and table.index.sort_values().equals(genes.sort_values())):
                raise InputError(
                    f"{path} ({len(table):,} genes) and {paths[0]} ({len(genes):,}) list different genes: "
                    "one is cut off, or they were counted against different annotations."
                )
            table = table.reindex(genes)
        files += list(table.columns)
        rows.append(table.to_numpy().T)
    # Aligners write many a sample's reads under one name, each in its own folder.
    if len({Path(file).name for file in files}) == 1 < len(set(files)):
        files = [Path(file).parent.name for file in files]
    counts = pd.DataFrame(np.vstack(rows, dtype=float), sample_names(files), genes, copy=False)
    return Assay(counts, scale="counts", symbols=symbols)


def _counts(path: Path) -> tuple[pd.DataFrame, pd.Series | None]:
    """Genes × the files that were counted, and the symbols if the table has them."""
    text = read_text(path)
    # featureCounts' command line can hold any separator, and the lists of exons are full of semicolons.
    text = text[_COMMAND.match(text).end() :]  # type: ignore[union-attr]
    if grouped := _THOUSANDS.search(text):
        count = re.split(r"[\t;]", text[max(0, grouped.start() - 4) : grouped.end()])[-1]
        raise InputError(f"{path} has the count {count}. Save it without thousands separators.")
    if first := _FIRST_ROW.match(text):
        names = ["gene", "count", "forward", "reverse"][: len(re.split(r"[\t,; ]+", first[1]))]
        text = f"{first[2].join(names)}\n{text}"
    table = parse_table(text, str(path), text=["Geneid", "Chr", "Start", "End"])
    refuse_lost_header(table, path)
    keys = table.columns.map(column_key)
    table = with_ids(table, list(keys).index("geneid") if "geneid" in keys else 0)
    symbols = first_column(table, "gene_name")
    table = table.loc[~table.index.str.fullmatch(UNASSIGNED)]
    keys = table.columns.map(column_key)
    if set(_COORDINATES) <= set(keys):
        has_numbers = [pd.to_numeric(cells, errors="coerce").notna().any() for _, cells in table.items()]
        table = table.loc[:, ~keys.isin([*_COORDINATES, "gene_name"]) & has_numbers]
    elif first and table.shape[1] == 3:
        table = _by_strand(table, str(path)).to_frame(str(path))
    elif table.shape[1] == 1:
        table = table.set_axis([str(path)], axis=1)
    else:
        raise InputError(f"{path} does not have the columns of featureCounts, htseq-count or STAR.")
    if table.empty:
        raise InputError(f"{path} has no counts.")
    as_numbers(table.select_dtypes(exclude="number"), str(path))
    if (missing := table.isna().any(axis=1)).any():
        raise InputError(f"{path} has no count for {missing.idxmax()}. Count the reads again, or fill it in.")
    return table, None if symbols is None else symbols.dropna().astype("str")


def _by_strand(table: pd.DataFrame, where: str) -> pd.Series:
    """Of STAR's three counts, that of the strand which has the reads, or else the unstranded one."""
    totals = np.nansum(as_numbers(table, where), axis=0)[1:]
    return table.iloc[:, 1 + totals.argmax() if totals.max() > _STRANDED * totals.sum() else 0]
