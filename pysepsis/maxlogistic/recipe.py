"""The user's settings for a search, checked and put in the search's terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pysepsis.errors import InputError, check_choice, check_range, listing
from pysepsis.maxlogistic.search import Limits

MOST_GENES, MOST_FACTORS, WIDEST_BEAM = 30, 6, 50
# A search that keeps this many models fits about 100,000, which takes half a gigabyte on each thread.
_MOST_KEPT = 2_000
# A normal prior of SD 1.8 on each standardised coefficient; and, for the paper's rule, next to none.
_PENALTY = {"cv": 0.3, "fixed": 0.3, "paper": 1e-6}


@dataclass(frozen=True)
class Recipe:
    """How panels are found.

    Cohorts share coefficients in the search if `pooled`, and after it if `shared`. `log2` says that
    all genes are in the same unit, the doubling.
    """

    limits: Limits
    selection: str = "cv"
    balanced: bool = True
    pooled: bool = True
    shared: bool = True
    log2: bool = False

    @property
    def penalty(self) -> float:
        return _PENALTY[self.selection]


def plan_search(
    names: np.ndarray,
    include: Sequence[int],
    exclude: Sequence[int],
    pool: Sequence[int] | None,
    *,
    max_genes: int,
    max_factors: int,
    max_factor_genes: int | None,
    beam_width: int,
    selection: str,
) -> tuple[np.ndarray, Limits]:
    """The places in `names` of the genes to search, and the limits on a search of those."""
    check_choice("selection", selection, _PENALTY)
    check_range("max_genes", max_genes, 1, MOST_GENES)
    check_range("max_factors", max_factors, 1, MOST_FACTORS)
    check_range("beam_width", beam_width, 1, WIDEST_BEAM)
    factor_genes = max_genes if max_factor_genes is None else max_factor_genes
    check_range("max_factor_genes", factor_genes, 1)
    if both := set(include) & set(exclude):
        raise InputError(f"{listing(names[k] for k in sorted(both))} is in both `include` and `exclude`.")
    forced = np.unique(np.array(include, int))
    if len(forced) > min(max_genes, max_factors * factor_genes):
        limit = "max_genes" if len(forced) > max_genes else "max_factor_genes"
        raise InputError(f"`include` names {len(forced)} genes, more than a panel may hold. Raise `{limit}`.")
    offered = np.arange(len(names)) if pool is None else np.array(pool, int)
    columns = np.union1d(np.setdiff1d(offered, exclude), forced)
    if not len(columns):
        raise InputError("No gene is left to search. Widen `pool` or shorten `exclude`.")
    most = min(max_genes, len(columns))
    if (kept := most * max_factors * beam_width) > _MOST_KEPT:
        raise InputError(
            f"`max_genes` × `max_factors` × `beam_width` is {kept:,}, and the limit is {_MOST_KEPT:,}. "
            "Lower one of them."
        )
    places = tuple(columns.searchsorted(forced).tolist())
    return columns, Limits(most, max_factors, factor_genes, places, beam_width)
