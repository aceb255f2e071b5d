"""Sets of genes, and the packaged Gene Ontology."""

import gzip
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy import sparse

from pysepsis.genes.symbols import approved_symbol, symbol_key

type Pairs = Iterable[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class GeneSets:
    """Named sets of genes, and for an ontology the graph of their parents.

    `names` is indexed by term. `members` is terms × `genes`, and `parents` is terms × terms.
    """

    source: str
    names: pd.Series
    genes: pd.Index
    members: sparse.csr_array
    parents: sparse.csr_array

    @classmethod
    def of(cls, source: str, names: dict[str, str], members: Pairs, parents: Pairs = ()) -> GeneSets:
        """From (term, gene) and (term, parent) pairs. Links to terms without a name are left out."""
        terms = pd.Index(list(names), name="term")
        listed, linked = (
            pd.DataFrame(list(pairs), columns=["term", "other"]) for pairs in (members, parents)
        )
        codes, spellings = pd.factorize(listed["other"])
        gene_codes, genes = pd.factorize(pd.Index(map(_identity, spellings.tolist())))
        return cls(
            source,
            pd.Series(list(names.values()), terms, name="name"),
            genes,
            _links(terms.get_indexer(listed["term"]), gene_codes[codes], (len(terms), len(genes))),
            _links(terms.get_indexer(linked["term"]), terms.get_indexer(linked["other"]), (len(terms),) * 2),
        )

    @cached_property
    def propagated(self) -> GeneSets:
        """The same terms, each with the genes of its descendants as well."""
        members = self.members
        while (wider := members + self.parents.T @ members).nnz > members.nnz:
            members = wider.tocsr()
        return replace(self, members=members)

    def incidence(self, genes: Sequence[str]) -> sparse.csr_array:
        """Terms × these genes, under any of their names: true where the gene is in the set."""
        known = self.genes.get_indexer([_identity(gene) for gene in genes])
        return self.members @ _links(known, np.arange(len(genes)), (len(self.genes), len(genes)))


@cache
def gene_ontology(branch: str = "BP") -> GeneSets:
    """The direct human annotations of one branch: "BP", "MF" or "CC"."""
    text = gzip.decompress(files("pysepsis.data").joinpath("go.tsv.gz").read_bytes()).decode()
    credit, _, *lines = text.splitlines()
    rows = [cells for line in lines if (cells := line.split("\t"))[1] == branch]
    return GeneSets.of(
        credit.removeprefix("# ").partition(" (")[0],
        {term: name for term, _, name, _, _ in rows},
        ((term, gene) for term, *_, genes in rows if genes for gene in genes.split("|")),
        ((term, parent) for term, *_, parents, _ in rows for parent in parents.split("|")),
    )


@lru_cache(2**17)
def _identity(gene: str) -> str:
    return symbol_key(approved_symbol(gene))


def _links(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> sparse.csr_array:
    known = (rows >= 0) & (columns >= 0)
    return sparse.csr_array((np.ones(known.sum(), bool), (rows[known], columns[known])), shape=shape)
