"""Plain tables whose rows are probes or database ids, with columns of annotation among the samples."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, listing
from pysepsis.genes.probes import SYMBOL_KEYS
from pysepsis.genes.symbols import candidates
from pysepsis.io.assay import UNASSIGNED, column_key, first_column, sample_name
from pysepsis.io.cohorts import cohort_from_table
from pysepsis.io.gene_columns import known_share
from pysepsis.io.tables import read_table

_HEADER = r"(gene|probe|probe_?set|feature|entrez|ensembl)(_?gene)?(_?id)?|id_ref"
_FEATURE = r"ENS[A-Z]{0,4}[GT]\d{11}.*|FBgn\d+|ILMN_\d+|\S+_at|A_\d+_P\d+"
_ANNOTATION = r"(gene_|effective_|transcript_)?(length|start|end|width)|chr|chromosome|entrez\w*|gene_?id"


def read_plain_table(
    path: Path,
    sheet: pd.DataFrame | None,
    *,
    name: str,
    scale: str | None,
    genes: Sequence[str] | None,
) -> tuple[Cohort, pd.Series | None]:
    """The cohort in one table, and the symbols of its features if they stand beside the ids.

    The `sheet` settles which way round the table is, where its names do not.
    """
    table = read_table(path)
    refuse_lost_header(table, path)
    keys = table.columns.map(column_key)
    if "tpm" in keys and keys.isin(["numreads", "est_counts", "expected_count"]).any():
        raise InputError(
            f"{path} is one sample's output of Salmon, kallisto or RSEM, and its columns are not samples. "
            "Gather the samples into a table of genes, as tximport does, and import that."
        )
    position = int(keys.str.fullmatch(_HEADER).argmax())
    by_id = with_ids(table, position)
    unassigned = by_id.index.str.fullmatch(UNASSIGNED)
    scale = scale or ("counts" if unassigned.any() else "log2")
    if genes or not (unassigned.any() or _has_features_in_rows(by_id, keys[position], scale)):
        try:
            return cohort_from_table(table, sheet, name=name, scale=scale, genes=genes), None
        except InputError as error:
            if genes or sheet is not None or not _is_sample_sheet(table):
                raise
            raise InputError(
                f"No column of {path} is named like a gene: {listing(table.columns)}. If it is a sample "
                "sheet, give it as the `samples` of an expression table. Otherwise list its `genes`."
            ) from error
    table = by_id.rename_axis("id")[~unassigned]
    symbols = first_column(table, *SYMBOL_KEYS, "gene_name", "external_gene_name")
    if symbols is not None and (
        symbols.dtype.kind in "iuf"
        or 2 * sum(map(bool, map(candidates, table.index[:50]))) > len(table.index[:50])
    ):
        symbols = None
    table = table.loc[:, ~table.columns.map(column_key).str.fullmatch(_ANNOTATION)]
    if table.shape[1] == 1 and unassigned.any():
        table = table.set_axis([sample_name(path)], axis=1)
    cohort = cohort_from_table(table, name=name, scale=scale, in_rows=True)
    return cohort, None if symbols is None else symbols.dropna().astype("str")


def _is_sample_sheet(table: pd.DataFrame) -> bool:
    has_text = any(dtype.kind not in "iuf" for dtype in table.dtypes[1:])
    return has_text and not table.columns.str.contains(r"\d").any() and not known_share(table.columns)


def _has_features_in_rows(table: pd.DataFrame, header: str, scale: str) -> bool:
    is_named = re.fullmatch(_HEADER, header) is not None
    is_long = scale == "counts" and len(table) > 10 * table.shape[1]
    if not (is_named or is_long or table.index.str.fullmatch(_FEATURE).mean() > 0.5):
        return False
    # A table that was turned round may keep "gene" in its corner.
    return known_share(table.columns) < max(0.5, known_share(table.index))


def with_ids(table: pd.DataFrame, position: int) -> pd.DataFrame:
    """The table indexed by one of its columns, as text."""
    ids = table.iloc[:, position]
    ids = (ids.convert_dtypes() if ids.dtype.kind == "f" else ids).astype("str").fillna("")
    return table.iloc[:, np.arange(table.shape[1]) != position].set_axis(pd.Index(ids).rename(None))


def refuse_lost_header(table: pd.DataFrame, path: Path) -> None:
    """A first gene that was taken for the header would be lost without a word."""
    first, *others = map(str, table.columns)
    is_gene = candidates(first) and not re.fullmatch(rf"{_HEADER}|id|name|symbol|sample", column_key(first))
    is_counted = is_gene and others and all(re.fullmatch(r"[\d., eE+]+", cell) for cell in others)
    if is_counted or (re.fullmatch(_FEATURE, first) and table.iloc[:, 0].dtype.kind not in "iuf"):
        raise InputError(
            f"{path} starts with the values of {first}. Add a header row that names its columns."
        )
