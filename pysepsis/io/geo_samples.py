"""GEO's description of each sample, as a tidy table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.assay import NoExpressionError, column_key
from pysepsis.io.cells import PLAIN_NUMBER

# One record's lines, as (field, text): ("characteristics_ch1", "age: 45").
type Fields = Sequence[tuple[str, str]]

_ALWAYS = ("title", "source_name", "organism", "platform", "description", "supplementary_file")
_NEVER = re.compile(r"contact_|geo_accession|status|data_row_count|last_update_date|series_id|taxid")
_PAIR = re.compile(r"\s*([^:]*[^\W\d][^:]*):(?!//)(.*)", re.S)
_PACKED = re.compile(r"[;,]\s*(?=[A-Za-z][\w ()/-]{0,40}:\s)")
_UNKNOWN = frozenset(["", "na", "n/a", "nan", "null"])
# A comma before three digits could part thousands, and leaves its column as text.
_NUMBER = re.compile(rf"{PLAIN_NUMBER}|-?\d+,\d\d?")


def sample_table(ids: Sequence[str], records: Sequence[Fields], where: str) -> pd.DataFrame:
    """A row a sample: its title, each characteristic under its own key, and the fields that tell it apart."""
    index = pd.Index(ids, name="sample")
    if index.has_duplicates or not all(ids):
        repeated = listing(index[index.duplicated()].unique()) or "a blank id"
        raise InputError(f"{where} does not give each sample an id of its own: it has {repeated}.")
    traits = _columns([_characteristics(record) for record in records])
    fields = _columns([_fields(record) for record in records])
    fields = {name: cells for name, cells in fields.items() if name in _ALWAYS or len(set(cells)) > 1}
    leading = {name: fields.pop(name) for name in _ALWAYS[:2] if name in fields}
    traits = {f"{name}_characteristic" if name in leading else name: cells for name, cells in traits.items()}
    columns = leading | traits | {name: cells for name, cells in fields.items() if name not in traits}
    return typed_table(columns, index)


def typed_table(columns: Mapping[str, Sequence[str]], index: pd.Index) -> pd.DataFrame:
    """Columns of text, as numbers where every known cell is one. Columns with no known cell are left out."""
    typed = {}
    for name, cells in columns.items():
        known = {cell for cell in set(cells) if cell.lower() not in _UNKNOWN}
        numbers = {cell for cell in known if len(cell) < 16 and _NUMBER.fullmatch(cell)}
        if numbers and known - numbers <= {"-", "--", "."}:
            typed[name] = pd.to_numeric([c.replace(",", ".") if c in numbers else None for c in cells])
        elif known:
            typed[name] = pd.array([cell if cell in known else None for cell in cells], dtype="str")
    return pd.DataFrame(typed, index)


def _columns(records: Sequence[Iterable[tuple[str, str]]]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for row, record in enumerate(records):
        for name, text in record:
            if name not in columns:
                columns[name] = [""] * len(records)
            earlier = columns[name][row]
            columns[name][row] = f"{earlier}; {text}" if earlier and earlier != text else text
    return columns


def _characteristics(record: Fields) -> Iterable[tuple[str, str]]:
    """Each cell goes by its own key, since one absent characteristic shifts all that follow it."""
    keyless = 0
    for field, text in record:
        if text and field.startswith("characteristics"):
            channel = "_ch2" if field.endswith("ch2") else ""
            if not _PAIR.match(text):
                keyless += 1
                yield f"characteristic_{keyless}{channel}", text
            for pair in filter(None, map(_PAIR.match, _PACKED.split(text))):
                # The index is called sample, and HLA-B27+ is not HLA-B27-.
                key = column_key(pair[1].replace("+", " pos "))
                yield f"{'sample_characteristic' if key == 'sample' else key}{channel}", pair[2].strip()


def _fields(record: Fields) -> Iterable[tuple[str, str]]:
    return (
        (name, text) for field, text in record if (name := _field_name(field)) and text not in ("", "NONE")
    )


@lru_cache(256)
def _field_name(field: str) -> str:
    if field.startswith("characteristics") or _NEVER.match(field):
        return ""
    return "platform" if field == "platform_id" else re.sub(r"_(ch1|\d+)$", "", field)


def reading_notes(record: Fields) -> tuple[str, tuple[str, ...]]:
    """From one sample's record: how the submitters say they processed it, and what a user must know."""
    processing = " ".join(text for field, text in record if field == "data_processing")
    two_colour = (
        "These are two-colour arrays: the values are ratios to the other channel, not amounts of RNA."
    )
    return processing, (two_colour,) if ("channel_count", "2") in record else ()


def without_table(where: str, samples: pd.DataFrame, series_files: Sequence[str]) -> NoExpressionError:
    """The refusal of a series whose values GEO keeps in other files."""
    own = samples["supplementary_file"].dropna().tolist() if "supplementary_file" in samples else []
    files = [file for file in series_files if file and file != "NONE"] or own
    place = f"They are in {listing(files, 3)}" if files else "GEO lists no file of them; look in the SRA"
    return NoExpressionError(
        f"{where} describes {len(samples):,} samples and has no table of values, as is usual for RNA-seq. "
        f"{place}. Import the counts, with this series as `samples`.",
        samples,
    )
