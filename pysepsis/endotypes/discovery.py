"""Endotypes across cohorts, as Sweeney et al. (2018) found them, with a test of whether there are any."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pysepsis.endotypes.clinical import Columns, pooled_sheet
from pysepsis.endotypes.clusters import find_clusters
from pysepsis.endotypes.communal import GENE_COUNTS, SMALLEST_CLUSTER
from pysepsis.endotypes.consensus import ALGORITHMS
from pysepsis.endotypes.follow_up import follow_up
from pysepsis.endotypes.patients import Roles
from pysepsis.endotypes.pooling import divide, first_samples, pool_patients, rank_genes
from pysepsis.endotypes.resampling import MOST_CLUSTERS, MOST_RESAMPLES, Resampling
from pysepsis.endotypes.result import EndotypeDiscovery
from pysepsis.endotypes.validity import DIRECTIONS, USUAL_MEASURES
from pysepsis.errors import InputError, check_choice, check_range
from pysepsis.io.cohorts import CohortsLike, as_cohorts
from pysepsis.io.gene_sets import load_gene_sets
from pysepsis.io.tables import PathLike
from pysepsis.outcome import Levels, as_levels
from pysepsis.parallel import workers
from pysepsis.result import Run

FEWEST_TO_CLUSTER = 20


def discover_endotypes(
    cohorts: CohortsLike,
    control: Levels | None = None,
    *,
    case: Levels | None = None,
    outcome: str = "group",
    validation: CohortsLike | None = None,
    correction: str = "coconut",
    patient: str | None = None,
    k: int | None = None,
    n_genes: int | None = None,
    max_k: int = 8,
    gene_counts: Sequence[int] | None = None,
    measures: Sequence[str] | None = None,
    keep_sex_genes: bool = False,
    resamples: int = 500,
    simulations: int = 499,
    max_genes: int = 15,
    clinical: Sequence[str] | None = None,
    covariates: Sequence[str] | None = None,
    labellings: Sequence[str] = (),
    gene_sets: PathLike | None = None,
    ontology: PathLike | None = None,
    branch: str = "BP",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> EndotypeDiscovery:
    """Find endotypes across cohorts, test whether they are real, and build and validate a classifier of them.

    Cohorts with controls are pooled by COCONUT and their patients clustered by consensus k-means and PAM, on
    nested sets of the most variable genes. COMMUNAL's optimality map chooses K. The answer may be that there
    are no endotypes. Cohorts without controls validate the classifier.

    Parameters
    ----------
    cohorts
        One cohort or several, on any scales.
    control
        The level or levels of the controls. By default, levels such as "healthy" and "control".
    case
        The level or levels of the patients. By default, every sample that is not a control.
    outcome
        The column of those levels. A cohort without it is all patients.
    validation
        Further cohorts to keep out of discovery, whether or not they have controls.
    correction
        "coconut"; "center", which needs no controls and removes each cohort's mean, real differences in
        case mix included; or "none", for cohorts that already share a scale.
    patient
        The column of patient ids, if it has no usual name. Each patient's first sample is used, and
        one who is in discovery is left out of validation.
    k
        Fix the number of clusters. They are then followed up whatever the evidence for them.
    n_genes
        Fix the number of genes that are clustered.
    max_k
        The map runs from 2 to this many clusters.
    gene_counts
        The sizes of the nested gene sets. By default, eleven from 100 to 5,000.
    measures
        The validity measures that the map averages. By default, COMMUNAL's eight: silhouette, dunn,
        pearson_gamma, g2, separation_index, connectivity, within_between and g3.
    keep_sex_genes
        Let XIST and the Y genes take part. They vary so much that they can divide the patients by sex.
    resamples
        Resamples in each consensus clustering.
    simulations
        Draws from the null of no clusters.
    max_genes
        The most genes in each endotype's score.
    clinical
        The sample columns to tabulate by endotype. By default, all.
    covariates
        The columns to regress each endotype on. By default, those named age, shock and severity.
    labellings
        Columns that hold other labellings of the patients, to measure agreement with.
    gene_sets
        A GMT or GAF file for the enrichment. By default, the packaged Gene Ontology.
    ontology
        The OBO file that goes with a GAF.
    branch
        Of the Gene Ontology: "BP", "MF" or "CC".
    seed
        The same seed gives the same numbers.
    jobs
        Threads to use; by default, every core.
    scheduler
        The address of a Dask scheduler to send the work to.

    Returns
    -------
    EndotypeDiscovery
        `verdict`, `k`, `samples` with their clusters, `optimality` and `evidence`; and, if there are
        endotypes, `model`, `accuracy`, `validation`, `replication` and `clinical`.

    References
    ----------
    Sweeney et al., Critical Care Medicine, 2018.
    """
    measures = USUAL_MEASURES if measures is None else tuple(dict.fromkeys(np.atleast_1d(measures).tolist()))
    counts = GENE_COUNTS if gene_counts is None else tuple(np.atleast_1d(gene_counts).tolist())
    _check_settings(k, max_k, n_genes, counts, measures, simulations, max_genes)
    given, roles = as_cohorts(cohorts), Roles(case, control, outcome)
    everything = as_cohorts([*given, *([] if validation is None else as_cohorts(validation))])
    roles.check(everything)
    discovery, without_controls = divide(everything[: len(given)], roles, correction)
    others = without_controls + everything[len(given) :]
    firsts, left_out = first_samples(discovery + others, roles, patient)
    kept = firsts[: len(discovery)]
    held = [one.subset(rows) for one, rows in zip(others, firsts[len(discovery) :], strict=True)]
    size = int(sum(map(np.sum, kept)))
    ks = _range_of_k(size, k, max_k)
    Resampling(ks, resamples, seed).check(size, len(ALGORITHMS) * len({*counts, n_genes} - {None}))
    columns, sets = Columns(clinical, covariates, labellings), load_gene_sets(gene_sets, ontology, branch)
    columns.check(pooled_sheet(everything))
    with workers(jobs, scheduler):
        pool = pool_patients(discovery, kept, roles, correction)
        ranking = rank_genes(pool, keep_sex_genes)
        check_range("n_genes", n_genes or 2, 2, len(ranking))
        counts = tuple(sorted({min(count, len(ranking)) for count in (*counts, n_genes) if count}))
        run = Run.of(
            everything,
            seed=seed,
            k=k,
            n_genes=n_genes,
            max_k=ks[-1],
            gene_counts=counts,
            measures=measures,
            resamples=resamples,
            simulations=simulations,
            max_genes=max_genes,
            branch=branch,
            case=as_levels(case),
            control=as_levels(control),
            outcome=outcome,
            patient=patient,
            correction=correction if len(discovery) > 1 else "none",
            keep_sex_genes=keep_sex_genes,
        )
        result = find_clusters(pool, ranking, held, run)
        result = replace(result, notes=(*result.notes, *roles.notes(everything), *left_out, *pool.notes))
        if result.k == 1:
            return result
        patients = [one.subset(rows) for one, rows in zip(discovery, kept, strict=True)]
        return follow_up(result, pool, patients, held, columns, sets)


def _check_settings(
    k: int | None,
    max_k: int,
    n_genes: int | None,
    counts: Sequence[int],
    measures: Sequence[str],
    simulations: int,
    max_genes: int,
) -> None:
    check_range("k", 2 if k is None else k, 2, MOST_CLUSTERS)
    check_range("max_k", max_k, 2, MOST_CLUSTERS)
    check_range("n_genes", 2 if n_genes is None else n_genes, 2)
    check_range("gene_counts", min(counts, default=0), 2)
    check_range("simulations", simulations, 99, MOST_RESAMPLES)
    check_range("max_genes", max_genes, 1)
    for measure in measures or [""]:
        check_choice("measures", measure, DIRECTIONS)


def _range_of_k(patients: int, k: int | None, max_k: int) -> list[int]:
    if patients < (fewest := max(FEWEST_TO_CLUSTER, SMALLEST_CLUSTER * (k or 0))):
        raise InputError(
            f"The discovery cohorts have {patients} patients, and clustering needs {fewest} or more."
        )
    # One K past the user's shows whether it is a peak.
    return list(range(2, min(max(max_k, (k or 0) + 1), MOST_CLUSTERS, patients // SMALLEST_CLUSTER) + 1))
