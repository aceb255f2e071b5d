"""From a forest's vote to a probability, by logistic regression on its out-of-bag votes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from pysepsis.stats.logistic import fit_logistic

# Keeps a unanimous vote finite on the log-odds scale.
_MARGIN = 0.001
# Votes that carry no information may slope downwards by chance. Following them would reverse the score.
FLATTEST = 0.01


@dataclass(frozen=True)
class Calibrator:
    """The log odds of the outcome, as a rising line in the log odds of the vote."""

    intercept: float
    slope: float

    def __post_init__(self) -> None:
        if not self.slope > 0:
            raise ValueError("the calibration must rise with the vote")

    def __call__(self, vote: np.ndarray) -> np.ndarray:
        return expit(self.intercept + self.slope * _log_odds(vote))

    @classmethod
    def fit(cls, truth: np.ndarray, vote: np.ndarray) -> Calibrator:
        x = _log_odds(vote)
        intercept, slope = fit_logistic(truth, x, firth=True).coefficients
        if slope < FLATTEST:
            (intercept,), slope = fit_logistic(truth, offset=FLATTEST * x).coefficients, FLATTEST
        return cls(float(intercept), float(slope))


def _log_odds(vote: np.ndarray) -> np.ndarray:
    return logit((vote + _MARGIN) / (1 + 2 * _MARGIN))
