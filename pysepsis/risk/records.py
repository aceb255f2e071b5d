"""Long or wide tables of time-stamped records, as a timeline for each input in that input's unit."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.times import CLOCKS, DAY, HOUR, Clock, Times, holds_dates, parse_times
from pysepsis.outcome import as_levels, find_column, level_key, refuse_ids_written_once
from pysepsis.risk.columns import NO, name_key
from pysepsis.risk.layout import ENCOUNTER, Cells, Finder, column_for, each, optional
from pysepsis.risk.mapping import Columns, RecordMapping
from pysepsis.risk.sources import RecordsLike, record_tables
from pysepsis.risk.timeline import Timeline, expand
from pysepsis.risk.units import measurements

COUNTS = ("records", "unreadable", "implausible", "unplaced")
_LONGEST_INTERVAL_HOURS = 24 * 365
_NOT_HAPPENING = {*NO, "off", "none"}


class Records:
    """The `wanted` inputs of every table. Patients are numbered in the order in which they appear.

    `counts` has each input's records, and how many of them were set aside: for a value that is not a
    number, for one out of range, or for want of a patient or a time. An event's value is how many
    milliseconds later it may have happened: 0, unless it has only a date. Measurements after `until` are
    counted, and not kept.
    """

    def __init__(
        self,
        source: RecordsLike,
        mapping: RecordMapping,
        wanted: Collection[str],
        besides: object = None,
        until: float = np.inf,
    ) -> None:
        self._until = until
        self.mapping, self._finder = mapping, Finder(mapping, wanted)
        self.ids: list[Any] = []
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.timeless: dict[str, pd.Series] = {}
        self.unmapped = self._finder.unmapped
        self.checksums: dict[str, str] = {}
        self.notes: list[str] = []
        self._numbers: dict[str, int] = {}
        self._clocks: dict[tuple[Clock, bool], str] = {}
        self._parts: dict[str, list[Timeline]] = defaultdict(list)
        for name, table, layout, checksum in record_tables(source, mapping, self._finder, besides):
            self.checksums[name] = checksum
            self._read(name, table, layout)
            # The next table is read before the loop lets go of this one.
            del table
        if not self.counts:
            raise InputError(
                f"None of the records' codes or columns ({listing(self.unmapped) or 'there are none'}) "
                "stands for an input that is needed here. Say which do in a TOML file, or name a preset, "
                "with `mapping`."
            )
        if unreadable := [name for name, counts in self.counts.items() if counts["unreadable"]]:
            self.notes.append(f"Some values of {listing(unreadable)} are not numbers, and were set aside.")
        if unplaced := sum(counts["unplaced"] for counts in self.counts.values()):
            self.notes.append(f"{unplaced:,} records lack a patient or a time, and were set aside.")
        self._timelines = {name: Timeline.merge(*self._parts.pop(name)) for name in list(self._parts)}

    def __getitem__(self, name: str) -> Timeline:
        return self._timelines.get(name) or Timeline.of()

    @property
    def clock(self) -> Clock:
        return min(self._clocks, key=lambda entry: entry[1])[0] if self._clocks else "elapsed"

    def patients(self, column: pd.Series) -> np.ndarray:
        """Each row's patient number; -1 where the id is missing."""
        codes, ids = pd.factorize(column)
        numbers = []
        for given in ids.tolist():
            if (key := level_key(given)) and key not in self._numbers:
                self._numbers[key] = len(self.ids)
                self.ids.append(key if isinstance(given, float) else str(given).strip())
            numbers.append(self._numbers.get(key, -1))
        return np.array([*numbers, -1])[codes]

    def times(self, column: pd.Series, where: str, any_zone: bool = False) -> Times:
        """On the one clock that all tables must share. `any_zone` is for dates whose hour matters little."""
        times = parse_times(column, where, self.mapping.time_unit, self.mapping.day_first)
        if np.isnan(times.milliseconds).all():
            return times
        for (clock, is_loose), other in self._clocks.items():
            if clock != times.clock and ("elapsed" in (clock, times.clock) or not (any_zone or is_loose)):
                raise InputError(
                    f"The times in column {column.name!r} of {where} are {CLOCKS[times.clock]}, and those of "
                    f"{other} are {CLOCKS[clock]}. Write them all one way."
                )
        self._clocks.setdefault((times.clock, any_zone), where)
        return times

    def measurements(self, cells: Cells, where: str) -> np.ndarray:
        """The cells in their input's own unit; NaN for one that is set aside."""
        values, counts = measurements(cells, self.mapping.inputs[cells.input], where)
        self.counts[cells.input].update(counts)
        return values

    def _read(self, where: str, table: pd.DataFrame, layout: Columns) -> None:
        for name, pattern in layout.skip.items():
            if (column := find_column(table, name)) is not None:
                table = table[~each(column, re.compile(pattern).search)]
        refuse_ids_written_once(ids := column_for(table, layout.patient, "patient", where), where)
        patient = self.patients(ids)
        has_times = any(find_column(table, name) is not None for name in as_levels(layout.time))
        spans = self._spans(table, patient, layout, where) if has_times else None
        for cells in self._finder.cells_in(table, layout, where):
            name, rows, spec = cells.input, cells.rows, self.mapping.inputs[cells.input]
            if spec.event and holds_dates(cells.values):
                time, _, date_only = self.times(cells.values, where, any_zone=name == "birth")
                self._add(cells, patient[rows], time, date_only, None, where)
            elif spec.window == "static" and not has_times:
                values = pd.Series(self.measurements(cells, where), patient[rows]).dropna()
                self.timeless[name] = pd.concat([self.timeless.get(name), values])
            else:
                start, date_only, end = spans or self._spans(table, patient, layout, where)
                end = None if end is None or name.startswith("urine") else end[rows]
                self._add(cells, patient[rows], start[rows], date_only[rows], end, where)

    def _spans(
        self, table: pd.DataFrame, patient: np.ndarray, layout: Columns, where: str
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Each row's time, whether that is only a date, and its end if rows have one."""
        start, date_only = np.full(len(table), np.nan), np.zeros(len(table), bool)
        for name in as_levels(layout.time):
            times, unknown = self.times(column_for(table, name, "time", where), where), np.isnan(start)
            date_only |= unknown & times.date_only
            np.copyto(start, times.milliseconds, where=unknown)
        if self.clock == "elapsed":
            _refuse_overlap(table, patient, start, layout, where)
        ends = optional(table, layout.end, "end", where)
        return start, date_only, None if ends is None else self.times(ends, where).milliseconds

    def _add(
        self,
        cells: Cells,
        patient: np.ndarray,
        time: np.ndarray,
        date_only: np.ndarray,
        end: np.ndarray | None,
        where: str,
    ) -> None:
        counts = self.counts[cells.input]
        if is_event := self.mapping.inputs[cells.input].event:
            happened = ~each(cells.values, lambda cell: level_key(cell) in _NOT_HAPPENING)
            values = np.where(happened, date_only * (DAY - 1), np.nan)
            counts["records"] += int(happened.sum())
        else:
            values = self.measurements(cells, where)
            if (date_only & ~np.isnan(values)).any():
                # A value with only a date may be from the day's last moment, and must not count before it.
                time = time + date_only * (DAY - 1)
                note = f"{where} has dates without times, whose values count from the end of their day."
                self.notes += [note] * (note not in self.notes)
        known = ~np.isnan(values)
        kept = known & (patient >= 0) & ~np.isnan(time)
        counts["unplaced"] += int(known.sum() - kept.sum())
        if not is_event:
            kept &= time <= self._until
        rows = slice(None) if kept.all() else kept
        patient, time, values = patient[rows], time[rows], values[rows]
        timeline = (
            Timeline.of(patient, time, values) if end is None else _hourly(patient, time, values, end[rows])
        )
        self._parts[cells.input].append(timeline)


def _refuse_overlap(
    table: pd.DataFrame, patient: np.ndarray, time: np.ndarray, layout: Columns, where: str
) -> None:
    """Hours that start anew at each stay would mix a patient's later stays into the first."""
    for name, column in table.items():
        if ENCOUNTER.fullmatch(name_key(name)) and name_key(name) != name_key(layout.patient):
            stays = pd.Series(time).groupby([patient, column.reset_index(drop=True)]).agg(["min", "max"])
            stays = stays.drop(-1, errors="ignore").sort_values("min")
            earlier = stays.groupby(level=0).shift()
            if ((stays["min"] < earlier["max"]) | (stays["min"] == earlier["min"])).any():
                raise InputError(
                    f"In {where}, the times of a patient start anew with each {name}. Give dates; or put "
                    f'patient = "{name}" under [columns] in the `mapping`, and give an `index` table that '
                    "has both that column and the patient."
                )


def _hourly(patient: np.ndarray, start: np.ndarray, values: np.ndarray, end: np.ndarray) -> Timeline:
    """Something that lasts, such as an infusion, as a record at its start, each hour, and its end."""
    hours = np.nan_to_num((end - start) / HOUR).clip(0, _LONGEST_INTERVAL_HOURS)
    owner, step = expand(np.zeros(len(hours), int), np.ceil(hours).astype(int) + 1)
    time = start[owner] + np.rint(np.minimum(step, hours[owner]) * HOUR)
    return Timeline.of(patient[owner], time, values[owner])
