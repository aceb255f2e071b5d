"""What the whole analysis reaches on shuffled labels."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pysepsis.maxlogistic.assessment import mean_auc
from pysepsis.maxlogistic.refit import refitted
from pysepsis.maxlogistic.tuning import Study
from pysepsis.stats.validation import Design, permutation_p_value, stream_permutations

# An early stop takes enough shuffles to describe chance, and enough that did as well as the labels.
_FEWEST_SHUFFLES, _FEWEST_AS_GOOD = 19, 10


@dataclass(frozen=True, eq=False)
class Chance:
    """The search, its tuning and its cross-validation, repeated on labels shuffled within cohorts.

    Attributes
    ----------
    p_value
        The share of shuffles, counting the real labels as one, whose held-out AUC is as high as theirs.
        Shuffling stops early once it is sure to exceed 0.1.
    auc, accuracy, largest_accuracy
        The means of the columns of `shuffles`.
    shuffles
        For each shuffle: the held-out `auc` (the mean over cohorts), the apparent `accuracy` of the panel
        chosen, and that of the largest panel allowed.
    """

    p_value: float
    auc: float
    accuracy: float
    largest_accuracy: float
    shuffles: pd.DataFrame

    @property
    def permutations(self) -> int:
        return len(self.shuffles)

    def __repr__(self) -> str:
        return (
            f"{self.permutations} shuffles: held-out AUC {self.auc:.3f}, apparent accuracy "
            f"{self.accuracy:.3f}; p = {self.p_value:.3g}"
        )


def chance_of(study: Study, held_out: np.ndarray, permutations: int, seed: int) -> Chance:
    """Shuffle until done, or until the p-value is sure to exceed 0.1 (Besag and Clifford, 1991)."""

    def analyse(design: Design, seed: int) -> tuple[float, ...]:
        shuffled = replace(study, design=design)
        nested = shuffled.nest(seed)
        largest = nested.path[max(cell for cell in nested.path if cell.search == "direct")]
        scores = (
            shuffled.apparent(refitted(shuffled, panel, shared=False)) for panel in (nested.panel, largest)
        )
        return mean_auc(design, nested.score), *(np.mean((score > 0) == design.truth) for score in scores)

    tasks = stream_permutations(analyse, study.design, permutations, seed=seed, label="Shuffling labels")
    p_value, rows = sequential_test(mean_auc(study.design, held_out), tasks, permutations)
    shuffles = pd.DataFrame(rows, columns=["auc", "accuracy", "largest_accuracy"], dtype=float)
    auc, accuracy, largest = shuffles.mean().tolist()
    return Chance(p_value, auc, accuracy, largest, shuffles)


def sequential_test(
    observed: float, shuffles: Iterable[tuple[float, ...]], most: int
) -> tuple[float, list[tuple[float, ...]]]:
    """The p-value of `observed` against the first number of each shuffle, and the shuffles that it took."""
    rows, as_good = [], 0
    for row in shuffles:
        rows.append(row)
        as_good += row[0] >= observed
        if len(rows) >= _FEWEST_SHUFFLES and as_good >= max(_FEWEST_AS_GOOD, (most + 1) / 10):
            break
    return permutation_p_value(observed, [row[0] for row in rows]) if rows else np.nan, rows
