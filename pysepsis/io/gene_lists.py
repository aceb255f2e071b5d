"""Lists of gene names, as people keep them."""

import re

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.genes.symbols import candidates
from pysepsis.io.gene_columns import known_share, tidy_genes
from pysepsis.io.tables import PathLike, as_table
from pysepsis.outcome import find_column, level_key, tidy_levels

# A column of one of these names divides a table into several lists.
_LIST_COLUMNS = ("list", "cluster", "endotype", "class")
_GENE_COLUMNS = ("gene", "genes", "symbol", "gene_symbol", "gene symbol", "gene_name")
# Some are also aliases of a gene.
_OTHER_HEADINGS = ("x", "v1", "0", "id", "name", "up", "down", "top", "hits")
_HEADINGS = 5


def read_gene_lists(source: pd.DataFrame | PathLike) -> dict[str, list[str]]:
    """The lists in a file with a gene on each line, or in a table with a column of symbols."""
    where = "The table" if isinstance(source, pd.DataFrame) else str(source)
    table = as_table(source)
    if not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(names=table.index.name or "", allow_duplicates=True)
    genes = table.iloc[:, 0] if table.shape[1] == 1 else _gene_column(table, where)
    table, genes = (part.iloc[_headings(table, genes) :] for part in (table, genes))
    if _is_gene(str(genes.name)) and (table.shape[1] == 1 or _begins_with_data(table, str(genes.name))):
        # A bare list has no header: its first line is a gene.
        return {"genes": clean_genes([str(genes.name), *genes.dropna()], where)}
    table, genes = (part[is_selected(table)] for part in (table, genes))
    lists = _first_column(table, _LIST_COLUMNS)
    if lists is None:
        return {"genes": clean_genes(genes.dropna().tolist(), where)}
    if (unlisted := (names := tidy_levels(lists)).isna() & genes.notna()).any():
        raise InputError(f"{where} has no {lists.name} for {listing(genes[unlisted])}. Fill it in.")
    groups = genes.groupby(names, sort=False)
    return {str(name): clean_genes(members.dropna().tolist(), where) for name, members in groups}


def is_selected(table: pd.DataFrame) -> np.ndarray:
    """The rows that a column `selected` of true and false picks, as `meta` writes it; or else all."""
    column = find_column(table, "selected")
    marks = pd.Series("", table.index) if column is None else column.astype(object).fillna(0).map(level_key)
    return np.asarray(marks == "1" if marks.isin(["0", "1"]).all() else np.ones(len(table), bool))


def clean_genes(names: list[str], where: str) -> list[str]:
    """Each gene once, without outer spaces, and under its symbol if a spreadsheet made a date of it."""
    unique = list(dict.fromkeys(str(name).strip() for name in names))
    return tidy_genes(pd.DataFrame(np.empty((0, len(unique))), columns=unique), "log2", where)[
        0
    ].columns.tolist()


def _headings(table: pd.DataFrame, genes: pd.Series) -> int:
    """How many of the first rows are a title or more header: they hold neither a gene nor a number."""
    has_number = table.head(_HEADINGS).apply(pd.to_numeric, errors="coerce").notna().any(axis=1)
    rows = zip(genes.head(_HEADINGS).fillna(""), has_number, strict=True)
    return int(np.cumprod([_is_heading(str(gene)) and not number for gene, number in rows]).sum())


def _is_gene(header: str) -> bool:
    return not _is_heading(header) and bool(candidates(header) or re.search(r"\d", header))


def _begins_with_data(table: pd.DataFrame, gene: str) -> bool:
    """Whether the header has, beside that gene, a number or a value of its own column."""
    cells = ((str(name), column.astype(str)) for name, column in table.items() if name != gene)
    return known_share([gene]) == 1 and any(
        re.match(r"[-+]?\d", name) or (column == name).any() for name, column in cells
    )


def _is_heading(cell: str) -> bool:
    """A column's name or a line of prose. A word in capitals or with a digit may be a mistyped gene."""
    if level_key(cell) in _GENE_COLUMNS + _LIST_COLUMNS + _OTHER_HEADINGS:
        return True
    is_word = " " not in cell.strip() and (cell.isupper() or bool(re.search(r"\d", cell)))
    return not (candidates(cell) or is_word or cell[:1].isdigit())


def _first_column(table: pd.DataFrame, names: tuple[str, ...]) -> pd.Series | None:
    return next((column for name in names if (column := find_column(table, name)) is not None), None)


def _gene_column(table: pd.DataFrame, where: str) -> pd.Series:
    if (named := _first_column(table, _GENE_COLUMNS)) is not None:
        return named
    others = (column for name, column in table.items() if level_key(name) not in _LIST_COLUMNS)
    columns = [column for column in others if known_share(column.dropna().tolist()) > 0.5]
    if len(columns) != 1:
        raise InputError(
            f"{where} has {len(columns)} columns of gene symbols among {listing(table.columns)}. Put the "
            "genes in one column named gene and, for several lists, their names in one named list."
        )
    return columns[0]
