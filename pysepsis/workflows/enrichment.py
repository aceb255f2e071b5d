"""What a list of genes has in common: over-represented GO terms or pathways."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, check_range, listing
from pysepsis.genes.list_enrichment import enrich_lists
from pysepsis.genes.symbols import match_genes
from pysepsis.io.cohorts import CohortLike, as_cohort
from pysepsis.io.gene_columns import known_share
from pysepsis.io.gene_lists import clean_genes, read_gene_lists
from pysepsis.io.gene_sets import load_gene_sets
from pysepsis.io.tables import PathLike, as_table
from pysepsis.result import Result, Run
from pysepsis.workflows.reading import read_cohort

type GeneLists = Sequence[str] | Mapping[str, Sequence[str]] | pd.DataFrame | PathLike
# Fewer measured genes than this are a panel, chosen for what they do, and no neutral background.
_PANEL = 1000
_NEARLY_ALL = 0.9


@dataclass(frozen=True, kw_only=True, eq=False)
class Enrichment(Result):
    """`terms` has a row for each list and tested term, by increasing p-value; `lists` a row for each list.

    `repeats` names the better term, if there is one, that mostly the same genes make significant.
    """

    report: ClassVar[str] = "enrichment.report"
    terms: pd.DataFrame
    lists: pd.DataFrame
    source: str
    background: int
    fdr: float

    @property
    def significant(self) -> pd.DataFrame:
        return self.terms[self.terms["fdr"] <= self.fdr].reset_index(drop=True)

    @property
    def finding(self) -> str:
        found, level = self.significant, f"at a false discovery rate of {self.fdr * 100:g}%"
        if found.empty:
            return f"No term of {self.source} is over-represented {level}."
        leading = found.drop_duplicates("list")
        named = len(self.lists) > 1
        best = [f"{row['name']} in {row['list']}" if named else row["name"] for _, row in leading.iterrows()]
        count = "One term is" if (terms := found["term"].nunique()) == 1 else f"{terms:,} terms are"
        return f"{count} over-represented {level}, led by {'; '.join(best[:4])}."

    @property
    def table(self) -> pd.DataFrame:
        """The significant terms, or if there are none the ten nearest."""
        found = self.significant
        shown = found if len(found) else self.terms.nsmallest(10, "p_value").reset_index(drop=True)
        return shown[["list", "term", "name", "size", "hits", "fold", "p_value", "fdr"]]


def enrich_genes(
    genes: GeneLists,
    measured: CohortLike | Sequence[str],
    *,
    gene_sets: PathLike | None = None,
    ontology: PathLike | None = None,
    branch: str = "BP",
    fdr: float = 0.05,
    min_size: int = 10,
    max_size: int = 500,
    allow_missing: bool = False,
) -> Enrichment:
    """Find the GO terms or pathways that a list of genes holds more of than chance would give.

    Each term gets a one-sided hypergeometric test against the measured genes, not the genome: blood
    expresses immune genes, so any list from blood looks immune beside the genome.

    Parameters
    ----------
    genes
        Gene symbols; several lists of them by name; or a file or table with a column of symbols and, for
        several lists, a column `list`.
    measured
        The genes that could have entered the list: the cohort that it came from, or their symbols, or a
        file of them.
    gene_sets
        A GMT file, such as Reactome's, or a GAF. By default, the packaged Gene Ontology.
    ontology
        The OBO file that goes with a GAF.
    branch
        Of the Gene Ontology: "BP" (biological process), "MF" (molecular function) or "CC" (cellular
        component). A gene counts for its terms and for all their ancestors.
    fdr
        The false discovery rate, by Benjamini and Hochberg within each list, at which a term is reported.
    min_size
        Terms with fewer measured genes are not tested.
    max_size
        Terms with more measured genes are not tested.
    allow_missing
        Leave out listed genes that are not among the measured ones.

    Returns
    -------
    Enrichment
        `significant` has the terms that pass, `terms` every test, and `lists` each list's gene counts.
    """
    check_range("fdr", fdr, 0, 1)
    check_range("min_size", min_size, 1)
    check_range("max_size", max_size, min_size)
    given, background = as_lists(genes), as_background(measured)
    sets = load_gene_sets(gene_sets, ontology, branch)
    found = match_genes(dict.fromkeys(gene for members in given.values() for gene in members), background)
    missing = list(dict.fromkeys(g for members in given.values() for g in members if g not in found))
    if missing and not (allow_missing and found):
        remedy = "Leave them out with `allow_missing`" if found else "Name both by symbol"
        raise InputError(f"Listed genes are not among the `measured` ones: {listing(missing)}. {remedy}.")
    lists = {name: [found[gene] for gene in members if gene in found] for name, members in given.items()}
    if (longest := max(map(len, lists.values()))) > _NEARLY_ALL * len(background):
        raise InputError(
            f"A list has {longest:,} of the {len(background):,} `measured` genes, so few are left to "
            "compare it with. List the selected genes only, and give all that were tested as `measured`."
        )
    terms, counts = enrich_lists(lists, background, sets, fdr=fdr, min_size=min_size, max_size=max_size)
    if terms.empty:
        raise InputError(
            f"No set of {sets.source} has {min_size} to {max_size} of the {len(background):,} measured "
            "genes. Give all the `measured` genes, or change `min_size` and `max_size`."
        )
    notes = [f"Left out as not measured: {listing(missing)}."] if missing else []
    if len(background) < _PANEL:
        notes.append(f"Only {len(background):,} genes were measured, so the test has little power.")
    listed = pd.DataFrame([(name, gene) for name, members in given.items() for gene in members])
    return Enrichment(
        terms=terms,
        lists=counts,
        source=sets.source,
        background=len(background),
        fdr=fdr,
        notes=tuple(notes),
        run=Run.of(
            {"genes": listed, "measured": pd.DataFrame(background)},
            branch=branch if gene_sets is None or ontology else None,
            min_size=min_size,
            max_size=max_size,
            allow_missing=allow_missing,
        ),
    )


def as_lists(genes: GeneLists) -> dict[str, list[str]]:
    if isinstance(genes, pd.DataFrame | str | os.PathLike):
        lists = read_gene_lists(genes)
    else:
        named = genes if isinstance(genes, Mapping) else {"genes": genes}
        lists = {
            str(name): clean_genes([members] if isinstance(members, str) else list(members), "The list")
            for name, members in named.items()
        }
    if not any(lists.values()):
        raise InputError("`genes` is empty. Give at least one gene.")
    return lists


def as_background(measured: CohortLike | Sequence[str]) -> list[str]:
    if isinstance(measured, str | os.PathLike) and not Path(measured).is_file():
        measured = read_cohort(measured)
    if isinstance(measured, Cohort):
        return measured.genes.tolist()
    if not isinstance(measured, pd.DataFrame | str | os.PathLike):
        return clean_genes(list(measured), "`measured`")
    table = as_table(measured)
    if table.shape[1] > 1 and known_share(table.columns) > 0.5:
        return as_cohort(table).genes.tolist()
    return list(dict.fromkeys(gene for genes in read_gene_lists(table).values() for gene in genes))
