"""The inner loops of screening: the two means of each panel, and the count of rightly ranked pairs."""

import numpy as np

from pysepsis.kernel import kernel

# Panels are compared side by side, so that the innermost loop is long however small the cohort is.
LANES = 96


@kernel(error_model="numpy")
def side_means(values: np.ndarray, signs: np.ndarray, panels: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Fill `means`, sides × panels × samples, and give the number of genes on each side, up first.

    A panel lists rows of `values`, whose last row is zeros. A row whose sign is 0 is passed over.
    """
    count, width = panels.shape
    counts, rows = np.zeros((2, count)), np.zeros(width + 4, np.uint64)
    for side in range(2):
        for p in range(count):
            size = 0
            for place in range(width):
                rows[size] = panels[p, place]
                size += signs[panels[p, place]] == 1 - 2 * side
            for place in range(size, size + 4):
                rows[place] = len(values) - 1
            counts[side, p] = size
            for i in range(values.shape[1]):
                means[side, p, i] = 0.0
            # Four genes a pass, added in the order in which a signature adds them.
            for first in range(0, size, 4):
                a, b, c, d = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
                for i in range(values.shape[1]):
                    means[side, p, i] = (
                        means[side, p, i] + values[a, i] + values[b, i] + values[c, i] + values[d, i]
                    )
            for i in range(values.shape[1]):
                means[side, p, i] /= max(size, 1)
    return counts


@kernel(inline="always")
def _wins(case: float, control: float) -> int:
    return np.int64(case > control) + np.int64(case >= control)  # type: ignore[return-value]


@kernel
def count_pairs(means: np.ndarray, weights: np.ndarray, n_case: int, each_sample: bool) -> np.ndarray:
    """Twice the pairs that each panel ranks rightly, in all or for each sample. Cases come first."""
    _, count, n = means.shape
    # No case beats the NaN that pads the controls to a multiple of four.
    scores, wins = np.full((n + 3, LANES), np.nan), np.zeros((n if each_sample else 1, count))
    tally = np.zeros((len(wins), LANES), np.int64)
    for start in range(0, count, LANES):
        lanes = min(LANES, count - start)
        for i in range(n):
            for lane in range(lanes):
                p = np.uint64(start + lane)
                scores[i, lane] = weights[0, p] * means[0, p, i] - weights[1, p] * means[1, p, i]
        for i in range(n_case):
            for j in range(n_case, n, 1 if each_sample else 4):
                if each_sample:
                    for lane in range(LANES):
                        won = _wins(scores[i, lane], scores[j, lane])
                        tally[i, lane] += won
                        tally[j, lane] += won
                else:
                    for lane in range(LANES):
                        case = scores[i, lane]
                        tally[0, lane] += (
                            _wins(case, scores[j, lane])
                            + _wins(case, scores[j + 1, lane])
                            + _wins(case, scores[j + 2, lane])
                            + _wins(case, scores[j + 3, lane])
                        )
        for i in range(len(wins)):
            for lane in range(LANES):
                if lane < lanes:
                    wins[i, start + lane] = tally[i, lane]
                tally[i, lane] = 0
    return wins


@kernel
def count_sorted(cases: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """As `count_pairs` in all, from panels × sorted scores. A NaN closes each row of controls."""
    wins = np.zeros((1, len(cases)))
    for p in range(len(cases)):
        # Two merges side by side, one for each way of breaking ties, and neither with a branch.
        i = j = k = m = total = 0
        last = cases.shape[1] - 1
        while min(i, k) <= last:
            below, tied = controls[p, j] < cases[p, min(i, last)], controls[p, m] <= cases[p, min(k, last)]
            total += j * ((i <= last) & ~below) + m * ((k <= last) & ~tied)
            i, j, k, m = i + (not below), j + below, k + (not tied), m + tied
        wins[0, p] = total
    return wins
