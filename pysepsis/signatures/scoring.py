"""A signature's score for each sample, which depends on no other sample."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import ClassVar

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, listing
from pysepsis.genes.symbols import match_genes, select_genes_of
from pysepsis.io.cohorts import CohortLike, as_cohort
from pysepsis.result import Result, Run
from pysepsis.signatures.catalogue import (
    METASCORE,
    SignatureLike,
    as_signature,
    as_signatures,
    list_signatures,
)
from pysepsis.signatures.signature import Signature

# Of the signatures that nobody asked for by name, one with less than this share of its genes is not scored.
LEAST_COVERAGE = 0.8


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SignatureScores(Result):
    """`scores` is samples by signatures. `coverage` says what was missing, and what was not scored."""

    report: ClassVar[str] = "signatures.scores_report"
    cohort: str
    scores: pd.DataFrame
    coverage: pd.DataFrame
    signatures: pd.DataFrame

    @property
    def finding(self) -> str:
        return (
            f"Scored the {len(self.scores):,} samples of {self.cohort} by {listing(self.scores.columns, 4)}."
        )

    @property
    def table(self) -> pd.DataFrame:
        return self.scores


def score_signature(
    cohort: CohortLike,
    signature: SignatureLike = METASCORE,
    allow_missing: bool = False,
    *,
    arithmetic: bool = False,
) -> pd.Series:
    """Score each sample by a signature. A sample's score does not depend on the others.

    Parameters
    ----------
    cohort
        A cohort, its path, or a table of log2 values with a row for each sample.
    signature
        A name from `list_signatures`, a `Signature`, or a table or file that holds one.
    allow_missing
        Score without the genes that the cohort lacks. They are listed in `attrs["missing_genes"]`.
    arithmetic
        Use the variant with arithmetic means, which ΔCt and centred values need.

    Returns
    -------
    pandas.Series
        By sample, and named after the signature. Higher means case.
    """
    chosen = as_signature(signature)
    return _score(as_cohort(cohort), chosen.arithmetic() if arithmetic else chosen, allow_missing)


def score_signatures(
    cohort: CohortLike,
    signatures: SignatureLike | Sequence[SignatureLike] | None = None,
    allow_missing: bool = False,
    *,
    arithmetic: bool = False,
) -> SignatureScores:
    """Score each sample by several signatures, and say how many of their genes were measured.

    Parameters
    ----------
    cohort
        A cohort, its path, or a table of log2 values with a row for each sample.
    signatures
        Names from `list_signatures`, signatures, tables or files. By default, every signature of the
        catalogue that the cohort measures.
    allow_missing
        Score without the genes that the cohort lacks. A signature that was not named needs 80% of them.
    arithmetic
        Use the variants with arithmetic means, which ΔCt and centred values need.

    Returns
    -------
    SignatureScores
        With `scores`, samples by signatures, and `coverage`.
    """
    cohort = as_cohort(cohort)
    chosen = [one.arithmetic() if arithmetic else one for one in as_signatures(signatures)]
    scores, coverage = score_table(cohort, chosen, allow_missing=allow_missing, skip=signatures is None)
    require_some(coverage)
    return SignatureScores(
        run=Run.of([cohort], allow_missing=allow_missing, arithmetic=arithmetic),
        notes=coverage_notes(coverage),
        cohort=cohort.name,
        scores=scores,
        coverage=coverage,
        signatures=list_signatures([one for one in chosen if one.name in scores]),
    )


def score_table(
    cohort: Cohort, signatures: Sequence[Signature], *, allow_missing: bool, skip: bool, gaps: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores and gene coverage.

    With `skip`, what cannot be scored is passed over, and the coverage says why. With `gaps`, a sample
    that lacks a value gets no score.
    """
    found = match_genes(dict.fromkeys(gene for one in signatures for gene in one.genes), cohort.genes)
    narrow, scores, rows = _narrowed(cohort, found.values()), {}, []
    ready = _complete_logs(narrow, found)

    def score(one: Signature) -> np.ndarray | pd.Series:
        if ready.keys() >= set(one.genes):
            return _evaluate(narrow, one, {gene: ready[gene] for gene in one.genes})
        empty = narrow.expression[[found[gene] for gene in one.genes if gene in found]].isna().any(axis=1)
        return _score(narrow.subset(~empty) if gaps and 0 < empty.mean() < 1 else narrow, one, allow_missing)

    for one in signatures:
        missing = [gene for gene in one.genes if gene not in found]
        share, problem = 1 - len(missing) / len(one.genes), ""
        if skip and share < (LEAST_COVERAGE if allow_missing else 1):
            problem = "genes are missing"
        else:
            try:
                scores[one.name] = score(one)
            except InputError as error:
                if not skip:
                    raise
                problem = str(error)
        counts = (len(one.genes), len(one.genes) - len(missing))
        rows.append((cohort.name, one.name, *counts, " ".join(missing), not problem, problem))
    columns = ["cohort", "signature", "n_genes", "n_measured", "missing", "scored", "problem"]
    return pd.DataFrame(scores, cohort.expression.index), pd.DataFrame(rows, columns=columns)


def require_some(coverage: pd.DataFrame, alternative: str = "") -> None:
    """Refuse a run in which no signature could be scored, with the reason of the nearest."""
    if coverage["scored"].any():
        return
    best = coverage.loc[(coverage["n_measured"] / coverage["n_genes"]).idxmax()]
    lead = f"No signature can be scored on {listing(coverage['cohort'].unique())}."
    if best.n_measured == best.n_genes:
        raise InputError(f"{lead} {best.problem}")
    raise InputError(
        f"{lead} The nearest is {best.signature}, with {best.n_measured} of its {best.n_genes} genes. "
        "Check that genes are named by symbol, or name a signature and use `allow_missing`." + alternative
    )


def coverage_notes(coverage: pd.DataFrame) -> tuple[str, ...]:
    notes = []
    partly = coverage[coverage["scored"] & (coverage["missing"] != "")]
    if len(partly):
        each = (
            f"{r.signature} in {r.cohort} (no {listing(r.missing.split(), 4)})" for r in partly.itertuples()
        )
        notes.append(f"Scored without some genes, so published cut-offs do not apply: {listing(each, 4)}.")
    skipped = coverage[~coverage["scored"]]
    near = skipped[
        (skipped["missing"] != "") & (skipped["n_measured"] >= LEAST_COVERAGE * skipped["n_genes"])
    ]
    near = near[near["problem"] == "genes are missing"]
    if len(near):
        each = (f"{r.signature} in {r.cohort} ({r.n_measured} of {r.n_genes})" for r in near.itertuples())
        notes.append(
            f"Not scored for lack of a few genes, which `allow_missing` permits: {listing(each, 4)}."
        )
    refused = skipped[skipped["problem"] != "genes are missing"]
    if len(refused):
        names = listing(refused["signature"].unique(), 4)
        notes.append(f"Not scored in every cohort that has the genes: {names}. {refused['problem'].iloc[0]}")
    if coverage.loc[coverage["scored"], "signature"].str.endswith("_arithmetic").any():
        notes.append(
            "Names ending in _arithmetic are variants with arithmetic means, not the published scores."
        )
    return tuple(notes)


def _narrowed(cohort: Cohort, labels: Iterable[str]) -> Cohort:
    """Only these genes, so that names are matched and libraries summed once for all signatures."""
    genes = list(dict.fromkeys(labels))
    if not genes or cohort.expression[genes].isna().all(axis=None):
        return cohort
    if cohort.scale == "counts":
        return replace(cohort, expression=cohort.log2(genes), scale="log2")
    return replace(cohort, expression=cohort.expression[genes])


def _complete_logs(cohort: Cohort, found: Mapping[str, str]) -> dict[str, np.ndarray]:
    """The log2 values of each gene that has all of them, taken in one go for every signature."""
    try:
        logs = np.ascontiguousarray(cohort.log2(list(found.values())).to_numpy().T)
    except InputError:
        return {}
    return dict(compress(zip(found, logs, strict=True), ~np.isnan(logs).any(axis=1)))


def _score(cohort: Cohort, signature: Signature, allow_missing: bool) -> pd.Series:
    remedy = "Score the others with `allow_missing`, or find a stand-in with `pysepsis substitute`."
    values = select_genes_of(
        cohort, signature.genes, owner=signature.name, allow_missing=allow_missing, remedy=remedy
    )
    missing = tuple(gene for gene in signature.genes if gene not in values)
    if signature.denominator and not all(
        set(side).difference(missing) for side in (signature.denominator, signature.up + signature.down)
    ):
        raise InputError(
            f"{cohort.name} lacks {listing(missing)}, one whole side of the ratio {signature.name}."
        )
    kept = signature.without(missing) if missing else signature
    log2 = dict(zip(values.columns, np.ascontiguousarray(values.to_numpy().T), strict=True))
    score = pd.Series(_evaluate(cohort, kept, log2), values.index, name=signature.name)
    score.attrs["missing_genes"] = missing
    return score


def _evaluate(cohort: Cohort, signature: Signature, log2: dict[str, np.ndarray]) -> np.ndarray:
    _refuse_synonyms(signature, log2)
    _require_positive(cohort, signature, log2)
    return signature.evaluate(log2)


def _refuse_synonyms(signature: Signature, log2: dict[str, np.ndarray]) -> None:
    """Two names of one gene would count it twice. Equal values are the cheap sign of that."""
    by_values: dict[bytes, str] = {}
    for gene, values in log2.items():
        other = by_values.setdefault(values.tobytes(), gene)
        if other != gene and match_genes([gene], [other]):
            raise InputError(f"{signature.name} lists one gene twice, as {other} and {gene}. Keep one.")


def _require_positive(cohort: Cohort, signature: Signature, log2: dict[str, np.ndarray]) -> None:
    variant = "For ΔCt, centred values or low counts, score the arithmetic-mean variant with `arithmetic`."
    for genes, need, remedy in (
        (signature.denominator, "divides by", "Use log2 intensities that have not been centred."),
        (signature.geometric_genes(), "takes geometric means of", variant),
    ):
        reason = f"{signature.name} {need} log2 values, which must be positive. {remedy}"
        if genes and cohort.scale == "delta_ct":
            raise InputError(f"{cohort.name} holds ΔCt values, and {reason}")
        for gene in genes:
            if log2[gene][row := log2[gene].argmin()] <= 0:
                raise InputError(
                    f"{cohort.name} has the log2 value {log2[gene][row]:.3g} for {gene} in sample "
                    f"{cohort.expression.index[row]}, and {reason}"
                )
