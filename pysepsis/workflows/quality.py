"""Quality control: distributions, PCA, outliers, duplicates and sex."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError
from pysepsis.genes.sex import inferred_sex, recorded_sex, sex_markers
from pysepsis.genes.symbols import identities
from pysepsis.io.cohorts import CohortsLike, as_cohorts
from pysepsis.io.sheets import column_levels
from pysepsis.normalize.qpcr import fold_change
from pysepsis.outcome import find_column, level_key, tidy_levels, written_ids
from pysepsis.result import Result, Run
from pysepsis.stats.centring import moments
from pysepsis.stats.duplicates import duplicate_pairs
from pysepsis.stats.pca import principal_components

MOST_GENES = 5000
# In robust SDs. Sepsis spreads samples widely, and a usual limit of 3 would flag the sickest patients.
OUTLIER_LIMIT = 5.0
_LEAST_SAMPLES = 6
_QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}
_DUPLICATE_COLUMNS = ["cohort", "sample", "other_cohort", "other_sample", "correlation", "evidence"]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Quality(Result):
    """What `check_quality` found.

    `samples` has a row a sample, `cohorts` a row a cohort, and `columns` the levels in each sample sheet.
    """

    report = "quality.quality_report"
    samples: pd.DataFrame
    cohorts: pd.DataFrame
    duplicates: pd.DataFrame
    columns: pd.DataFrame
    steps: dict[str, tuple[str, ...]]
    # What `pysepsis import` writes beside the report.
    _imported: Cohort | None = None
    _fold_changes: pd.DataFrame | None = None
    _as_anndata: bool = False

    @property
    def outliers(self) -> pd.DataFrame:
        return self.samples.loc[self.samples["outlier"] != "", ["cohort", "sample", "group", "outlier"]]

    @property
    def sex_mismatches(self) -> pd.DataFrame:
        columns = ["cohort", "sample", "recorded_sex", "inferred_sex", "xist", "y_gene"]
        return self.samples.loc[self.samples["sex_mismatch"], columns]

    @property
    def finding(self) -> str:
        cohorts = self.cohorts
        what = (
            f"{cohorts.at[0, 'cohort']} has {_count(len(self.samples), 'sample')} and "
            f"{_count(cohorts.at[0, 'features'], 'feature')}, on the {cohorts.at[0, 'scale']} scale."
            if len(cohorts) == 1
            else f"{len(cohorts)} cohorts have {len(self.samples):,} samples."
        )
        found = [_count(len(self.outliers), "outlier"), _count(len(self.duplicates), "duplicate pair")]
        if cohorts["sex_checked"].any():
            found.append(
                f"{_count(len(self.sex_mismatches), 'sample')} whose recorded sex contradicts expression"
            )
        return f"{what} The checks found {', '.join(found[:-1])} and {found[-1]}."

    @property
    def table(self) -> pd.DataFrame:
        """The samples to look at, each with its reason."""
        twins = [
            (row.cohort, row.sample, f"matches {row.other_sample} of {row.other_cohort}")
            for row in self.duplicates.itertuples()
        ]
        sexes = [
            (row.cohort, row.sample, f"recorded {row.recorded_sex}, expression {row.inferred_sex}")
            for row in self.sex_mismatches.itertuples()
        ]
        outliers = [(row.cohort, row.sample, row.outlier) for row in self.outliers.itertuples()]
        return pd.DataFrame([*outliers, *twins, *sexes], columns=["cohort", "sample", "flag"])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}" if number else f"no {noun}"


def check_quality(cohorts: CohortsLike, *, outcome: str = "group") -> Quality:
    """Look for outliers, duplicate samples and mislabelled sex. No sample is removed.

    Parameters
    ----------
    cohorts
        One cohort or several. Duplicates are sought within each and between each two.
    outcome
        The column by which the figures colour the samples, where a cohort has it.

    Returns
    -------
    Quality
        `outliers`, `duplicates` and `sex_mismatches`, and every measure by sample in `samples`.
    """
    given = as_cohorts(cohorts)
    logged = [_Ranked(_in_log2(cohort)) for cohort in given]
    tables, summaries = zip(
        *(_examine(*pair, outcome) for pair in zip(given, logged, strict=True)), strict=True
    )
    duplicates = [row for ranked in logged for row in _duplicates_within(ranked)]
    duplicates += [row for pair in combinations(logged, 2) for row in _duplicates_between(*pair)]
    columns = [column_levels(cohort.samples).assign(cohort=cohort.name) for cohort in given]
    return Quality(
        samples=pd.concat(tables, ignore_index=True),
        cohorts=pd.DataFrame(summaries),
        duplicates=pd.DataFrame(duplicates, columns=_DUPLICATE_COLUMNS),
        columns=pd.concat(columns, ignore_index=True)[["cohort", "column", "levels"]],
        steps={cohort.name: cohort.notes for cohort in given},
        notes=tuple(note for pair in zip(given, logged, strict=True) for note in _cautions(*pair)),
        run=Run.of(given, outcome=outcome),
    )


def review_import(cohort: Cohort, calibrator: str | None = None, anndata: bool = False) -> Quality:
    """The cohort's quality, in a result that `save_result` writes as the cohort's folder.

    The folder also gets 2^−ΔΔCt against the group or sample `calibrator`, and if asked an .h5ad file.
    """
    changes = None
    if calibrator is not None:
        if cohort.scale != "delta_ct":
            raise InputError(f"`calibrator` is for qPCR, and {cohort.name} has {cohort.scale} values.")
        groups = find_column(cohort.samples, "group")
        members = (
            [] if groups is None else groups.index[groups.map(level_key) == level_key(calibrator)].tolist()
        )
        changes = fold_change(cohort.expression, members or [calibrator])
    cohort = replace(cohort, notes=(f"Imported from {cohort.name}.", *cohort.notes))
    return replace(check_quality(cohort), _imported=cohort, _fold_changes=changes, _as_anndata=anndata)


def _in_log2(cohort: Cohort) -> Cohort:
    """For the checks alone, linear values are kept above zero and counts are those of expressed genes."""
    if cohort.scale == "log2":
        return cohort
    if cohort.scale == "linear":
        shifted = cohort.expression + cohort.offset
        positive = shifted.to_numpy()[shifted.to_numpy() > 0]
        floor = np.quantile(positive[:: 1 + len(positive) // 10**5], 0.01) if len(positive) else 1
        values = np.log2(shifted.clip(lower=floor) if len(positive) < shifted.count().sum() else shifted)
    elif cohort.scale == "counts":
        has_reads = (cohort.expression >= 10).mean() >= 0.1
        values = cohort.log2(cohort.genes[has_reads] if has_reads.sum() > 1 else None)
    else:
        values = cohort.log2()
    return Cohort(cohort.name, values.clip(-35, 35), cohort.samples)


class _Ranked:
    """A cohort in log2, and the positions of its genes with those that vary most coming first."""

    def __init__(self, cohort: Cohort) -> None:
        self.cohort, self.ids = cohort, cohort.expression.index
        blocks = np.array_split(cohort.expression.to_numpy(), 1 + len(cohort.genes) // 500, axis=1)
        self.order = np.argsort(-np.concatenate([moments(block)[2] for block in blocks]), kind="stable")

    def values(self, positions: np.ndarray) -> np.ndarray:
        return self.cohort.expression.to_numpy()[:, positions]

    @cached_property
    def leading(self) -> np.ndarray:
        return self.values(self.order[:MOST_GENES])

    @cached_property
    def spaced(self) -> np.ndarray:
        """Evenly spaced genes describe a sample as well as all of them do."""
        return self.values(self.order[:: 1 + len(self.order) // (2 * MOST_GENES)])

    @cached_property
    def quantiles(self) -> pd.DataFrame:
        # NumPy sorts faster than it finds several quantiles of unsorted values.
        table = pd.DataFrame(np.sort(self.spaced).T, columns=self.ids).quantile(list(_QUANTILES.values()))
        return table.T.set_axis(list(_QUANTILES), axis=1)

    @cached_property
    def by_identity(self) -> pd.Series:
        """`order`, under names that match across cohorts."""
        keys = {name: key for key, name in identities(self.cohort.genes.tolist()).items()}
        order = pd.Series(self.order, self.cohort.genes[self.order].map(keys).astype("str"))
        return order[order.index.notna()]


def _cautions(cohort: Cohort, logged: _Ranked) -> list[str]:
    notes = []
    if cohort.scale == "linear" and (cohort.expression + cohort.offset <= 0).any(axis=None):
        notes.append(
            f"{cohort.name} has values of zero or less, which have no logarithm. Import it with an `offset`."
        )
    if len(cohort) < _LEAST_SAMPLES:
        notes.append(f"{cohort.name} has too few samples to tell outliers.")
    if len(logged.order) >= 1000 and (span := np.ptp(logged.quantiles["median"].dropna())) > 1.5:
        notes.append(f"The medians of {cohort.name} span {span:.1f} doublings: it may not be normalised.")
    return notes


def _examine(cohort: Cohort, logged: _Ranked, outcome: str) -> tuple[pd.DataFrame, dict[str, object]]:
    table, labels = logged.quantiles.copy(), find_column(cohort.samples, outcome)
    table.insert(
        0, "group", pd.Series(None, table.index, dtype="str") if labels is None else tidy_levels(labels)
    )
    table["missing"] = cohort.expression.isna().mean(axis=1)
    table["reads"] = cohort.expression.sum(axis=1) if cohort.scale == "counts" else np.nan
    typical = pd.DataFrame(np.sort(logged.spaced, axis=0), copy=False).median().to_numpy()
    table["distance"] = np.sqrt(pd.DataFrame((logged.spaced - typical) ** 2, logged.ids).mean(axis=1))
    components = principal_components(logged.leading)
    table[["pc1", "pc2"]] = components.scores
    table["outlier"] = _outliers(table, genome_wide=len(logged.order) >= 1000)

    markers = sex_markers(cohort if cohort.scale == "counts" else logged.cohort)
    y_gene = next((gene for gene in markers.columns if gene != "XIST"), None)
    table["xist"], table["y_gene"] = markers.get("XIST", np.nan), markers.get(y_gene, np.nan)
    table["recorded_sex"], table["inferred_sex"] = recorded_sex(cohort.samples), inferred_sex(markers)
    checked = table[["recorded_sex", "inferred_sex"]].notna().all(axis=1)
    table["sex_mismatch"] = checked & (table["recorded_sex"] != table["inferred_sex"])
    summary = {
        "cohort": cohort.name,
        "samples": len(cohort),
        "features": len(cohort.genes),
        "scale": cohort.scale,
        "missing": table["missing"].mean(),
        "sex_checked": int(checked.sum()),
        "y_gene": y_gene,
        "pc1": components.explained[0],
        "pc2": components.explained[1],
    }
    table = table.reset_index()
    table.insert(0, "cohort", cohort.name)
    return table, summary


def _outliers(table: pd.DataFrame, genome_wide: bool) -> pd.Series:
    """Why each sample stands apart, or "". In a small panel, a shift of all genes can be the disease."""

    def beyond(measure: pd.Series, least_sd: float) -> pd.Series:
        deviation = measure - measure.median()
        sd = max(1.4826 * deviation.abs().median(), least_sd)
        return deviation / sd * (len(table) >= _LEAST_SAMPLES)

    reasons = {
        "far from the typical sample": beyond(np.log2(table["distance"].clip(1e-6)), 0.15) > OUTLIER_LIMIT,
        "shifted distribution": genome_wide & (beyond(table["median"], 0.15).abs() > OUTLIER_LIMIT),
        "odd spread": genome_wide & (beyond(table["q75"] - table["q25"], 0.15).abs() > OUTLIER_LIMIT),
        "few reads": table["reads"] < table["reads"].median() / 10,
        "many missing values": table["missing"] > table["missing"].median() + 0.3,
    }
    return pd.DataFrame(reasons).apply(lambda row: ", ".join(row.index[row]), axis=1)


def _duplicates_within(logged: _Ranked) -> list[tuple[object, ...]]:
    cohort, ids = logged.cohort, logged.ids
    patients = written_ids(cohort.samples, where=cohort.name).tolist()
    return [
        (cohort.name, ids[i], cohort.name, ids[j], correlation, "expression")
        for i, j, correlation in duplicate_pairs(logged.leading)
        # One patient's samples are alike by nature, and are kept together in every analysis.
        if correlation > 0.95 or not (isinstance(patients[i], str) and patients[i] == patients[j])
    ]


def _duplicates_between(ours: _Ranked, theirs: _Ranked) -> list[tuple[object, ...]]:
    genes = ours.by_identity.index
    shared = genes[genes.isin(theirs.by_identity.index)][:MOST_GENES]
    pairs = duplicate_pairs(*(one.values(one.by_identity[shared].to_numpy()) for one in (ours, theirs)))
    found = {(ours.ids[i], theirs.ids[j]): (correlation, "expression") for i, j, correlation in pairs}
    # Ids such as S1 recur by chance. GEO's do not.
    for sample in ours.ids[ours.ids.str.fullmatch(r"GSM\d+") & ours.ids.isin(theirs.ids)]:
        correlation = found.get((sample, sample), (np.nan,))[0]
        found[sample, sample] = (
            correlation,
            "accession" if np.isnan(correlation) else "expression and accession",
        )
    names = ours.cohort.name, theirs.cohort.name
    return [(names[0], sample, names[1], twin, *evidence) for (sample, twin), evidence in found.items()]
