"""Recorded values as numbers in their input's unit, and the signs that they are in another."""

import numpy as np

from pysepsis.errors import InputError, listing
from pysepsis.risk.columns import numbers_in
from pysepsis.risk.layout import Cells
from pysepsis.risk.mapping import Input

_FEWEST_TO_DOUBT_A_UNIT, _FEWEST_FOR_A_MEDIAN = 3, 30


def measurements(cells: Cells, spec: Input, where: str) -> tuple[np.ndarray, dict[str, int]]:
    """The values, NaN for one that is set aside; and how many there are, and why any were."""
    name, values = cells.input, numbers_in(cells.values)
    count, readable = int(cells.values.count()), int((~np.isnan(values)).sum())
    if readable:
        values = _converted(values, cells.unit, spec, name, where)
    plausible = (values >= spec.range[0]) & (values <= spec.range[1])
    kept = int(plausible.sum())
    if count >= _FEWEST_TO_DOUBT_A_UNIT and 2 * kept < count and (readable or not cells.among_others):
        example = cells.values[cells.values.notna().to_numpy() & ~plausible].iloc[0]
        raise InputError(
            f"Most values of {name} in {where}, such as {example}, are not numbers from "
            f"{spec.range[0]:g} to {spec.range[1]:g} {spec.unit}. {_remedy(cells, spec)}, or another range."
        )
    is_assumed = not (cells.unit or spec.recorded_in)
    if is_assumed and kept >= _FEWEST_FOR_A_MEDIAN and 2 * (values > spec.highest_median).sum() > readable:
        raise InputError(
            f"The values of {name} in {where} name no unit, and their median of {np.nanmedian(values):g} is "
            f"very high for {spec.unit}. {_remedy(cells, spec)}, or in the records."
        )
    counts = {"records": count, "unreadable": count - readable, "implausible": readable - kept}
    return values if kept == readable else np.where(plausible, values, np.nan), counts


def _remedy(cells: Cells, spec: Input) -> str:
    """With the other unit in which most of the values are plausible."""

    def plausible(unit: str) -> tuple[bool, int]:
        values = _converted(numbers_in(cells.values), unit, spec, cells.input, "")
        return spec.conversion(unit) != (1, 0), int(
            ((values >= spec.range[0]) & (values <= spec.range[1])).sum()
        )

    likeliest = max(spec.units, key=plausible, default="...")
    return f'Give their unit in the `mapping`, as in {cells.input}.unit = "{likeliest}"'


def _converted(values: np.ndarray, unit: str, spec: Input, name: str, where: str) -> np.ndarray:
    if (conversion := spec.conversion(unit)) is None:
        raise InputError(
            f"{where} has {name} in {unit!r}, and the known units are {listing([spec.unit, *spec.units])}. "
            f"Add its factor to the `mapping`, under [inputs.{name}.units]."
        )
    if conversion != (1, 0):
        # Without the rounding, 100.4 °F would be a hair over 38 °C.
        values = (values * conversion[0] + conversion[1]).round(8)
    return np.where(values > spec.range[1], values / 100, values) if spec.or_percent else values
