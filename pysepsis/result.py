"""What every analysis returns."""

import dataclasses
import platform
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from xxhash import xxh3_128

import pysepsis
from pysepsis.cohort import Cohort

_LIBRARIES = ("numpy", "pandas", "scipy", "numba", "scikit-learn")


@dataclass(frozen=True)
class Run:
    """What it takes to get a result again: settings, seed, versions and the inputs' checksums."""

    settings: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        inputs: Iterable[Cohort] | Mapping[str, Cohort | pd.DataFrame | np.ndarray] = (),
        *,
        seed: int | None = None,
        versions: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> Run:
        """`inputs` are cohorts, or tables by name; `versions` adds to ours, as for an R package."""
        named = inputs if isinstance(inputs, Mapping) else {cohort.name: cohort for cohort in inputs}
        checksums = {name: checksum(data) for name, data in named.items()}
        return cls(settings, seed, checksums, _versions() | dict(versions or {}))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """Base of the results: frozen dataclasses of plain data.

    A result names the function that lays out its report, as "module.function" under
    `pysepsis.report`, and defines `finding` and `table`. Its fields and public properties go into
    result.json and across to R, so a property must be cheap.
    """

    report: ClassVar[str]
    run: Run = field(default_factory=Run)
    notes: tuple[str, ...] = ()

    @property
    def finding(self) -> str:
        """The answer in a sentence or two."""
        raise NotImplementedError

    @property
    def table(self) -> pd.DataFrame:
        """The main table."""
        raise NotImplementedError

    def plot(self, name: str | None = None) -> Any:
        """The report's figure of that name, or its first, as a matplotlib figure."""
        from pysepsis.report.document import report_of

        return report_of(self).figure(name).render()

    def __repr__(self) -> str:
        table = self.table.rename_axis(index=None, columns=None).to_string(
            max_rows=20,
            max_cols=10,
            max_colwidth=40,
            na_rep="",
            line_width=110,
            float_format=lambda value: f"{value:.3f}" if 0.001 <= abs(value) < 100 else f"{value:.4g}",
            index=not isinstance(self.table.index, pd.RangeIndex),
        )
        notes = [textwrap.fill(f"Note: {note}", 100) for note in self.notes]
        return "\n\n".join([textwrap.fill(self.finding, 100), *([table] if len(self.table) else []), *notes])

    def _repr_html_(self) -> str:
        from pysepsis.report.document import notebook_view

        return notebook_view(self)

    def __init_subclass__(cls) -> None:
        # Keeps @dataclass from writing a repr that prints every table.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]


def members(record: Any) -> dict[str, Any]:
    """A dataclass's public fields and properties, by name."""
    names = [field.name for field in dataclasses.fields(record)]
    names += [name for name in dir(type(record)) if isinstance(getattr(type(record), name), property)]
    return {name: getattr(record, name) for name in names if not name.startswith("_")}


def checksum(data: Cohort | pd.DataFrame | np.ndarray) -> str:
    """A hash of values and labels, whatever file they came from. SHA-256 takes ten times as long."""
    digest = xxh3_128()
    if isinstance(data, Cohort):
        digest.update("\n".join([data.scale, *data.genes.tolist()]).encode())
        # A tile stays in the cache while it is turned, if the matrix lies the other way in memory.
        for rows in np.array_split(data.expression.to_numpy(), 1 + len(data) // 64):
            for tile in np.array_split(rows, 1 + len(data.genes) // 512, axis=1):
                digest.update(np.ascontiguousarray(tile).data)
        data = data.samples
    if isinstance(data, pd.DataFrame):
        digest.update("\n".join(map(str, data.columns)).encode())
        data = pd.util.hash_pandas_object(data).to_numpy()
    digest.update(np.ascontiguousarray(data).data)
    return f"xxh128:{digest.hexdigest()}"


@cache
def _versions() -> dict[str, str]:
    ours = {"pysepsis": pysepsis.__version__, "Python": platform.python_version()}
    return ours | {library: version(library) for library in _LIBRARIES}
