"""The variance of an AUC from its value and the class sizes alone, and the study size that follows."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pysepsis.errors import InputError, check_choice, check_range
from pysepsis.stats.roc.options import check_share
from pysepsis.stats.roots import bisect

type Size = float | np.ndarray


def binormal_variance(auc: float, cases: Size, controls: Size) -> Size:
    """Obuchowski (1994), for two normal distributions of equal spread."""
    squared = 2 * ndtri(auc) ** 2
    return 0.0099 * np.exp(-squared / 2) * ((5 * squared + 8) / cases + (squared + 8) / controls)


def hanley_mcneil_variance(auc: float, cases: Size, controls: Size) -> Size:
    """Hanley and McNeil (1982), for two exponential distributions."""
    two_cases, two_controls = auc / (2 - auc) - auc**2, 2 * auc**2 / (1 + auc) - auc**2
    return (auc * (1 - auc) + (cases - 1) * two_cases + (controls - 1) * two_controls) / (cases * controls)


def newcombe_variance(auc: float, cases: Size, controls: Size) -> Size:
    """Newcombe (2006): Hanley and McNeil's, with the mean class size in the numerator."""
    mean = (cases + controls) / 2
    return hanley_mcneil_variance(auc, mean, mean) * mean**2 / (cases * controls)


FORMULAS: dict[str, Callable[[float, Size, Size], Size]] = {
    "obuchowski": binormal_variance,
    "hanley-mcneil": hanley_mcneil_variance,
    "newcombe": newcombe_variance,
}


def auc_sample_size(
    auc: float, margin: float, prevalence: float, *, level: float = 0.95, formula: str | None = None
) -> pd.DataFrame:
    """How many patients a validation needs for the AUC's confidence interval to have a given half-width.

    Parameters
    ----------
    auc
        The AUC that is expected.
    margin
        The half-width of the interval, such as 0.03.
    prevalence
        The share of cases that is expected.
    level
        The confidence level.
    formula
        The variance: "obuchowski" (binormal, 1994), "hanley-mcneil" (1982) or "newcombe" (2006). By default
        all three are given. Name the one that you use in your protocol.

    Returns
    -------
    pandas.DataFrame
        A row for each `formula`, with the total `n` and the `n_case` and `n_control` expected among them.
    """
    if not 0.5 <= auc < 1:
        raise InputError(f"`auc` is {auc}; it must be at least 0.5 and below 1.")
    check_range("margin", margin, 0.0001, 0.5)
    check_share("prevalence", prevalence)
    check_share("level", level)
    if formula is not None:
        check_choice("formula", formula, FORMULAS)

    def total(name: str) -> int:
        def excess(log_n: np.ndarray) -> np.ndarray:
            variance = FORMULAS[name](auc, np.exp(log_n) * prevalence, np.exp(log_n) * (1 - prevalence))
            return ndtri((1 + level) / 2) ** 2 * variance - margin**2

        fewest = 1 / min(prevalence, 1 - prevalence)
        return int(np.ceil(np.exp(bisect(excess, np.log(fewest), 42))))

    sizes = pd.DataFrame(
        [(name, total(name)) for name in FORMULAS if formula in (None, name)], columns=["formula", "n"]
    )
    cases = (sizes["n"] * prevalence).round().astype(int)
    return sizes.assign(n_case=cases, n_control=sizes["n"] - cases)
