"""The TOML file that says which of the user's codes and units are which inputs."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import msgspec

from pysepsis.errors import InputError, listing
from pysepsis.io.tables import PathLike
from pysepsis.io.text import read_text
from pysepsis.outcome import level_key
from pysepsis.risk.columns import name_key

PRESETS = ("immunoscore", "mimic3", "mimic4_meds", "physionet2019")
type MappingLike = PathLike | Mapping[str, Any]
type Names = str | list[str]
_POWER_OF_TEN = re.compile(r"^[x×*]?10[*e^]?(?=[39]/)")


class Input(msgspec.Struct, forbid_unknown_fields=True):
    """A measurement in one unit or, with `event`, something that happened.

    Values that name no unit are `recorded_in` that one. If it is not given either, their median must not
    pass `highest_median`.
    """

    unit: str = ""
    range: tuple[float, float] = (-1e300, 1e300)
    window: str | tuple[float, float] = "lab"
    units: dict[str, float | tuple[float, float]] = {}
    codes: list[str | int] | dict[str, str] = []
    pattern: str = ""
    unless: str = ""
    event: bool = False
    or_percent: bool = False
    recorded_in: str = ""
    highest_median: float = 1e300

    def matches(self, code: str) -> bool:
        excluded = self.unless and re.search(self.unless, code, re.IGNORECASE)
        return bool(re.search(self.pattern, code, re.IGNORECASE)) and not excluded

    def conversion(self, unit: str) -> tuple[float, float] | None:
        """The factor and shift from that unit to the input's own, if it is known."""
        known = {"": 1.0, unit_key(self.unit): 1.0} | {unit_key(name): to for name, to in self.units.items()}
        found = known.get(unit_key(unit) or unit_key(self.recorded_in), None if self.unit else 1.0)
        return (found, 0.0) if isinstance(found, float) else found


class Columns(msgspec.Struct, forbid_unknown_fields=True):
    """A table's columns. Of several names, the first that has a value counts. None means the usual name."""

    patient: str = "patient"
    time: Names = "time"
    end: str | None = None
    code: str | None = None
    value: Names | None = None
    unit: str | None = None
    code_pattern: str = ""
    each_row: str = ""
    skip: dict[str, str] = {}


class Outcome(msgspec.Struct, forbid_unknown_fields=True):
    """A label: whether the first `event`, plus `delay` hours, falls within `horizon` hours of the index."""

    event: str
    name: str = "sepsis"
    delay: float = 0
    horizon: float = 24


class RecordMapping(msgspec.Struct, forbid_unknown_fields=True):
    features: list[str]
    required: list[str]
    index: str | float
    windows: dict[str, tuple[float, float]]
    inputs: dict[str, Input]
    columns: Columns = msgspec.field(default_factory=Columns)
    tables: dict[str, Columns] = {}
    outcome: Outcome | None = None
    time_unit: Literal["seconds", "minutes", "hours", "days"] | None = None
    day_first: bool | None = None
    oldest: float | None = None

    def window(self, name: str) -> tuple[float, float]:
        window = self.inputs[name].window
        return self.windows[window] if isinstance(window, str) else window

    def input_finder(self) -> Callable[[Any], tuple[str, str] | None]:
        """A function from a code or a column's name to its input, with the unit that the mapping gives it."""
        listed = {
            level_key(code): (name, spec.codes[str(code)] if isinstance(spec.codes, dict) else "")
            for name, spec in self.inputs.items()
            for code in spec.codes
        }
        own = {name_key(name): (name, "") for name in self.inputs}
        patterns = {name: spec for name, spec in self.inputs.items() if spec.pattern}

        def find(code: Any) -> tuple[str, str] | None:
            matches = ((name, "") for name, spec in patterns.items() if spec.matches(str(code)))
            return listed.get(level_key(code)) or own.get(name_key(code)) or next(matches, None)

        return find


def unit_key(unit: str) -> str:
    """What the spellings of one unit share: "µmol/l" and "umol/L"; "x10⁹/L" and "10*9/L"."""
    text = "".join(unicodedata.normalize("NFKC", unit.replace("º", "")).casefold().split())
    text = text.replace("μ", "u").replace("mcg", "ug").replace("°", "").replace("deg.", "deg")
    return _POWER_OF_TEN.sub("10^", text).replace("ugkgmin", "ug/kg/min")


def preset_text(name: str) -> str:
    return (files("pysepsis.data") / "risk" / f"{name}.toml").read_text(encoding="utf-8")


def load_mapping(source: MappingLike = PRESETS[0], day_first: bool | None = None) -> RecordMapping:
    """A preset, a TOML file or its contents, laid over the preset that it `extends`."""
    where = "The mapping" if isinstance(source, Mapping) else str(source)
    try:
        settings: dict[str, Any] = _settings(source) | ({} if day_first is None else {"day_first": day_first})
        columns, tables = settings.get("columns", {}), settings.get("tables") or {}
        settings["tables"] = {name.casefold(): columns | table for name, table in tables.items()}
        mapping = msgspec.convert(settings, RecordMapping)
        _check(mapping)
    except (ValueError, TypeError, AttributeError, re.error) as error:
        if isinstance(error, InputError):
            raise
        problem = str(error).replace("`", "'")
        raise InputError(f"{where} is not a usable mapping: {problem}. Correct it.") from error
    return mapping


def _settings(source: MappingLike) -> dict[str, Any]:
    if isinstance(source, Mapping):
        own = msgspec.to_builtins(dict(source), enc_hook=lambda array: array.tolist())
    elif source in PRESETS:
        own = tomllib.loads(preset_text(str(source)))
    elif Path(source).is_file():
        own = tomllib.loads(read_text(Path(source)))
    else:
        raise InputError(f"`mapping` is {source}, which is neither a file nor one of {listing(PRESETS)}.")
    if source == PRESETS[0]:
        return own
    if (parent := own.pop("extends", PRESETS[0])) not in PRESETS:
        raise ValueError(f"it extends {parent!r}, which is not one of {listing(PRESETS)}")
    base = _settings(parent)
    inputs = own.get("inputs", {})
    for name in inputs.keys() & base["inputs"].keys():
        _keep_unit(name, base["inputs"][name], inputs[name])
    if "features" in own:
        base["required"] = [name for name in base["required"] if name in own["features"]]
    base["features"] += [
        name for name in inputs if name not in base["inputs"] and not inputs[name].get("event")
    ]
    return _laid_over(base, own)


def _keep_unit(name: str, preset: dict[str, Any], own: dict[str, Any]) -> None:
    """SOFA's thresholds are in the preset's unit, so a `unit` laid over it only says what the records use."""
    if "unit" not in own or "unit" not in preset:
        return
    own["recorded_in"] = own.pop("unit")
    spec = msgspec.convert(_laid_over(preset, own), Input)
    if (conversion := spec.conversion("")) is None:
        raise ValueError(f"the unit of {name} is not {listing([spec.unit, *spec.units])}, or under its units")
    if "range" in own:
        own["range"] = [round(end * conversion[0] + conversion[1], 8) for end in spec.range]


def _laid_over(base: Any, own: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    return base | {key: _laid_over(base.get(key), value) for key, value in own.items()}


def _check(mapping: RecordMapping) -> None:
    layouts = (mapping.columns, *mapping.tables.values())
    named = {*mapping.features, *(layout.each_row for layout in layouts if layout.each_row)}
    if unknown := (named | ({mapping.outcome.event} if mapping.outcome else set())) - mapping.inputs.keys():
        raise ValueError(f"it names {listing(sorted(unknown))}, which is not among its inputs")
    if strays := set(mapping.required) - set(mapping.features):
        raise ValueError(f"{listing(sorted(strays))} is required and is not among its features")
    if mapping.outcome and mapping.outcome.event in mapping.features:
        raise ValueError(f"{mapping.outcome.event} is both the outcome and a feature")
    for layout in layouts:
        list(map(re.compile, layout.skip.values()))
        if layout.code_pattern and "code" not in re.compile(layout.code_pattern).groupindex:
            raise ValueError("code_pattern needs a group (?P<code>...)")
    owners: dict[str, str] = {}
    for name, spec in mapping.inputs.items():
        list(map(re.compile, (spec.pattern, spec.unless)))
        if isinstance(spec.window, str) and spec.window not in mapping.windows:
            raise ValueError(f"the window of {name} is not one of {listing(mapping.windows)}")
        if (
            not spec.range[0] <= spec.range[1]
            or not -1e6 < mapping.window(name)[0] <= mapping.window(name)[1] < 1e6
        ):
            raise ValueError(
                f"the range and the window of {name} must each be a lower and then a higher number"
            )
        for code in spec.codes:
            if owners.setdefault(level_key(code), name) != name:
                raise ValueError(f"the code {code} stands for both {owners[level_key(code)]} and {name}")
