"""AUCs of many panels at once. A panel is a row of positions in a list of genes, padded with −1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from pysepsis.errors import check_choice
from pysepsis.panels.kernels import LANES, count_pairs, count_sorted, side_means
from pysepsis.panels.samples import Samples
from pysepsis.signatures.signature import Signature
from pysepsis.stats.auc import covariance_root, placements

FORMULAS = ("metascore", "unweighted", "sum")
# Panels in one task.
SHARD = 4096
# Scores held at a time, which stay in the processor's cache.
_SCORES = 2**15
# Beyond this many case-control pairs for each sample, sorting beats counting.
_PAIRS_PER_SAMPLE = 100


@dataclass(frozen=True, eq=False)
class _Cohort:
    """Cases first. `signs` is 0 for a gene that cannot be scored here, and for the padding."""

    values: np.ndarray
    signs: np.ndarray
    truth: np.ndarray
    patient: np.ndarray | None


class Engine:
    """Scores panels of these genes, each up (1) or down (−1), less any that a cohort cannot score."""

    def __init__(
        self,
        samples: Samples,
        genes: Sequence[str],
        signs: Sequence[int],
        formula: str,
        mean: str = "geometric",
    ) -> None:
        check_choice("formula", formula, FORMULAS)
        self.genes, self.signs, self.formula, self.mean = list(genes), np.array(signs, np.int8), formula, mean
        self.geometric = mean == "geometric" and formula != "sum"
        values, self._cohorts = samples.usable(genes, self.geometric), []
        self.measured = ~np.isnan(values[:, [rows[0] for rows in samples.rows]])
        for rows, measured in zip(samples.rows, self.measured.T, strict=True):
            rows = rows[np.argsort(~samples.design.truth[rows], kind="stable")]
            own, patient = values.take(rows, axis=1), samples.design.patient[rows]
            self._cohorts.append(
                _Cohort(
                    np.pad(np.log(own) if self.geometric else own, ((0, 1), (0, 0))),
                    np.append(self.signs * measured, 0),
                    samples.design.truth[rows],
                    patient if len(np.unique(patient)) < len(patient) else None,
                )
            )

    def signature(self, panel: np.ndarray, name: str) -> Signature:
        up, down = (
            tuple(self.genes[g] for g in panel if g >= 0 and self.signs[g] == sign) for sign in (1, -1)
        )
        return Signature(name, up, down, self.formula, self.mean)

    def aucs(self, panels: np.ndarray) -> np.ndarray:
        """Panels × cohorts. NaN where a cohort has none of a panel's genes."""
        return np.column_stack(
            [
                np.concatenate([own[0] for own in self._placed(cohort, panels, False)])
                for cohort in self._cohorts
            ]
        )

    def delong(self, panels: np.ndarray, reference: np.ndarray | None) -> list[np.ndarray]:
        """The AUCs, their standard errors and, given a reference panel, the p-values of the paired test."""
        tables = []
        for cohort in self._cohorts:
            truth, sizes = cohort.truth, np.bincount(cohort.truth)
            placed = np.hstack(list(self._placed(cohort, panels, True)))

            def errors(placed: np.ndarray, cohort: _Cohort = cohort, sizes: np.ndarray = sizes) -> np.ndarray:
                area = placed[: sizes[1]].mean(axis=0)
                influence = (placed - area) / sizes.take(cohort.truth)[:, None]
                root = covariance_root(cohort.truth, influence, cohort.patient)
                return np.array([area, np.sqrt(np.einsum("ij,ij->j", root, root))])

            columns = list(errors(placed))
            if reference is not None:
                difference, se = errors(placed - next(self._placed(cohort, reference[None], True)))
                # Placements are multiples of 1 / (2 n), so a smaller difference is rounding.
                difference[np.abs(difference) < 0.1 / len(truth) ** 2] = 0
                with np.errstate(divide="ignore", invalid="ignore"):
                    columns.append(2 * ndtr(-np.where(difference == 0, 0, np.abs(difference / se))))
            tables.append(columns)
        return list(np.transpose(tables, (1, 2, 0)))

    def _placed(self, cohort: _Cohort, panels: np.ndarray, each_sample: bool) -> Iterator[np.ndarray]:
        """Block by block, samples × panels of placement values, or one row of AUCs."""
        n, n_case = len(cohort.truth), int(cohort.truth.sum())
        pairs, size = n_case * (n - n_case), LANES * max(1, _SCORES // (n * LANES))
        rivals = np.where(cohort.truth, n - n_case, n_case)[:, None] if each_sample else pairs
        for start in range(0, len(panels), size):
            block = panels[start : start + size]
            means = np.empty((2, len(block), n))
            counts = side_means(cohort.values, cohort.signs, block, means)
            if self.geometric:
                np.exp(means, out=means)
            weights = counts if self.formula == "sum" else np.sign(counts)
            if self.formula == "metascore":
                np.divide(counts[1], counts[0], out=weights[1], where=counts[0] > 0)
            if pairs <= _PAIRS_PER_SAMPLE * n:
                placed = count_pairs(means, weights, n_case, each_sample) / (2 * rivals)
            else:
                means *= weights[..., None]
                scores = means[0] - means[1]
                placed = placements(cohort.truth, scores.T) if each_sample else _sorted_aucs(scores, n_case)
            placed[:, counts[0] + counts[1] == 0] = np.nan
            yield placed


def _sorted_aucs(scores: np.ndarray, n_case: int) -> np.ndarray:
    cases, controls = (
        np.sort(scores[:, :n_case]),
        np.full((len(scores), scores.shape[1] - n_case + 1), np.nan),
    )
    controls[:, :-1] = scores[:, n_case:]
    controls[:, :-1].sort()
    return count_sorted(cases, controls) / (2 * n_case * (scores.shape[1] - n_case))
