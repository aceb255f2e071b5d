"""The genes that may stand in for those of a panel."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.genes.symbols import match_genes
from pysepsis.panels.categories import Categories
from pysepsis.panels.pool import Pool, found_pool, observed_signs
from pysepsis.panels.samples import Samples, usable_genes
from pysepsis.stats.centring import centre

_CORRELATED = 5


@dataclass(frozen=True, eq=False)
class Setting:
    """A panel among its cohorts and its pool.

    `signs` has the directions of the panel's genes and the pool's. `complete` are the genes, of the
    pool or not, that every cohort can score and that have not failed. `failed` are the panel's genes
    that must go.
    """

    panel: tuple[str, ...]
    discovery: Samples
    validation: Samples | None
    pool: Pool
    signs: dict[str, int]
    complete: list[str]
    failed: tuple[str, ...]
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        panel: Mapping[str, int],
        discovery: Samples,
        validation: Samples | None,
        pool: Pool | None,
        pool_size: int,
        exclude: Sequence[str],
        positive: bool,
    ) -> Setting:
        """`panel` has the directions to assume where neither the pool nor the cohorts give one."""
        sets = [discovery] if validation is None else [discovery, validation]
        # A gene goes by the panel's name for it, or else by the pool's.
        known = _union(_union(panel, pool.signs if pool else []), discovery.genes)
        excluded = match_genes(exclude, known)
        failed = tuple(gene for gene in panel if gene in excluded.values())
        if unknown := [gene for gene in exclude if gene not in excluded or not failed]:
            raise InputError(
                f"`exclude` has {listing(unknown)}, and the panel's genes are {listing(panel, 20)}."
            )
        known = [gene for gene in known if gene not in excluded.values()]
        complete = usable_genes(sets, known, positive)
        pool = pool or found_pool(discovery, complete, pool_size)

        ours = match_genes(pool.signs, [*known, *failed])
        signs = {ours[gene]: sign for gene, sign in pool.signs.items() if gene in ours}
        if unlisted := [gene for gene in panel if gene not in signs]:
            signs |= {gene: panel[gene] for gene in unlisted} | observed_signs(discovery, unlisted)
        partial = sorted(set(signs).difference(complete, panel))
        flawed = {gene for each in sets for gene in each.flawed(partial, positive)}
        notes = []
        if unmeasured := set(partial).difference(match_genes(partial, discovery.genes)):
            notes.append(
                f"No discovery cohort measures these genes of the pool: {listing(sorted(unmeasured))}."
            )
        if flawed:
            notes.append(f"Left out of the pool for values that cannot be scored: {listing(sorted(flawed))}.")
        signs = {gene: sign for gene, sign in signs.items() if gene not in flawed and gene not in unmeasured}
        return cls(tuple(panel), discovery, validation, pool, signs, complete, failed, tuple(notes))

    def correlations(self, genes: Sequence[str]) -> pd.DataFrame:
        """The other complete genes × these: Pearson's r within cohorts, pooled on Fisher's scale."""
        others = [gene for gene in self.complete if gene not in self.panel]
        total, weight = np.zeros((len(others), len(genes))), np.zeros(len(genes))
        for code, rows in enumerate(self.discovery.rows):
            theirs, own = (self.discovery.log2_blocks(code, some) for some in (others, genes))
            ours = centre(np.vstack(list(own)).T, standardize=True)
            r = np.vstack([centre(block.T, standardize=True).T @ ours for block in theirs]) / (len(rows) - 1)
            share = max(len(rows) - 3, 1) * ours.any(axis=0)
            total += share * np.arctanh(r.clip(-0.9999, 0.9999))
            weight += share
        return pd.DataFrame(np.tanh(total / np.maximum(weight, 1)), others, list(genes))

    def stand_ins(self, categories: Categories) -> pd.DataFrame:
        """For each failed gene, or each gene if none failed: its substitutes, and the `basis` of each.

        A failed gene that has none which every cohort measures gets its most correlated genes instead.
        """
        genes, links = self.failed or self.panel, categories.links
        links = links[links["substitute"] & links["gene"].isin(genes)]
        shared = links.groupby(["gene", "candidate"], sort=False)["category"].agg(" | ".join)
        rows = [(gene, other, "category", names) for (gene, other), names in shared.items()]
        r = self.correlations(genes)
        for gene in self.failed:
            if not any(own == gene and other in r.index for own, other, *_ in rows):
                ranked = r[gene][r[gene] > 0].nlargest(20 * _CORRELATED).index.tolist()
                signs = observed_signs(self.discovery, ranked) | self.signs if ranked else {}
                alike = [other for other in ranked if signs.get(other) == self.signs[gene]]
                rows += [(gene, other, "correlation", "") for other in alike[:_CORRELATED]]
        rows.sort(key=lambda row: genes.index(row[0]))
        table = pd.DataFrame(rows, columns=["gene", "substitute", "basis", "category"])
        return table.assign(
            direction=["up" if self.signs[gene] > 0 else "down" for gene, *_ in rows],
            correlation=[r[gene].get(other, np.nan) for gene, other, *_ in rows],
        )


def _union(first: Iterable[str], second: Iterable[str]) -> list[str]:
    first, second = list(first), list(second)
    shared = set(match_genes(first, second).values()) if second else set()
    return first + [gene for gene in second if gene not in shared]
