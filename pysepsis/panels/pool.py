"""The pool: the genes that a panel may draw on, each with its direction."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, check_range
from pysepsis.panels.meta import Criteria, MetaAnalysis, analyse, effects_by_unit
from pysepsis.panels.samples import Samples
from pysepsis.result import Run
from pysepsis.signatures.catalogue import SignatureLike, as_signature
from pysepsis.stats.pooling import pool

type PoolLike = SignatureLike | MetaAnalysis | Mapping[str, str | int] | pd.Series


@dataclass(frozen=True)
class Pool:
    """`signs` is 1 for a gene that is higher in cases, and −1 for one that is lower."""

    source: str
    signs: dict[str, int]
    derived_on: tuple[str, ...] = ()


def as_pool(source: PoolLike) -> Pool:
    """From a meta-analysis or its folder, a mapping from genes to directions, or any signature."""
    if isinstance(source, MetaAnalysis):
        if source.pool.empty:
            raise InputError("The meta-analysis selected no gene, so it gives no pool.")
        return Pool("a meta-analysis", _signs(source.pool), source.cohorts)
    name = None
    if isinstance(source, str | os.PathLike) and (saved := Path(source, "pool.csv")).is_file():
        name, source = str(source), saved
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=["gene", "direction"])
    if isinstance(source, pd.DataFrame):
        name, source = "a table", source.reset_index() if source.index.name == "gene" else source
    signature = as_signature(source)
    signs = dict.fromkeys(signature.up, 1) | dict.fromkeys(signature.down, -1)
    return Pool(name or signature.name, signs, signature.derived_on)


def found_pool(
    samples: Samples, genes: list[str], size: int, fill: bool = False, effects: np.ndarray | None = None
) -> Pool:
    """The strongest genes that a meta-analysis selects. With `fill`, the next make up the number."""
    check_range("pool_size", size, 1)
    table = analyse(samples, genes, Criteria(), Run(), effects).genes
    strongest = (table if fill else table[table["selected"]]).head(size)
    return Pool("a meta-analysis of the discovery cohorts", _signs(strongest.reset_index()))


def observed_signs(samples: Samples, genes: list[str]) -> dict[str, int]:
    """The direction of each gene's pooled effect."""
    by_unit = effects_by_unit(samples, genes)
    effects = pool(by_unit[0], by_unit[1], "dl").estimate
    return {gene: 1 if g > 0 else -1 for gene, g in zip(genes, effects, strict=True) if not np.isnan(g)}


def _signs(table: pd.DataFrame) -> dict[str, int]:
    return {gene: 1 if side == "up" else -1 for gene, side in table[["gene", "direction"]].to_numpy()}
