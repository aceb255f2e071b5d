"""Substituting and reducing the genes of a signature, or repairing a fitted model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from pysepsis.errors import InputError, check_choice, check_range, listing
from pysepsis.genes.symbols import match_genes
from pysepsis.io.cohorts import CohortsLike
from pysepsis.io.gene_sets import load_gene_sets
from pysepsis.io.models import as_model
from pysepsis.io.saved import is_model
from pysepsis.io.tables import PathLike
from pysepsis.outcome import Levels, as_levels
from pysepsis.panels.categories import PRESET, derived_categories, given_categories, preset
from pysepsis.panels.evaluation import Selection
from pysepsis.panels.pool import PoolLike, as_pool
from pysepsis.panels.procedures import PROCEDURES
from pysepsis.panels.result import Substitution
from pysepsis.panels.samples import Samples, discovery_and_validation
from pysepsis.panels.stand_ins import Setting
from pysepsis.panels.substitution import Options, Study, substitute
from pysepsis.parallel import workers
from pysepsis.result import Run
from pysepsis.signatures.catalogue import METASCORE, SignatureLike, as_signature
from pysepsis.signatures.scoring import score_signature
from pysepsis.signatures.signature import Signature

_MOST_PANELS, _MOST_RANDOM_PANELS = 100_000, 10_000_000


def substitute_genes(
    cohorts: CohortsLike,
    signature: SignatureLike = METASCORE,
    *,
    case: Levels,
    control: Levels | None = None,
    outcome: str = "group",
    patient: str | None = None,
    validation: CohortsLike | None = None,
    exclude: Sequence[str] = (),
    pool: PoolLike | None = None,
    pool_size: int = 100,
    categories: pd.DataFrame | PathLike | None = None,
    gene_sets: PathLike | None = None,
    ontology: PathLike | None = None,
    similarity: str = "combined",
    cutoff: float | None = None,
    linkage: str = "average",
    procedures: Sequence[str] | None = None,
    max_panels: int = 5000,
    margin: float = 0.05,
    rule: str = "both",
    max_genes: int | None = None,
    sensitivity: float | None = None,
    controls: bool | None = None,
    random_panels: int = 100_000,
    repeats: int = 100,
    allow_missing: bool = False,
    arithmetic: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Substitution:
    """Find which genes can stand in for those of a panel, and which smaller panels are no worse.

    A substitute shares a functional category and its direction with the gene that it replaces. Panels
    are selected, and one is locked, on the discovery cohorts alone.

    Parameters
    ----------
    cohorts
        The discovery cohorts.
    signature
        A name from `list_signatures`, a signature or its file, or a saved panel. With `exclude` it may
        be a max-logistic model, which is refitted.
    case
        The level or levels of the cases.
    control
        The level or levels of the controls, if more than one other remains.
    outcome
        The column of the labels.
    patient
        The column of patient ids, if it has no usual name.
    validation
        Cohorts on which to test the panels. Selection sees only which genes they measure.
    exclude
        Genes whose assays failed. Each is dropped, and replaced by each of its substitutes or, if it has
        none, by correlated genes of its direction.
    pool
        Genes with their directions: a mapping, a table or file, a meta-analysis, or a signature such as
        "stanford82". By default, the strongest genes of a meta-analysis of the discovery cohorts.
    pool_size
        The most genes that the default pool has.
    categories
        "lee" for Table 1 of Lee et al. and its pool, or a table or file of `category`, `gene` and
        `candidate`. By default they are made from direct Gene Ontology processes.
    gene_sets
        A GMT file, or a GAF file, to use in place of the packaged Gene Ontology.
    ontology
        The OBO file that goes with a GAF.
    similarity
        How alike two terms' genes are: "overlap", "jaccard" or "combined".
    cutoff
        The similarity at which terms merge. By default Enrichment Map's: 0.5, 0.25 or 0.375.
    linkage
        Merge groups of terms by their "average" similarity, or by any "single" link.
    procedures
        Any of "one_gene", "all_categories", "keep_one", "one_per_category", "drop" and "add_back". By
        default all, or none with `exclude`.
    max_panels
        The most panels that one procedure tries.
    margin
        The loss of AUC that the non-inferiority test must rule out.
    rule
        What selects a panel: "non_inferior", "paper" (above the original's lower confidence limit in
        every discovery cohort) or "both".
    max_genes
        The most genes that the locked panel may have. It is the selected panel whose difference has the
        highest lower limit among those that the `procedures` made smaller, if any was selected.
    sensitivity
        The sensitivity that the new cut-off must reach in discovery. By default it is Youden's.
    controls
        Whether to run the paper's controls. By default yes, unless `exclude` is given.
    random_panels
        How many random panels the controls draw.
    repeats
        How often SVM-RFE and the lasso repeat their cross-validation.
    allow_missing
        Score panels without the genes that a cohort lacks.
    arithmetic
        Use arithmetic means, which ΔCt and centred values need.
    seed
        Seeds the random panels and the folds.
    jobs
        Threads to use; by default, every core.
    scheduler
        The address of a Dask scheduler to send the work to.

    Returns
    -------
    Substitution
        With `substitutes`, `panels`, `cohort_aucs`, and the locked panel as `genes` and `model`.

    References
    ----------
    Lee et al., A biological function based biomarker panel optimization process. Scientific Reports, 2019.
    """
    exclude = as_levels(exclude)
    chosen = as_levels(procedures) if procedures is not None else () if exclude else tuple(PROCEDURES)
    for procedure in chosen:
        check_choice("procedures", procedure, PROCEDURES)
    check_range("max_panels", max_panels, 1, _MOST_PANELS)
    check_range("random_panels", random_panels, 0, _MOST_RANDOM_PANELS)
    check_range("repeats", repeats, 0, 1000)
    check_range("sensitivity", sensitivity or 0, 0, 1)
    check_range("seed", seed, 0)
    selection, controls = Selection(margin, rule, max_genes), not exclude if controls is None else controls
    options = Options(
        chosen, selection, sensitivity, max_panels, random_panels, repeats, allow_missing, outcome, seed
    )
    original = _original(signature, arithmetic)
    is_signature = isinstance(original, Signature)
    if not is_signature and (chosen or controls or not exclude):
        raise InputError("A max-logistic model can only be repaired: name the failed genes with `exclude`.")
    if pool is None and isinstance(categories, str) and categories == PRESET:
        pool = preset()["pool"]
    given = None if pool is None else as_pool(pool)
    discovery, held = discovery_and_validation(cohorts, validation, case, control, outcome, patient)
    for samples in filter(None, (discovery, held)) if is_signature else ():
        _check_scorable(original, samples, exclude, allow_missing)
    sets = load_gene_sets(gene_sets, ontology) if categories is None or controls else None

    with workers(jobs, scheduler):
        positive = is_signature and bool(original.geometric_genes() or original.denominator)
        sides = {gene: -1 if is_signature and gene in original.down else 1 for gene in original.genes}
        setting = Setting.of(sides, discovery, held, given, pool_size, exclude, positive)
        if categories is None:
            assert sets is not None
            found = derived_categories(sets, setting.panel, setting.signs, similarity, cutoff, linkage)
        else:
            found = given_categories(categories, setting.panel, setting.signs)
        study = Study(setting, found, options, original)
        if is_signature:
            result = substitute(study, original, sets if controls else None)
        else:
            from pysepsis.workflows.substitution_repair import repair

            result = repair(
                study, original, {"case": case, "control": control, "outcome": outcome, "patient": patient}
            )
    merging: dict[str, Any] = (
        {"similarity": similarity, "cutoff": cutoff, "linkage": linkage} if categories is None else {}
    )
    run = Run.of(
        [*discovery.cohorts, *(held.cohorts if held else ())],
        case=as_levels(case),
        control=as_levels(control),
        exclude=setting.failed,
        pool=setting.pool.source,
        pool_size=len(setting.signs),
        controls=controls,
        **merging,
        **vars(selection),
        **{name: value for name, value in vars(options).items() if name != "selection"},
    )
    return replace(result, run=run)


def _original(source: Any, arithmetic: bool) -> Any:
    """A signature or a max-logistic model."""
    if is_model(source) and (model := as_model(source)).kind == "maxlogistic":
        return model
    signature = as_signature(source)
    return signature.arithmetic() if arithmetic else signature


def _check_scorable(
    signature: Signature, samples: Samples, exclude: Sequence[str], allow_missing: bool
) -> None:
    """A failed gene may be absent; any other problem is raised as `score_signature` words it."""
    failed = match_genes(signature.genes, exclude) if exclude else {}
    for cohort in samples.cohorts:
        missing = score_signature(cohort, signature, True).attrs["missing_genes"]
        if not allow_missing and (lacking := [gene for gene in missing if gene not in failed]):
            raise InputError(
                f"{cohort.name} lacks {listing(lacking)}, of the genes of {signature.name}. "
                "Find a stand-in with "
                f'`exclude="{",".join(lacking)}"`, or score the other genes there with `allow_missing`.'
            )
