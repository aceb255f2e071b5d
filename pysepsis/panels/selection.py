"""A search for a panel, with the AUC of that same search on cohorts that it did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import pandas as pd

from pysepsis.errors import InputError, check_choice, check_range, listing
from pysepsis.genes.symbols import match_genes
from pysepsis.io.cohorts import CohortsLike
from pysepsis.io.origins import correction_cautions, is_unnamed
from pysepsis.outcome import Levels, as_levels
from pysepsis.panels.model import PanelModel
from pysepsis.panels.nested import FOLDS, Nested, Plan
from pysepsis.panels.pool import Pool, PoolLike, as_pool
from pysepsis.panels.samples import Samples, discovery_and_validation, usable_genes
from pysepsis.parallel import workers
from pysepsis.result import Result, Run
from pysepsis.signatures.derivation import derivation_cohorts


@dataclass(frozen=True)
class PooledAuc:
    """An AUC, pooled by random effects where there are several cohorts."""

    auc: float
    ci_low: float
    ci_high: float

    def __str__(self) -> str:
        return f"{self.auc:.3f} ({self.ci_low:.3f} to {self.ci_high:.3f})"


@dataclass(frozen=True, kw_only=True, eq=False)
class PanelSearch(Result):
    """The panel that a search found, as `genes` and `model`.

    Attributes
    ----------
    held_out
        The whole search, repeated without the samples that it is scored on. Its interval is approximate.
    apparent
        The panel on the cohorts that chose it.
    validation
        The panel on the validation cohorts that had no part in choosing its genes, if there are any.
    cohort_aucs
        The three, cohort by cohort.
    path
        For each size: the best panel, and the weighted mean AUC, apparent and held out.
    folds
        The panel that each fold chose.
    """

    report: ClassVar[str] = "search.report"
    genes: tuple[str, ...]
    model: PanelModel
    held_out: PooledAuc
    apparent: PooledAuc
    validation: PooledAuc | None
    cohort_aucs: pd.DataFrame
    path: pd.DataFrame
    folds: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        return self.cohort_aucs.pivot_table("auc", "cohort", "estimate", sort=False).rename_axis(columns=None)

    @property
    def finding(self) -> str:
        how = "with each cohort left out" if self.run.settings["folds"] == "cohort" else "in cross-validation"
        return (
            f"The {self.run.settings['method']} search chose {listing(self.genes, 15)}. Its AUC {how} is "
            f"about {self.held_out}, against an apparent {self.apparent.auc:.3f}."
            f"{f' In validation it is {self.validation}.' if self.validation else ''}"
        )


def search_panels(
    cohorts: CohortsLike,
    pool: PoolLike | None = None,
    *,
    case: Levels,
    control: Levels | None = None,
    outcome: str = "group",
    patient: str | None = None,
    validation: CohortsLike | None = None,
    method: str = "forward",
    max_genes: int | None = None,
    keep: Sequence[str] = (),
    min_gain: float = 0.0,
    pool_size: int = 100,
    formula: str = "metascore",
    arithmetic: bool = False,
    sensitivity: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> PanelSearch:
    """Search a pool for the panel of highest mean AUC, each cohort weighted by its size.

    The winner flatters itself, so the search is repeated with each cohort left out, or in five folds
    of patients if there is only one.

    Parameters
    ----------
    cohorts
        The discovery cohorts.
    pool
        Genes with their directions: a mapping, a table or file, a meta-analysis, or a signature such as
        "stanford82". By default the strongest genes of a meta-analysis, which each fold repeats.
    case
        The level or levels of the cases.
    control
        The level or levels of the controls, if more than one other remains.
    outcome
        The column of the labels.
    patient
        The column of patient ids, if it has no usual name.
    validation
        Cohorts on which to test the panel. The search sees only which genes they measure.
    method
        "forward", "backward" or "exhaustive".
    max_genes
        The largest panel. By default 3 for the exhaustive search, and no limit for the others.
    keep
        Genes of the pool that every panel must have.
    min_gain
        A gene must add more than this to the mean AUC to earn its place.
    pool_size
        How many genes the default pool has.
    formula
        "metascore", "unweighted" or "sum", as in `Signature`.
    arithmetic
        Use arithmetic means, which ΔCt and centred values need.
    sensitivity
        The sensitivity that the model's cut-off must reach. By default it is Youden's.
    seed
        Seeds the folds of a single cohort.
    jobs
        Threads to use; by default, every core.
    scheduler
        The address of a Dask scheduler to send the work to.

    Returns
    -------
    PanelSearch
        With `genes`, `model`, and the `held_out`, `apparent` and `validation` AUCs.
    """
    check_choice("method", method, ("forward", "backward", "exhaustive"))
    size = (3 if method == "exhaustive" else 2**31) if max_genes is None else max_genes
    check_range("max_genes", size, max(1, len(keep := as_levels(keep))))
    check_range("min_gain", min_gain, 0, 1)
    check_range("sensitivity", sensitivity or 0, 0, 1)
    if keep and pool is None:
        raise InputError("`keep` names genes of the `pool`, so give one.")
    samples, held = discovery_and_validation(cohorts, validation, case, control, outcome, patient)
    given, mean = None if pool is None else as_pool(pool), "arithmetic" if arithmetic else "geometric"
    everyone = [samples] if held is None else [samples, held]
    genes = samples.genes if given is None else list(given.signs)
    usable = usable_genes(everyone, genes, positive=not arithmetic and formula != "sum")
    if unusable := [gene for gene in keep if not match_genes([gene], usable)]:
        raise InputError(f"`keep` has {listing(unusable)}, which the pool or one of the cohorts lacks.")
    if not usable:
        raise InputError(
            "No gene of the pool is complete and positive in every cohort. ΔCt needs `arithmetic`."
        )

    plan = Plan(method, usable, given, pool_size, formula, mean, keep, size, min_gain)
    with workers(jobs, scheduler):
        nested = Nested.run(plan, samples, seed)

    sources = (*(given.derived_on if given else ()), *samples.names)
    signature = replace(nested.whole[-1][0], derived_on=tuple(dict.fromkeys(sources)))
    scores = {"held_out": nested.held_out(), "apparent": samples.score(signature)}
    found = [samples.compare(scores)]
    seen = [] if held is None else derivation_cohorts(sources, held.cohorts)
    if held is not None:
        found.append(held.compare({"validation": held.score(signature)}, derived_on={"validation": seen}))
    pooled = pd.concat([each.aucs for each in found])[["auc", "ci_low", "ci_high"]]
    estimates = {name: PooledAuc(*map(float, row)) for name, row in pooled.iterrows()}
    own = pd.concat([each.cohort_aucs for each in found], ignore_index=True).rename(
        columns={"score": "estimate"}
    )
    return PanelSearch(
        genes=signature.genes,
        model=PanelModel.fit(signature, samples, outcome, sensitivity),
        held_out=estimates["held_out"],
        apparent=estimates["apparent"],
        validation=estimates["validation"] if held and len(seen) < len(held.names) else None,
        cohort_aucs=own[["cohort", "estimate", "auc", "ci_low", "ci_high", "n_case", "n_control"]],
        path=nested.by_size(),
        folds=nested.by_fold(),
        notes=_notes(samples, seen, given, usable),
        run=Run.of(
            [cohort for each in everyone for cohort in each.cohorts],
            seed=seed,
            case=as_levels(case),
            control=as_levels(control),
            pool=given.source if given else None,
            pool_size=len(usable) if given else min(pool_size, len(usable)),
            folds="cohort" if nested.by_cohort else FOLDS,
            sensitivity=sensitivity,
            method=method,
            keep=keep,
            max_genes=max_genes,
            min_gain=min_gain,
        ),
    )


def _notes(samples: Samples, derived: list[str], pool: Pool | None, usable: list[str]) -> tuple[str, ...]:
    notes = samples.design.shared_patient_notes(samples.names) + correction_cautions(samples.cohorts)
    if derived:
        notes.append(f"The genes were chosen on {listing(derived)}, which the pooled validation leaves out.")
    if pool is None:
        return tuple(notes)
    if unusable := [gene for gene in pool.signs if gene not in usable]:
        notes.append(
            f"Left out of the pool, since some cohort lacks them or cannot score them: {listing(unusable)}."
        )
    if seen := derivation_cohorts(pool.derived_on, samples.cohorts):
        notes.append(f"The pool was chosen on {listing(seen, 3)}, so even the held-out AUC is optimistic.")
    elif not pool.derived_on or any(map(is_unnamed, pool.derived_on)):
        notes.append("The held-out AUC holds only if the pool was chosen without these cohorts' labels.")
    return tuple(notes)
