"""Whether the endotypes have the same biology in each cohort: their centroids, and their enriched terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pysepsis.endotypes.effects import cluster_effects
from pysepsis.errors import InputError
from pysepsis.genes.enrichment import hypergeometric_tails
from pysepsis.genes.list_enrichment import enrich_lists
from pysepsis.genes.ontology import GeneSets
from pysepsis.parallel import map_tasks
from pysepsis.stats.centring import centre
from pysepsis.stats.validation import permutation_p_value

POOLED = "Pooled discovery"
_DRAWS = 1000
_FEWEST = 3
# The paper's levels: a term is found at the first, and recurs at the second.
_FOUND, _RECURS = 0.01, 0.05


@dataclass(frozen=True, eq=False)
class Group:
    """One cohort's log2 values of the pool's genes, NaN where unmeasured, and endotypes, −1 for none."""

    name: str
    role: str
    values: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True, eq=False)
class Replication:
    """`centroids` correlates each endotype in each cohort with the same in the other discovery cohorts, on
    the clustering genes that the classifier does not use. Its `p_value` is against shuffled labels;
    `random_genes` is the mean correlation on as many genes drawn at random, and `random_p_value` the share
    that do as well. `correlations` has every centroid against every other.

    `markers` gives each clustering gene to the endotype that it marks best, and `terms` has the enrichment of
    those lists. `recurrence` is the share of an endotype's terms that come up again in a cohort, beside the
    share that a list of as many clustering genes would give `by_chance`.
    """

    centroids: pd.DataFrame
    correlations: pd.DataFrame
    markers: pd.DataFrame
    terms: pd.DataFrame
    recurrence: pd.DataFrame
    source: str
    notes: tuple[str, ...] = ()


def replicate(
    groups: Sequence[Group],
    genes: pd.Index,
    chosen: Sequence[str],
    classifier: Sequence[str],
    names: Sequence[str],
    sets: GeneSets,
    seed: int,
) -> Replication:
    """`genes` name the columns of each group; the clustering used the `chosen`."""
    columns, free = genes.get_indexer(chosen), ~genes.isin(classifier)
    centroids, correlations = _centroids(groups, columns[free[columns]], np.flatnonzero(free), names, seed)
    discovery = [group for group in groups if group.role == "discovery"]
    pooled = np.vstack([group.values[:, columns] for group in discovery])
    owner, effect = _marked(pooled, np.concatenate([group.labels for group in discovery]), len(names))
    markers = pd.DataFrame({"endotype": np.array([*names, None])[owner], "effect": effect}, genes[columns])
    lists = {name: markers.index[owner == c].tolist() for c, name in enumerate(names)}
    try:
        terms, _ = enrich_lists(lists, genes.tolist(), sets)
    except InputError as error:
        empty = pd.DataFrame()
        return Replication(
            centroids, correlations, markers, empty, empty, sets.source, (f"No enrichment. {error}",)
        )
    others = groups if len(discovery) > 1 else [group for group in groups if group.role != "discovery"]
    recurrence = _recurrence(others, genes, columns, names, sets, terms[terms["p_value"] < _FOUND])
    return Replication(centroids, correlations, markers, terms, recurrence, sets.source)


def _marked(values: np.ndarray, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's endotype of largest absolute effect against the rest, or −1; and that effect."""
    known = np.flatnonzero(labels >= 0)
    effects = cluster_effects(values, known, labels[known], k)
    # Of two endotypes each is the other's rest, so a gene goes to the one in which it is higher.
    owner = (effects if k == 2 else np.abs(effects)).argmax(axis=0)
    effect = effects[owner, np.arange(len(owner))]
    return np.where(effect != 0, owner, -1), effect


def _centroids(
    groups: Sequence[Group], columns: np.ndarray, free: np.ndarray, names: Sequence[str], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes are standardised within each cohort, or all centroids would agree on which are abundant."""

    def members(group: Group) -> np.ndarray:
        return (group.labels == np.arange(len(names))[:, None]).astype(float)

    sums = [members(group) @ centre(group.values, standardize=True) for group in groups]
    pooled = np.sum(
        [own for own, group in zip(sums, groups, strict=True) if group.role == "discovery"], axis=0
    )

    def compare(i: int) -> list[tuple]:
        group, rng, rows = groups[i], np.random.default_rng([seed, i]), []
        measured = ~np.isnan(group.values).any(axis=0)
        used, others = columns[measured[columns]], pooled - sums[i] * (group.role == "discovery")
        if len(used) < _FEWEST:
            return []
        standard, drawable = centre(group.values[:, used], standardize=True), free[measured[free]]
        random = np.array([rng.choice(drawable, len(used), replace=False) for _ in range(_DRAWS)])
        for c, inside in enumerate(members(group)):
            if not _FEWEST <= inside.sum() <= len(inside) - _FEWEST or np.ptp(others[c, used]) < 1e-9:
                continue
            observed = float(_correlation(sums[i][c, used], others[c, used]))
            shuffled = _correlation(
                rng.permuted(np.tile(inside, (_DRAWS, 1)), axis=1) @ standard, others[c, used]
            )
            drawn = _correlation(sums[i][c, random], others[c, random])
            tests = (
                permutation_p_value(observed, shuffled),
                drawn.mean(),
                permutation_p_value(observed, drawn),
            )
            rows.append((group.name, group.role, names[c], int(inside.sum()), len(used), observed, *tests))
        return rows

    rows = [row for part in map_tasks(compare, range(len(groups)), label="Comparing cohorts") for row in part]
    header = [
        "cohort",
        "role",
        "endotype",
        "patients",
        "genes",
        "correlation",
        "p_value",
        "random_genes",
        "random_p_value",
    ]
    table, profiles = pd.DataFrame(rows, columns=header), {}
    for c, name in enumerate(names):
        profiles[f"{name}: {POOLED}"] = pooled[c, columns]
        compared = set(table["cohort"][table["endotype"] == name])
        for group, own in zip(groups, sums, strict=True):
            if group.name in compared:
                profiles[f"{name}: {group.name}"] = own[c, columns] + 0 * group.values[:, columns].sum(axis=0)
    return table, pd.DataFrame(profiles).corr().rename_axis("centroid")


def _correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's, along the last axis."""
    first, second = (side - side.mean(axis=-1, keepdims=True) for side in (first, second))
    return np.vecdot(first, second) / np.sqrt(np.vecdot(first, first) * np.vecdot(second, second)).clip(
        1e-300
    )


def _recurrence(
    groups: Sequence[Group],
    genes: pd.Index,
    columns: np.ndarray,
    names: Sequence[str],
    sets: GeneSets,
    found: pd.DataFrame,
) -> pd.DataFrame:
    incidence = sets.propagated.incidence(genes.tolist())
    annotated = incidence.sum(axis=0) > 0
    members = incidence[sets.names.index.get_indexer(found["term"])].astype(int)
    rows = []
    for group in groups:
        universe = annotated & ~np.isnan(group.values).any(axis=0)
        used = columns[universe[columns]]
        owner, _ = _marked(group.values[:, used], group.labels, len(names))
        for c, name in enumerate(names):
            terms, listed = members[np.flatnonzero(found["list"] == name)], owner == c
            if not terms.shape[0] or not listed.any():
                continue
            among, sizes = terms[:, used], terms @ universe
            needed = (hypergeometric_tails(universe.sum(), sizes, listed.sum(), sizes.max()) >= _RECURS).sum(
                axis=1
            )
            recurs = among @ listed >= needed
            chance = hypergeometric_tails(len(used), among.sum(axis=1), listed.sum(), sizes.max())[
                range(len(sizes)), needed
            ]
            rows.append((group.name, group.role, name, len(recurs), recurs.mean(), chance.mean()))
    return pd.DataFrame(rows, columns=["cohort", "role", "endotype", "terms", "recurring", "by_chance"])
