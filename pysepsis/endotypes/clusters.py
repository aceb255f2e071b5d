"""From the pooled patients to their clusters, and the evidence for them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.endotypes.communal import choose, core_clusters, sweep
from pysepsis.endotypes.components import leading_components
from pysepsis.endotypes.consensus import ALGORITHMS
from pysepsis.endotypes.evidence import GAP_ALPHA, gap_tests, joined, weigh
from pysepsis.endotypes.pooling import Pool
from pysepsis.endotypes.resampling import Resampling
from pysepsis.endotypes.result import UNCLUSTERED, EndotypeDiscovery
from pysepsis.errors import listing
from pysepsis.result import Run

# K clusters span K − 1 components; the tests look at this many at least.
_COMPONENTS = 10
_GENES_SHOWN = 500


def find_clusters(pool: Pool, ranking: pd.DataFrame, held: Sequence[Cohort], run: Run) -> EndotypeDiscovery:
    """A result that lacks only the follow-up. The settings are those of the `run`."""
    settings, seed = run.settings, run.seed or 0
    ks, counts = list(range(2, settings["max_k"] + 1)), settings["gene_counts"]
    cohort = pd.Categorical.from_codes(pool.cohort, list(pool.samples))
    ids = [(name, sample) for name, own in pool.samples.items() for sample in own]
    values, index = pool.columns(ranking.index[: counts[-1]]), pd.Index(map(": ".join, ids), name="sample")
    optimality, found = sweep(
        values, index, counts, settings["measures"], Resampling(ks, settings["resamples"], seed)
    )
    k, count = choose(optimality, settings["k"], settings["n_genes"])
    components = leading_components(values[:, :count], max(_COMPONENTS, ks[-1])).scores
    labels, whole = _named(core_clusters(found[count], k))
    evidence = weigh(components, whole, cohort, ks, settings["simulations"], seed)
    if evidence.verdict == "endotypes" and not settings["k"]:
        labels, whole = _named(core_clusters(found[count], k, joined(evidence.gaps, k)))
        evidence = replace(evidence, gaps=gap_tests(components, whole))
    names, shown = tuple(whole.categories), ranking.index[: min(count, _GENES_SHOWN)]
    overview = leading_components(pool.values, 2)
    samples = pd.DataFrame(ids, columns=["cohort", "sample"]).join(labels)
    result = EndotypeDiscovery(
        k=len(names) if settings["k"] or evidence.verdict in ("endotypes", "continuum") else 1,
        map_k=k,
        clusters=names,
        genes=tuple(ranking.index[:count]),
        cohorts=_cohort_table(pool, held, pd.Categorical(labels["cluster"], [*names, UNCLUSTERED])),
        samples=samples.assign(pc1=overview.scores[:, 0], pc2=overview.scores[:, 1]),
        ranking=ranking,
        optimality=optimality,
        evidence=evidence,
        consensus=found[count],
        _expression=pd.DataFrame(pool.columns(shown), columns=shown),
        _explained=tuple(overview.explained.tolist()),
        run=run,
    )
    return replace(result, notes=_notes(result))


def _named(core: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.Categorical]:
    """The labels as E1, E2 and so on, and the first algorithm's, which leave nobody out."""
    assert core is not None, "the map offers only clusterings that have a core"
    names = [f"E{number}" for number in range(1, core["cluster"].max() + 1)]
    labels = pd.DataFrame(np.array([UNCLUSTERED, *names])[core], columns=core.columns)
    return labels, pd.Categorical(labels.iloc[:, 0], names)


def _cohort_table(pool: Pool, held: Sequence[Cohort], clusters: pd.Categorical) -> pd.DataFrame:
    rows = [(name, "discovery", len(own)) for name, own in pool.samples.items()]
    rows += [(one.name, "validation", len(one)) for one in held]
    counts = pd.crosstab(pool.cohort, clusters, dropna=False).to_numpy()
    table = pd.DataFrame(rows, columns=["cohort", "role", "patients"])
    return table.join(pd.DataFrame(counts, columns=clusters.categories, dtype="Int64")).set_index("cohort")


def _notes(result: EndotypeDiscovery) -> tuple[str, ...]:
    notes, gaps, k, settings = [], result.evidence.gaps, result.map_k, result.run.settings
    if result.verdict == "cohorts":
        notes.append(
            "Either the cohorts hold different kinds of patient, or the correction left them apart. Cluster "
            'what varies within them with `correction="center"`, or leave out the cohort that stands alone.'
        )
    if result.k == 1:
        notes.append(f"No classifier was built. To follow up these clusters all the same, give `k={k}`.")
    elif result.k < k:
        notes.append(
            f"The optimality map chose K = {k}, but some of those clusters were slices of one group, with no "
            f"dip between them, and were joined. To keep them apart, give `k={k}`."
        )
    if result.verdict == "endotypes" and len(near := gaps[gaps["p_value"] > GAP_ALPHA]):
        pairs = listing(near["first"] + " and " + near["second"])
        notes.append(f"No gap was shown between {pairs}, so patients may shade from one into the other.")
    if result.k > 2 and result.k == settings["max_k"] and not settings["k"]:
        notes.append(f"The chosen K is the largest that was tried. Try a `max_k` above {k}.")
    for name in (name for algorithm, name in ALGORITHMS.items() if algorithm not in result.samples):
        notes.append(
            f"{name} would have left a cluster with under three patients, so it had no say in the core."
        )
    return (*notes, *(note for one in result.consensus.values() for note in one.notes))
