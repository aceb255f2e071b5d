"""Dates and times as people and their systems write them."""

import re
import warnings
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pysepsis.errors import InputError

MILLISECONDS = {"seconds": 1e3, "minutes": 6e4, "hours": 3.6e6, "days": 8.64e7}
HOUR, DAY = MILLISECONDS["hours"], MILLISECONDS["days"]
type Clock = Literal["elapsed", "local", "zoned"]
CLOCKS = {"elapsed": "numbers", "local": "dates without a time zone", "zoned": "dates with a time zone"}

# Over two years of hours. Such numbers are more likely a spreadsheet's days or Unix seconds.
_MOST_BARE_HOURS = 20_000
_NUMERIC_DATE = (
    r"^(?P<one>\d{1,2})(?P<mark>[./-])\s?(?P<two>\d{1,2})[./-]\s?(?P<year>\d{4}|\d{2})(?P<rest>\D.*|)$"
)
_PLAINLY_A_DATE = re.compile(r"\s*\d{1,4}[./-](\d{1,2}|[A-Za-z]{3})[./-]\d{2,4}(\D|$)")
_ZONE = r":\d\d(?:\.\d+)?\s*(?:[AaPp][Mm]\s*)?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_NO_SUCH_MONTH = r"^\d{4}[./-](?:1[3-9]|[2-9]\d)"
_WHOLE_DATE = r"\d{1,4}[./-]\s?\d{1,2}[./-]\s?\d|^\d{8}|[^\W\d]{3}.*\d\D+\d|\d.*[^\W\d]{3}.*\d"
_FEWEST_AT_A_USUAL_TIME = 5


class Times(NamedTuple):
    """Milliseconds, NaN where missing: since 1970 for dates, or since each patient's own zero.

    `date_only` marks those that stand for a whole day, and are its first moment.
    """

    milliseconds: np.ndarray
    clock: Clock
    date_only: np.ndarray


def parse_times(
    column: pd.Series, where: str, unit: str | None = None, day_first: bool | None = None
) -> Times:
    """A column of dates, or of numbers in `unit` (hours if None). Nothing ambiguous is guessed."""
    where = f"column {column.name!r} of {where}"
    if column.dtype.kind == "m":
        return _elapsed(column.dt.total_seconds().to_numpy(), "seconds", where)
    if column.dtype.kind in "iuf":
        return _elapsed(column.to_numpy(float, na_value=np.nan), unit, where)
    if column.dtype.kind == "M":
        milliseconds = _milliseconds(column)
        at_midnight = np.full(len(column), not np.nansum(milliseconds % DAY))
        return Times(milliseconds, "zoned" if column.dt.tz else "local", at_midnight)
    with suppress(pa.ArrowInvalid):
        # ISO dates without a zone, which is what most systems write, need none of the work below.
        cells = pa.array(column.astype("str"))
        milliseconds = _milliseconds(cells.cast(pa.timestamp("us")).to_pandas())
        return _dated(milliseconds, "local", np.asarray(pc.binary_length(cells)) == len("2024-01-31"))
    codes, distinct = pd.factorize(column)
    texts = pd.Series(distinct).astype("str").str.strip().replace("", None)
    if pd.to_numeric(texts.dropna().head(20), errors="coerce").notna().all():
        numbers = pd.to_numeric(texts, errors="coerce")
        if numbers.count() == texts.count():
            return _elapsed(np.append(numbers.to_numpy(float), np.nan)[codes], unit, where)
    zoned = _matches(texts.dropna(), _ZONE)
    if zoned.any() and not zoned.all():
        raise InputError(
            f"Some times in {where} have a time zone, as {texts[zoned.idxmax()]}, and some have none, as "
            f"{texts[zoned.idxmin()]}. Write them all one way."
        )
    milliseconds = np.append(_milliseconds(_dates(texts, where, day_first)), np.nan)[codes]
    bare = np.append(~_matches(texts, ":"), False)[codes]
    return _dated(milliseconds, "zoned" if zoned.any() else "local", bare)


def holds_dates(column: pd.Series) -> bool:
    """Whether a column that may hold anything begins with dates."""
    first = column.dropna().head(20)
    return len(first) > 0 and all(_PLAINLY_A_DATE.match(str(cell)) for cell in first)


def _elapsed(values: np.ndarray, unit: str | None, where: str) -> Times:
    values = np.where(np.isfinite(values), values, np.nan)
    least = np.fmin.reduce(values, initial=np.nan)
    if unit is None and least > _MOST_BARE_HOURS:
        raise InputError(
            f"The times in {where} are numbers such as {least:.10g}, too large to be taken for hours. "
            'Write them as dates, or set time_unit in the mapping: "days" for a spreadsheet\'s serial '
            'dates, "seconds" for Unix time.'
        )
    serial_days = unit == "days" and least > _MOST_BARE_HOURS and not np.nansum(values % 1)
    milliseconds = np.rint(values * MILLISECONDS[unit or "hours"])
    return Times(milliseconds, "elapsed", np.full(len(values), serial_days))


def _dated(milliseconds: np.ndarray, clock: Clock, bare: np.ndarray) -> Times:
    """`bare` marks the cells that were written without a time of day."""
    of_day = milliseconds - np.floor(milliseconds / DAY) * DAY
    midnight, timed = of_day == 0, of_day[of_day > 0]
    bare = bare & midnight
    if not timed.size and len(np.unique(milliseconds[midnight])) > 1:
        # Databases write 00:00:00 after every cell of a column of dates.
        bare = midnight
    elif timed.size and bare.any() and (bare == midnight).all():
        # R and spreadsheets leave the time off at midnight. It is then about as common as other times.
        commonest = np.unique(timed, return_counts=True)[1].max()
        bare &= commonest < max(_FEWEST_AT_A_USUAL_TIME, bare.sum() / 2)
    return Times(milliseconds, clock, bare)


def _matches(texts: pd.Series, pattern: str) -> pd.Series:
    """As `str.contains`, which would run these patterns cell by cell in Python."""
    found = pc.match_substring_regex(pa.array(texts), pattern).fill_null(False)
    return pd.Series(np.asarray(found), texts.index)


def format_times(milliseconds: np.ndarray, clock: Clock, unit: str | None = None) -> pd.Series:
    """Times as `parse_times` reads them back: numbers in `unit`, or ISO 8601 text."""
    if clock == "elapsed":
        return pd.Series(milliseconds / MILLISECONDS[unit or "hours"])
    form = "%Y-%m-%d %H:%M:%S" + ".%f" * bool(np.nansum(milliseconds % 1000)) + "Z" * (clock == "zoned")
    return pd.Series(milliseconds.astype("datetime64[ms]")).dt.strftime(form).astype("str")


def _milliseconds(dates: pd.Series) -> np.ndarray:
    naive = dates.dt.tz_convert(None) if dates.dt.tz else dates
    return np.where(naive.isna(), np.nan, naive.to_numpy("datetime64[ms]").astype(np.int64))


def _dates(texts: pd.Series, where: str, day_first: bool | None) -> pd.Series:
    # SAS joins the date and the time with a colon.
    ordered = _year_first(texts, where, day_first).str.replace(r"([A-Za-z]\d{4}):", r"\1 ", regex=True)
    # A bare time of day, or a bare month, would be completed with today's date or the first.
    # A month past 12 would be taken for the day.
    whole = ordered.where(_matches(ordered, _WHOLE_DATE) & ~_matches(ordered, _NO_SUCH_MONTH))
    dates = pd.Series(pd.NaT, texts.index, "datetime64[us, UTC]")
    with warnings.catch_warnings(action="ignore"):
        # From the fastest to the most forgiving: ISO, AM and PM, the first cell's format, and each cell's.
        for form in ("ISO8601", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p", None, "mixed"):
            if len(rest := whole[dates.isna()].dropna()):
                found = pd.to_datetime(rest, format=form, errors="coerce", utc=True)
                dates = dates.fillna(found.dt.as_unit("us"))
    if (unread := dates.isna() & texts.notna()).any():
        raise InputError(
            f"{texts[unread.idxmax()]!r} in {where} is not a date and time. Write it as in 2024-01-31 14:05."
        )
    return dates


def _year_first(texts: pd.Series, where: str, day_first: bool | None) -> pd.Series:
    """The texts with every date such as 31/01/2024 put in ISO order. One column has one order."""
    numeric = texts[_matches(texts, _NUMERIC_DATE)]
    if numeric.empty:
        return texts
    parts = pa.table(pc.extract_regex(pa.array(numeric), _NUMERIC_DATE)).to_pandas().set_axis(numeric.index)
    first, mark, second, year, rest = (part for _, part in parts.items())
    one, two, years = (part.astype("int64[pyarrow]").astype(int) for part in (first, second, year))
    if day_first is None:
        if (one > 12).any() and (two > 12).any():
            raise InputError(
                f"The dates in {where} have the day first, as {numeric[one.idxmax()]}, and the month first, "
                f"as {numeric[two.idxmax()]}. Write them all as in 2024-01-31."
            )
        if years.between(1, 31).all() and one.nunique() < years.nunique() and (one > 12).all():
            raise InputError(f"{numeric.iloc[0]} in {where} may have the year first. Give years four digits.")
        # Dates with points have the day first wherever they are in use.
        day_first = bool((one > 12).any() or ((mark == ".").all() and not (two > 12).any()))
        if not day_first and not (two > 12).any() and (one != two).any():
            raise InputError(
                f"{numeric[(one != two).idxmax()]} in {where} could have the day or the month first, and no "
                "other date there settles it. Say which with `day_first=True` or `day_first=False`."
            )
    day, month = (first, second) if day_first else (second, first)
    year = year.mask(year.str.len() == 2, ("20" + year).where(years < 69, "19" + year))
    day, month = (part.str.pad(2, fillchar="0") for part in (day, month))
    iso = year + "-" + month + "-" + day + rest.str.lstrip(",")
    return texts.mask(texts.index.isin(numeric.index), iso)
