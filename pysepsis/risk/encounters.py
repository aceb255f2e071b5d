"""The patients and index times at which records are read."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.times import CLOCKS, MILLISECONDS, format_times
from pysepsis.outcome import as_levels, find_column
from pysepsis.result import Result, Run, checksum
from pysepsis.risk.columns import TableLike, named_table, stated_reasons
from pysepsis.risk.mapping import RecordMapping
from pysepsis.risk.records import COUNTS, Records

type IndexLike = TableLike | float


@dataclass(frozen=True, eq=False)
class Encounters:
    """A row for each index time.

    `table` has `patient`, `index_time` and any other columns of the user's. `reasons` says why a row has
    no time, and is otherwise "". `described` is the index in words.
    """

    patient: np.ndarray
    time: np.ndarray
    table: pd.DataFrame
    reasons: np.ndarray
    described: str


def resolve_index(index: IndexLike | None, mapping: RecordMapping) -> IndexLike:
    """The mapping's index if none is given, and a number where the text is one."""
    index = mapping.index if index is None else index
    if isinstance(index, str) and index not in mapping.inputs and not Path(index.partition("#")[0]).exists():
        try:
            return float(index)
        except ValueError:
            events = [name for name, spec in mapping.inputs.items() if spec.event]
            raise InputError(
                f"`index` is {index}, which is not a file, a number or an event ({listing(events)})."
            ) from None
    return index


def index_inputs(index: IndexLike, mapping: RecordMapping) -> set[str]:
    """What must be read from the records to find the index times."""
    return {index} & mapping.inputs.keys() if isinstance(index, str) else set()


def encounters_of(index: IndexLike, records: Records) -> Encounters:
    """From a table, from one time for everyone, or from each patient's first record of an event."""
    mapping, everyone = records.mapping, np.arange(len(records.ids))
    patient, extra = everyone, pd.DataFrame(index=everyone)
    lacking: str | np.ndarray
    if isinstance(index, int | float):
        if records.clock != "elapsed" or not np.isfinite(index):
            raise InputError(
                f"`index` is the number {index:g}, and the records have {CLOCKS[records.clock]}. Give a "
                "table of each patient's index time, or the name of an event."
            )
        unit = mapping.time_unit or "hours"
        time = np.full(len(everyone), np.rint(index * MILLISECONDS[unit]))
        described, lacking = f"{index:g} {unit} into each record", ""
    elif isinstance(index, str) and index in mapping.inputs:
        time, event = _first_record(index, records), index.replace("_", " ")
        if np.isnan(time).all():
            raise InputError(
                f"The records have no {index} to take the index time from. Give its codes in the `mapping`, "
                "or give `index`: a table of patients and times, or one number of hours."
            )
        described, lacking = f"each patient's first {event}", f"no {event}"
    else:
        patient, time, extra = _from_table(index, records)
        stated = stated_reasons(extra, "no_label")
        described, lacking = "the time given for each encounter", np.where(stated, stated, "no index time")
        if isinstance(index, Result):
            described = index.run.settings.get("index", described)
    ids = pd.array(np.array([*records.ids, None], object)[patient], dtype="str")
    head = pd.DataFrame({"patient": ids, "index_time": format_times(time, records.clock, mapping.time_unit)})
    if (people := find_column(extra, "patient")) is not None:
        head, extra = head.assign(patient=people), extra.drop(columns=people.name)
    reasons = np.select(
        [patient < 0, np.isnan(time), patient >= len(everyone)], ["no patient id", lacking, "no records"], ""
    )
    return Encounters(patient, time, pd.concat([head, extra], axis=1), reasons.astype(object), described)


def _first_record(name: str, records: Records) -> np.ndarray:
    """An event with only a date yields to one of that day whose time is known."""
    count = len(records.ids)
    if not records.mapping.inputs[name].event:
        return records[name].first(count)[0][:count]
    latest, slack = records[name].delayed().first(count)
    _note_midnights(slack > 0, records)
    return (latest - slack)[:count]


def _note_midnights(date_only: np.ndarray, records: Records) -> None:
    if date_only.any():
        records.notes.append(
            f"{date_only.sum():,} index times are dates without a time of day, and were taken as midnight."
        )


def _from_table(index: TableLike, records: Records) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    table, where = named_table(index)
    where, layout, known = where.replace("The table", "the index"), records.mapping.columns, len(records.ids)

    def first_of(*names: str) -> pd.Series:
        for name in names:
            if (column := find_column(table, name)) is not None:
                return column
        raise InputError(
            f"There is no column {names[0]!r} in {where}, which has {listing(table.columns, 12)}."
        )

    ids, times = first_of(layout.patient, "patient"), first_of("index_time", "time", *as_levels(layout.time))
    patient, (time, _, date_only) = records.patients(ids), records.times(times, where)
    if not ((patient >= 0) & (patient < known)).any():
        raise InputError(
            f"No patient of {where} ({listing(ids.head(3))}) is in the records ({listing(records.ids[:3])}). "
            "Write the ids the same way in both."
        )
    _note_midnights(date_only, records)
    records.checksums[where] = checksum(table)
    # Records may be kept by encounter. The index then also says whose each is, and both columns stay.
    has_both = find_column(table.drop(columns=ids.name), "patient") is not None
    return (
        patient,
        time,
        table.drop(columns=[times.name, *[ids.name] * (not has_both)]).reset_index(drop=True),
    )


def with_columns(encounters: Encounters, columns: dict[str, object]) -> pd.DataFrame:
    """The encounters' table with new columns, which must not displace the user's own."""
    if taken := [name for name in columns if find_column(encounters.table, name) is not None]:
        raise InputError(
            f"The `index` has {listing(taken)}, which is worked out here. Rename or remove it there."
        )
    return pd.concat([encounters.table, pd.DataFrame(columns)], axis=1)


def record_counts(records: Records, names: list[str]) -> pd.DataFrame:
    """Each input's unit, its records, and how many of them were set aside."""
    counts = pd.DataFrame([[records.counts[name][key] for key in COUNTS] for name in names], columns=COUNTS)
    counts.insert(0, "unit", [records.mapping.inputs[name].unit for name in names])
    return counts.set_axis(pd.Index(names, name="input"))


def unmapped_codes(records: Records) -> pd.DataFrame:
    return pd.DataFrame(records.unmapped.most_common(), columns=["code", "records"])


def run_of(records: Records, encounters: Encounters, mapping: object, **settings: Any) -> Run:
    named = Path(mapping).name if isinstance(mapping, str | Path) else mapping
    run = Run.of(mapping=named, index=encounters.described, day_first=records.mapping.day_first, **settings)
    return replace(run, inputs=records.checksums)
