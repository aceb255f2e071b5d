"""Sample sheets: matching one to the data, selecting samples, and recoding a column into `group`.

A condition is COLUMN=PATTERN, COLUMN!=PATTERN, or a comparison such as age>=18. A pattern is one level
or several between bars, in which * stands for any text. Letter case and outer spaces do not count.
"""

import operator
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.assay import column_key, sample_name
from pysepsis.io.cohorts import cohort_from_table
from pysepsis.outcome import find_column, get_column, level_key, tidy_levels

_CONDITION = re.compile(r"(.+?)(!=|>=|<=|==?|<|>)(.*)", re.S)
_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_FILE = r"(?i).*\.(cel|bam|txt|tsv|tab|counts?)(\.gz)?"
# A column with more levels than this names samples rather than groups.
_MOST_LEVELS = 12


def match_sheet(ids: pd.Index, sheet: pd.DataFrame, name: str) -> tuple[np.ndarray, pd.DataFrame]:
    """The positions among `ids` that the sheet describes, and its rows for them.

    Any of its columns may hold the ids, or the names of the files that they came from.
    """
    if not pd.api.types.is_integer_dtype(sheet.index):
        sheet = sheet.drop(columns="sample", errors="ignore").reset_index(names="sample")
    sheet = sheet.reset_index(drop=True).rename(
        columns=lambda c: "sample" if column_key(c) == "sample" else c
    )
    files = [cells for _, cells in sheet.astype("str").items() if cells.str.fullmatch(_FILE).all()]
    stems = {f"stem {i}": cells.map(sample_name) for i, cells in enumerate(files)}
    if stems and ids.str.fullmatch(_FILE).all():
        ids = ids.map(sample_name)
    positions = pd.DataFrame({"position": np.arange(len(ids))}, ids.rename("sample"))
    joined = cohort_from_table(positions, sheet.assign(**stems), name=name, scale="linear")
    rows = joined.samples.drop(columns=list(stems), errors="ignore")
    if list(rows.columns).count("sample") == 1 and sheet["sample"].is_unique and not sheet["sample"].hasnans:
        # What matched is a title or a file's name, and the sheet has ids of its own.
        rows = sheet.set_index("sample").loc[rows["sample"]]
    return joined.expression["position"].to_numpy(dtype=int), rows.set_axis(rows.index.astype(str))


def selected(samples: pd.DataFrame, conditions: Sequence[str], where: str) -> np.ndarray:
    """Which samples meet every condition."""
    keep = np.logical_and.reduce([_meets(samples, condition, where, "select") for condition in conditions])
    if not keep.any():
        raise InputError(f"No sample of {where} meets {' and '.join(conditions)}. Loosen `select`.")
    return keep


def grouped(samples: pd.DataFrame, rules: Sequence[str], where: str) -> pd.Series:
    """Each sample's group: a column as it is, or by rules NAME:CONDITION. Missing where no rule holds."""
    if len(rules) == 1 and not _CONDITION.fullmatch(rules[0]):
        return tidy_levels(column_of(samples, rules[0], where, "group"))
    groups = pd.Series(None, samples.index, dtype="str")
    for rule in rules:
        name, _, condition = (part.strip() for part in rule.partition(":"))
        if not name or not condition or "=" in name:
            raise InputError(
                f"`group` is {rule!r}. Give one column, or rules such as sepsis:diagnosis=*shock*."
            )
        members = _meets(samples, condition, where, "group")
        if (torn := members & groups.notna() & (groups != name)).any():
            raise InputError(
                f"The rules of `group` put {listing(groups.index[torn], 4)} in both {groups[torn].iloc[0]} "
                f"and {name}. Narrow one of them."
            )
        groups[members] = name
    return groups


def column_of(samples: pd.DataFrame, name: str, where: str, argument: str) -> pd.Series:
    """A column by its name, or by the name that it had before it was tidied. "sample" is the ids."""
    for spelling in (name, column_key(name)):
        if (column := find_column(samples, spelling)) is not None:
            return column
    if column_key(name) == "sample":
        return samples.index.to_series()
    return get_column(samples, name, where=where, argument=argument)


def _meets(samples: pd.DataFrame, condition: str, where: str, argument: str) -> np.ndarray:
    if not (parts := _CONDITION.fullmatch(condition)):
        raise InputError(
            f"`{argument}` has {condition!r}; write COLUMN=LEVEL, COLUMN!=LEVEL or COLUMN>=NUMBER."
        )
    column, sign, wanted = column_of(samples, parts[1].strip(), where, argument), parts[2], parts[3]
    if sign in _COMPARISONS:
        numbers, bound = pd.to_numeric(column, errors="coerce"), pd.to_numeric(wanted, errors="coerce")
        if len(text := column[numbers.isna() & column.notna()]) or np.isnan(bound):
            raise InputError(f"`{argument}` has {condition!r}, and {[*text, wanted][0]!r} is not a number.")
        return _COMPARISONS[sign](numbers, bound).to_numpy(dtype=bool)
    keys = column.astype(object).map(level_key, na_action="ignore").fillna("")
    meets = np.zeros(len(column), dtype=bool)
    for pattern in wanted.split("|"):
        glob = re.sub(r"[\[?]", r"[\g<0>]", level_key(pattern))
        found = keys.isin([key for key in keys.unique() if fnmatchcase(key, glob) and (key or not glob)])
        if not found.any():
            raise InputError(
                f"Column {column.name!r} of {where} has no level {pattern.strip()!r}; it has "
                f"{listing(column.dropna().unique(), 12)}. Correct `{argument}`."
            )
        meets |= found.to_numpy()
    if sign != "!=":
        return meets
    # A sample without a diagnosis is not thereby a control.
    return ~meets & (keys != "").to_numpy() if argument == "group" else ~meets


def column_levels(samples: pd.DataFrame) -> pd.DataFrame:
    """A row for each `column`, with its `levels` and their counts in words."""
    rows = []
    for name, column in samples.items():
        counts = tidy_levels(column).value_counts()
        if len(counts) <= _MOST_LEVELS and (counts > 1).any():
            levels = ", ".join(f"{_short(level)} ({count})" for level, count in counts.items())
        elif len(counts) and column.dtype.kind in "iuf":
            levels = f"{column.min():g} to {column.max():g}"
        else:
            levels = f"{len(counts):,} values: {listing((_short(level, 30) for level in counts.index), 3)}"
        missing = len(column) - counts.sum()
        rows.append((str(name), levels + (f"; {missing} missing" if missing else "")))
    return pd.DataFrame(rows, columns=["column", "levels"])


def _short(level: str, width: int = 60) -> str:
    return level if len(level) <= width else f"{level[: width - 3]}..."
