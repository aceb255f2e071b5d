"""A table of inputs from hospital records: each one's value closest to the index time, within its window."""

from dataclasses import dataclass, replace
from typing import ClassVar

import msgspec
import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.times import DAY, HOUR, MILLISECONDS
from pysepsis.outcome import find_column
from pysepsis.result import Result
from pysepsis.risk.columns import NO_RESULT, as_text, count_reasons, first_reason, names_by_row
from pysepsis.risk.encounters import (
    Encounters,
    IndexLike,
    encounters_of,
    index_inputs,
    record_counts,
    resolve_index,
    run_of,
    unmapped_codes,
    with_columns,
)
from pysepsis.risk.layout import Cells
from pysepsis.risk.mapping import MappingLike, Outcome, load_mapping
from pysepsis.risk.records import Records
from pysepsis.risk.sources import RecordsLike
from pysepsis.risk.timeline import Timeline

_DERIVED_FROM = {
    "age": ("birth",),
    "lymphocytes": ("lymphocytes_percent", "wbc"),
    "neutrophils": ("neutrophils_percent", "wbc"),
}
_YEAR = 365.25 * DAY
# More births than this after the index time are not slips, but 1955 read as 2055.
_STRAY_BIRTHS = 0.01


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RiskFeatures(Result):
    """Inputs at each index time.

    Attributes
    ----------
    features
        A row for each index time: `patient`, `index_time`, the other columns of the index table, a column
        for each input, and `no_result`, which says why a row gets no result.
    offsets
        When each value was taken, in hours from the index time.
    inputs
        For each input: its unit, its records and those set aside, its window, and the share of rows that
        have it.
    no_results
        The rows without a result, by reason.
    unmapped
        The codes or columns that stand for no input.
    """

    report: ClassVar[str] = "risk_records.features_report"
    features: pd.DataFrame
    offsets: pd.DataFrame
    inputs: pd.DataFrame
    no_results: pd.DataFrame
    unmapped: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        return self.features

    @property
    def finding(self) -> str:
        count, lacking = len(self.features), self.no_results["n"].sum()
        finding = (
            f"{len(self.inputs)} inputs were read at {self.run.settings['index']}. {count - lacking:,} of "
            f"{count:,} rows have all that is required."
        )
        return finding + (
            f" The commonest reason for no result: {self.no_results['reason'][0]}." if lacking else ""
        )


def extract_risk_features(
    records: RecordsLike,
    index: IndexLike | None = None,
    mapping: MappingLike = "immunoscore",
    *,
    day_first: bool | None = None,
) -> RiskFeatures:
    """Turn time-stamped hospital records into a table of inputs for a risk score.

    Each input is the value closest to the index time within its window: by default from 24 hours before to
    3.5 hours after for laboratory tests, and from 6 hours before for vital signs. Nothing later is used.
    A patient who lacks a required input gets no result, with the reason.

    Parameters
    ----------
    records
        A table, a file, a folder, or several of them. A long table has the columns patient, time, code,
        value and perhaps unit. A wide one has patient, time, and a column for each input.
    index
        When to read the inputs. A table or file with the columns patient and time, whose other columns are
        carried along; the result of `label_sepsis`; a number of hours, the same for everyone; or an event,
        whose first record counts. By default the mapping's, which is "blood_culture".
    mapping
        A TOML file that maps your columns, codes and units to inputs, or a preset: "immunoscore" (the 22
        inputs under their own names), "mimic3", "mimic4_meds" or "physionet2019".
    day_first
        Whether 01/02/2024 is in February. Needed only when no date in the column settles it.

    Returns
    -------
    RiskFeatures
        Its `features` is the table that `fit_risk_score` and a model's `predict` take.
    """
    rules = load_mapping(mapping, day_first)
    index, names = resolve_index(index, rules), list(dict.fromkeys(rules.features))
    wanted = {*names, *(other for name in names for other in _DERIVED_FROM.get(name, ()))}
    wanted |= index_inputs(index, rules) | ({rules.outcome.event} if rules.outcome else set())
    until = np.inf
    if isinstance(index, int | float):
        latest = max((rules.window(name)[1] for name in names), default=0)
        until = np.rint(index * MILLISECONDS[rules.time_unit or "hours"]) + np.rint(latest * HOUR)
    found = Records(records, rules, wanted, besides=index, until=until)
    encounters = encounters_of(index, found)
    values, offsets = {}, {}
    for name in names:
        values[name], offsets[name] = _feature(name, found, encounters)
    given = [find_column(encounters.table, name) for name in names if rules.inputs[name].window == "static"]
    table = encounters.table.drop(columns=[column.name for column in given if column is not None])
    missing = np.isnan(np.column_stack(list(values.values())))
    reasons = [
        encounters.reasons,
        names_by_row(missing & np.isin(names, rules.required), names, "lacks "),
        np.where(missing.all(axis=1), "lacks every input", ""),
    ]
    if rules.outcome:
        label, early = _label(rules.outcome, found, encounters)
        values[rules.outcome.name] = label
        reasons.insert(1, np.where(early, f"{rules.outcome.name} began by the index time", ""))
    reason = first_reason(*reasons)
    inputs = record_counts(found, names).assign(
        window_start=[rules.window(name)[0] for name in names],
        window_end=[rules.window(name)[1] for name in names],
        required=np.isin(names, rules.required),
        available=1
        - missing[encounters.reasons == ""].sum(axis=0) / max((encounters.reasons == "").sum(), 1),
    )
    notes = list(found.notes)
    if absent := inputs.index[missing.all(axis=0)].tolist():
        notes.append(f"No row has {listing(absent, 22)}. If the records do, add the codes to the `mapping`.")
    return RiskFeatures(
        features=with_columns(replace(encounters, table=table), values | {NO_RESULT: as_text(reason)}),
        offsets=pd.DataFrame(offsets),
        inputs=inputs,
        no_results=count_reasons(reason),
        unmapped=unmapped_codes(found),
        notes=tuple(notes),
        run=run_of(found, encounters, mapping, outcome=rules.outcome and msgspec.to_builtins(rules.outcome)),
    )


def _feature(name: str, records: Records, encounters: Encounters) -> tuple[np.ndarray, np.ndarray]:
    spec, window = records.mapping.inputs[name], records.mapping.window(name)
    values, offsets = _timeline(name, records).closest(encounters.patient, encounters.time, window)
    if spec.event:
        return np.where(encounters.reasons == "", ~np.isnan(values), np.nan), offsets
    if spec.window == "static":
        for other in _timeless(name, records, encounters):
            values = np.where(np.isnan(values), other, values)
    return values, offsets


def _timeline(name: str, records: Records) -> Timeline:
    """An input's records. A share of the white count stands in where no absolute count has that time."""
    own = records[name]
    if records.mapping.inputs[name].event:
        return own.delayed()
    if name not in ("lymphocytes", "neutrophils"):
        return own
    percent = records[f"{name}_percent"]
    percent = percent.where(np.isnan(own.at(percent)))
    return Timeline.merge(own, percent.with_values(percent.values * records["wbc"].at(percent) / 100))


def _timeless(name: str, records: Records, encounters: Encounters) -> list[np.ndarray]:
    """What the index table, a table without times, and a date of birth say of a static input."""
    sources = []
    if (column := find_column(encounters.table, name)) is not None:
        sources.append(records.measurements(Cells(name, np.arange(len(column)), column, ""), "the index"))
    if name in records.timeless:
        by_patient = records.timeless[name].drop(-1, errors="ignore").groupby(level=0)
        if (differs := by_patient.nunique() > 1).any():
            raise InputError(
                f"Patient {records.ids[differs.idxmax()]} has several values of {name} in a table without "
                f"times. Give them times, or put {name} in the `index` table."
            )
        sources.append(by_patient.first().reindex(encounters.patient).to_numpy())
    if name == "age":
        sources.append(_age_from_birth(records, encounters))
    return sources


def _age_from_birth(records: Records, encounters: Encounters) -> np.ndarray:
    age = (encounters.time - records["birth"].first(len(records.ids))[0][encounters.patient]) / _YEAR
    if (unborn := age < -1).sum() > _STRAY_BIRTHS * (~np.isnan(age)).sum():
        raise InputError(
            f"{unborn.sum():,} dates of birth, such as that of patient "
            f"{records.ids[encounters.patient[unborn.argmax()]]}, lie after the index time. Give years four "
            "digits."
        )
    age = np.minimum(age, records.mapping.oldest or np.inf).round(2)
    low, high = records.mapping.inputs["age"].range
    return np.where((age >= low) & (age <= high), age, np.nan)


def _label(outcome: Outcome, records: Records, encounters: Encounters) -> tuple[np.ndarray, np.ndarray]:
    """Whether the onset falls within the horizon, and whether it had already come."""
    if outcome.event not in records.counts:
        raise InputError(f"The records have no {outcome.event}, from which the `mapping` takes the outcome.")
    first = records[outcome.event].first(len(records.ids))[0][encounters.patient]
    hours = (first - encounters.time) / HOUR + outcome.delay
    return np.where((hours <= 0) | (encounters.reasons != ""), np.nan, hours <= outcome.horizon), hours <= 0
