"""What a reader finds in a file, before it is normalised and its features become genes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.gene_columns import refuse_text

# For the `text` of `read_table`.
ALL_COLUMNS = frozenset(range(2**12))
# Rows that count the reads which went to no gene.
UNASSIGNED = (
    r"(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_EXTENSIONS = re.compile(
    r"([._]?(Aligned[.\w]*|ReadsPerGene)\.out)?(\.(sorted|bam|sam|cel|txt|tsv|csv|tab|counts?|xlsx?|gz))*$",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Assay:
    """`values` is samples × features, and `scale` is None unless the format settles it.

    `symbols` gives the gene of each feature, where the file does. Raw intensities have the scale "raw",
    and may come with `detection` p-values and the names of the `controls` among their probes.
    """

    values: pd.DataFrame
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)
    scale: str | None = None
    symbols: pd.Series | None = None
    offset: float | None = None
    platform: str | None = None
    processing: str = ""
    detection: pd.DataFrame | None = None
    controls: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str, **changes: object) -> Assay:
        return replace(self, notes=(*self.notes, *notes), **changes)  # type: ignore[arg-type]


class NoExpressionError(InputError):
    """The source describes its `samples`, and their values are elsewhere."""

    def __init__(self, message: str, samples: pd.DataFrame | None = None) -> None:
        super().__init__(message)
        self.samples = samples


def sample_name(file: str | Path) -> str:
    """The sample that a file holds: GSM1 for raw/GSM1_liver.CEL.gz, and A for bam/A.sorted.bam."""
    name = re.split(r"[/\\]", str(file))[-1]
    accession = re.match(r"GSM\d+(?![A-Za-z0-9])", name, re.I)
    return accession[0].upper() if accession else _EXTENSIONS.sub("", name, 1) or name


def sample_names(files: Sequence[str | Path]) -> pd.Index:
    """A name for each file's sample, no two alike."""
    names = pd.Index([sample_name(file) for file in files], name="sample")
    if names.has_duplicates:
        twins = [str(file) for file, twin in zip(files, names.duplicated(keep=False), strict=True) if twin]
        raise InputError(f"{listing(twins, 4)} hold samples of the same name. Keep one, or rename them.")
    return names


def as_numbers(table: pd.DataFrame, where: str) -> np.ndarray:
    """A table's cells as floats, unless one of them is text."""
    for i, dtype in enumerate(table.dtypes):
        if dtype.kind not in "iuf" and table.iloc[:, i].notna().any():
            refuse_text(table.iloc[:, i], where)
    return table.to_numpy(dtype=float, na_value=np.nan)


def column_key(name: object) -> str:
    """A column's name in lower case, with underscores between its words."""
    return re.sub(r"[\W_]+", "_", str(name).lower()).strip("_")


def first_column(table: pd.DataFrame, *keys: str) -> pd.Series | None:
    """The first column that has one of the `column_key`s, in their order, and holds anything."""
    names = [column_key(name) for name in table.columns]
    columns = (table.iloc[:, i] for key in keys for i, name in enumerate(names) if name == key)
    return next((column for column in columns if column.notna().any()), None)
