"""Panels against the original, in each cohort and pooled, and the choice of one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, check_choice, check_range
from pysepsis.panels.comparators import TopPairs
from pysepsis.panels.procedures import is_whole
from pysepsis.panels.samples import Samples
from pysepsis.parallel import map_tasks
from pysepsis.signatures.signature import Signature
from pysepsis.stats.multiplicity import holm
from pysepsis.stats.roc.options import check_share

ORIGINAL = "original"
# The one-sided test that matches a 95% interval.
ALPHA = 0.025
_BLOCK = 200
_DIFFERENCE = {"ci_low": "difference_low", "ci_high": "difference_high"}


class Scorer:
    """Scores panels on these samples. A cohort that lacks a gene gives NaN, unless the gene is `optional`."""

    def __init__(self, samples: Samples, genes: Sequence[str], optional: Collection[str]) -> None:
        self.samples, self.optional = samples, set(optional)
        self.log2 = dict(zip(genes, samples.usable(genes, False), strict=True))
        self.absent = [
            {gene for gene in genes if np.isnan(self.log2[gene][rows[0]])} for rows in samples.rows
        ]

    def __call__(self, panel: Signature | TopPairs) -> np.ndarray:
        score = panel.evaluate(self.log2)
        for rows, absent in zip(self.samples.rows, self.absent, strict=True):
            if (missing := absent.intersection(panel.genes)) and missing <= self.optional:
                score[rows] = self.without(panel, missing, rows)
        return score

    def lacking(self, genes: Sequence[str]) -> dict[str, list[str]]:
        """By cohort, those of the genes that it lacks, if any."""
        each = zip(self.samples.names, self.absent, strict=True)
        return {name: sorted(missing) for name, absent in each if (missing := absent.intersection(genes))}

    def without(
        self, panel: Signature | TopPairs, genes: Collection[str], rows: Any = slice(None)
    ) -> np.ndarray:
        """The score of what is left of a panel; NaN if too little is."""
        log2 = {gene: self.log2[gene][rows] for gene in panel.genes}
        kept = [gene for gene in panel.genes if gene not in genes]
        if is_whole(panel, kept) if isinstance(panel, Signature) else panel.without(genes).pairs:
            return panel.without(genes).evaluate(log2)
        return np.full(len(log2[panel.genes[0]]), np.nan)


@dataclass(frozen=True, eq=False)
class Assessment:
    """`pooled` is by panel, and `by_cohort` has a row for each panel in each cohort that can score it."""

    pooled: pd.DataFrame
    by_cohort: pd.DataFrame

    def __add__(self, other: Assessment) -> Assessment:
        by_cohort = pd.concat([self.by_cohort, other.by_cohort[other.by_cohort["panel"] != ORIGINAL]])
        return Assessment(pd.concat([self.pooled, other.pooled.drop(ORIGINAL)]), by_cohort)


def assess(
    samples: Samples,
    score: Callable[[Any], np.ndarray],
    panels: Mapping[str, Any],
    margin: float,
    derived: Sequence[str] = (),
    lacking: Collection[str] = (),
) -> Assessment:
    """Each of the panels against the one called `ORIGINAL`.

    The cohorts `derived` are not pooled. Nor is one `lacking` some of the original's genes, for a panel
    that differs in those alone: its perfect agreement there is no evidence.
    """
    names, original = [name for name in panels if name != ORIGINAL], score(panels[ORIGINAL])
    partial = [
        (name, rows) for name, rows in zip(samples.names, samples.rows, strict=True) if name in lacking
    ]

    def unpooled(name: str, own: np.ndarray) -> list[str]:
        changed = bool(partial) and set(panels[name].genes) != set(panels[ORIGINAL].genes)
        return list(
            {*derived, *(cohort for cohort, rows in partial if changed and (own == original)[rows].all())}
        )

    def block(start: int) -> Assessment:
        scores = {name: score(panels[name]) for name in names[start : start + _BLOCK]}
        scores = {ORIGINAL: original} | {name: own for name, own in scores.items() if not np.isnan(own).all()}
        left_out = {name: unpooled(name, own) for name, own in scores.items()}
        found = samples.compare(scores, reference=ORIGINAL, margin=margin, derived_on=left_out)
        tests = ["difference", "difference_low", "difference_high", "p_value", "p_non_inferior"]
        pairs, own_pairs = (
            table.rename(columns={"first": "score"} | _DIFFERENCE).reindex(columns=[*keys, *tests])
            for table, keys in ((found.pairs, ["score"]), (found.cohort_pairs, ["cohort", "score"]))
        )
        areas = ["auc", "ci_low", "ci_high"]
        by_cohort = found.cohort_aucs[["cohort", "score", *areas]]
        by_cohort = by_cohort.join(own_pairs.set_index(["cohort", "score"])[tests[:-1]], ["cohort", "score"])
        pooled = found.aucs[areas].join(pairs.set_index("score"))
        pooled.loc[[len(left_out[name]) == len(samples.cohorts) for name in pooled.index]] = np.nan
        return Assessment(pooled, by_cohort.rename(columns={"score": "panel"}))

    first, *rest = map_tasks(block, range(0, max(len(names), 1), _BLOCK), label="Comparing panels")
    return sum(rest, first)


@dataclass(frozen=True)
class Selection:
    """How panels are selected and one is locked. See `substitute_genes`."""

    margin: float
    rule: str
    max_genes: int | None

    def __post_init__(self) -> None:
        check_share("margin", self.margin)
        check_choice("rule", self.rule, ("both", "paper", "non_inferior"))
        check_range("max_genes", 1 if self.max_genes is None else self.max_genes, 1)

    def verdicts(self, discovery: Assessment) -> pd.DataFrame:
        """By panel: whether it meets the paper's rule, is non-inferior, and so is selected."""
        by_cohort = discovery.by_cohort
        floor = by_cohort[by_cohort["panel"] == ORIGINAL].set_index("cohort")["ci_low"].fillna(0)
        above = (
            (by_cohort["auc"] > by_cohort["cohort"].map(floor)).groupby(by_cohort["panel"].to_numpy()).sum()
        )
        paper, tested = (
            above.reindex(discovery.pooled.index) == len(floor),
            discovery.pooled["p_non_inferior"] < ALPHA,
        )
        selected = {"both": paper & tested, "paper": paper, "non_inferior": tested}[self.rule]
        return pd.DataFrame({"paper_rule": paper, "non_inferior": tested, "selected": selected}).drop(
            ORIGINAL
        )

    def lock(self, table: pd.DataFrame) -> str:
        """The panel whose difference has the highest lower limit, among the selected ones if there are any.

        The smallest that passes would spend the whole margin, on top of the optimism of being chosen.
        """
        eligible = table[table["eligible"] & (table["n_genes"] <= (self.max_genes or np.inf))]
        if eligible.empty:
            raise InputError(
                "No other panel is small enough and can be scored in every cohort. Widen the `pool` or the "
                "`procedures`, or raise `max_genes`."
            )
        smaller = eligible["n_genes"] < table.at[ORIGINAL, "n_genes"]
        wanted = eligible["selected"] & smaller & (eligible["procedure"] != "replace")
        keys = ["wanted", "selected", "difference_low", "difference"]
        return eligible.assign(wanted=wanted).sort_values(keys, ascending=False, kind="stable").index[0]


def discovery_table(described: pd.DataFrame, discovery: Assessment, selection: Selection) -> pd.DataFrame:
    """The panels with their pooled results in discovery, and which of them is `locked`."""
    verdicts = selection.verdicts(discovery).reindex(described.index, fill_value=False)
    table = described.join(discovery.pooled).join(verdicts)
    return table.assign(locked=table.index == selection.lock(table))


def with_validation(
    table: pd.DataFrame, discovery: Assessment, validation: Assessment | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The panels' table with their validation, and the table by cohort.

    Only the locked panel was named in advance, so there every other p-value is adjusted by Holm's method.
    """
    locked = table["locked"].idxmax()

    def adjusted(p_values: pd.Series, is_exempt: Any) -> pd.Series:
        return p_values.where(is_exempt, holm(p_values.mask(is_exempt)))

    parts = [discovery.by_cohort.assign(split="discovery")]
    if validation is not None:
        pooled = validation.pooled.copy()
        pooled["p_adjusted"] = adjusted(pooled["p_value"], pooled.index == locked)
        pooled["non_inferior"] = adjusted(pooled["p_non_inferior"], pooled.index == locked) < ALPHA
        table = table.join(pooled.reindex(table.index).add_prefix("validation_"))
        table["validation_non_inferior"] = table["validation_non_inferior"].eq(True)
        parts.append(validation.by_cohort.assign(split="validation"))
    by_cohort = pd.concat(parts, ignore_index=True)
    exempt = (by_cohort["panel"] == locked) & (by_cohort["split"] == "validation")
    by_cohort["p_adjusted"] = by_cohort.groupby("cohort")["p_value"].transform(
        lambda p: adjusted(p, exempt[p.index])
    )
    first = ["panel", "split", "cohort"]
    return table, by_cohort[first + by_cohort.columns.drop(first).tolist()]


def describe(
    original: Sequence[str], panels: Mapping[str, Sequence[str]], lockable: Collection[str]
) -> pd.DataFrame:
    """By panel, named PROCEDURE_NUMBER: its genes, how they differ, and whether all are `lockable`."""
    lockable = set(lockable)
    rows = [
        (
            name.rstrip("0123456789").removesuffix("_"),
            len(genes),
            " ".join(genes),
            " ".join(gene for gene in original if gene not in genes),
            " ".join(gene for gene in genes if gene not in original),
            name != ORIGINAL and lockable.issuperset(genes),
        )
        for name, genes in panels.items()
    ]
    columns = ["procedure", "n_genes", "genes", "removed", "added", "eligible"]
    return pd.DataFrame(rows, pd.Index(list(panels), name="panel"), columns)
