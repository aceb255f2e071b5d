"""Which samples are patients, and which are controls. Endotypes are of the patients alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, listing
from pysepsis.outcome import Levels, as_levels, check_levels, find_column, get_column, level_key, tidy_levels

_HEALTHY = re.compile(r"^(healthy|normal|control|ctrl|hc)s?([ _-](control|donor|volunteer|subject)s?)?$")
# Not healthy enough to co-normalise by, unless the user says so, and yet no patients.
_NO_PATIENT = re.compile(r"(?<![a-z])(healthy|controls?|recovered|convalescent|(un|non.?)infected)(?![a-z])")
_CONTROL = re.compile(f"{_HEALTHY.pattern}|{_NO_PATIENT.pattern}")
_LABELS = re.compile(r"diagnosis|condition|disease|phenotype|^(status|class|label|type)$")


@dataclass(frozen=True)
class Roles:
    """The user's levels. Where none is named, "healthy" is a control, and "diabetic control" no patient."""

    case: Levels | None = None
    control: Levels | None = None
    outcome: str = "group"

    def check(self, cohorts: Sequence[Cohort]) -> None:
        cases, controls = self._keys()
        if cases & controls:
            raise InputError(f"{listing(cases & controls)} is given as both `case` and `control`.")
        lacking = [cohort for cohort in cohorts if find_column(cohort.samples, self.outcome) is None]
        named = controls or self.outcome != Roles.outcome
        if lacking and (cases or (named and len(lacking) == len(cohorts))):
            get_column(lacking[0].samples, self.outcome, where=lacking[0].name)
        for cohort in lacking:
            self._refuse_controls_elsewhere(cohort)
        check_levels([self.labels(cohort) for cohort in cohorts], case=self.case, control=self.control)

    def labels(self, cohort: Cohort) -> pd.Series:
        column = find_column(cohort.samples, self.outcome)
        return pd.Series(None, cohort.samples.index, dtype="str") if column is None else tidy_levels(column)

    def controls(self, cohort: Cohort) -> np.ndarray:
        cases, controls = self._keys()
        keys = self._keys_of(cohort)
        return (keys.isin(controls) if controls else _matches(keys, _HEALTHY) & ~keys.isin(cases)).to_numpy()

    def patients(self, cohort: Cohort) -> np.ndarray:
        cases, controls = self._keys()
        keys = self._keys_of(cohort)
        others = keys.isin(controls) | _matches(keys, _HEALTHY) | _matches(keys, _NO_PATIENT)
        return (keys.isin(cases) if cases else ~others).to_numpy()

    def notes(self, cohorts: Sequence[Cohort]) -> list[str]:
        """Who was taken for a patient, where the user did not say."""
        labels = pd.concat([self.labels(cohort) for cohort in cohorts]).fillna("unlabelled")
        kept = np.concatenate([self.patients(cohort) for cohort in cohorts])
        taken, others = (
            listing(f"{count:,} {level}" for level, count in part.value_counts().items())
            for part in (labels[kept], labels[~kept])
        )
        if as_levels(self.case) or (labels[kept].nunique() == 1 and (kept.all() or as_levels(self.control))):
            return []
        left_out = f" Given no endotype: {others}." if others else ""
        return [f"Taken as patients: {taken}.{left_out} Choose others with `case`."]

    def _refuse_controls_elsewhere(self, cohort: Cohort) -> None:
        """Without a column of labels everyone is a patient. "Normal" is also said of laboratory values."""
        for name, column in cohort.samples.select_dtypes(exclude="number").items():
            pattern = _CONTROL if _LABELS.search(level_key(name)) else re.compile(r"^healthy\b")
            if count := _matches(tidy_levels(column).fillna("").str.casefold(), pattern).sum():
                raise InputError(
                    f"{cohort.name} has no column {self.outcome!r}, and its column {name!r} has {count:,} "
                    "controls. Name the column of labels with `outcome`."
                )

    def _keys(self) -> tuple[set[str], set[str]]:
        return set(map(level_key, as_levels(self.case))), set(map(level_key, as_levels(self.control)))

    def _keys_of(self, cohort: Cohort) -> pd.Series:
        return self.labels(cohort).fillna("").map(level_key)


def _matches(keys: pd.Series, pattern: re.Pattern[str]) -> pd.Series:
    return keys.isin([key for key in keys.unique() if pattern.search(key)])
