"""GEO's SOFT files: series families, data sets, samples, platforms and .annot tables."""

import csv
import io
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from pysepsis.errors import InputError, listing
from pysepsis.genes.probes import ANNOTATION_KEYS
from pysepsis.io.annotation import symbols_of
from pysepsis.io.assay import Assay, as_numbers, column_key
from pysepsis.io.cells import MISSING
from pysepsis.io.delimited import check_size
from pysepsis.io.geo_samples import reading_notes, sample_table, without_table
from pysepsis.io.origins import accession_notes
from pysepsis.io.text import decode, read_bytes

_BEGIN = re.compile(rb"![a-z]+_table_begin[^\n]*\n", re.I)
_END = re.compile(rb"\n![A-Za-z]+_table_end")
_ENTITY = re.compile(r"\^(\w+)\s*=?(.*)")
_FIELD = re.compile(r"!([A-Za-z]+)_([^=]*?)\s*=(.*)")
_SAMPLE_TYPES = {"ID_REF": pa.string(), "VALUE": pa.float64()}
_DATASET_SCALES = {"count": "linear", "transformed count": "log2", "log2 ratio": "log2"}


@dataclass
class Entity:
    """One ^SAMPLE, ^PLATFORM or the like, with its table still as text."""

    kind: str
    name: str
    fields: list[tuple[str, str]] = field(default_factory=list)
    table: memoryview | None = None

    def get(self, name: str) -> str:
        return next((text for key, text in self.fields if key == name), "")


def read_entities(path: Path) -> list[Entity]:
    data = read_bytes(path)
    if b"\r" in data:
        data = data.replace(b"\r", b"" if b"\n" in data else b"\n")
    entities, position = [Entity("", "")], 0
    while True:
        begin = _BEGIN.search(data, position)
        for line in decode(data[position : begin.start() if begin else None], str(path)).split("\n"):
            if entity := _ENTITY.match(line.strip()):
                entities.append(Entity(entity[1].lower(), entity[2].strip()))
            elif pair := _FIELD.match(line.strip()):
                entities[-1].fields.append((pair[2].lower(), pair[3].strip()))
        if not begin:
            return entities
        end = _END.search(data, begin.end() - 1)
        if not end or data.find(b"\n^", begin.end() - 1, end.start()) >= 0:
            raise InputError(
                f"{path} is cut off: the table of {entities[-1].name or 'its probes'} has no end marker. "
                "Download it again."
            )
        entities[-1].table, position = memoryview(data)[begin.end() : end.start()], end.end()


def read_soft(path: Path, platform: str | None = None, *, values: bool = True) -> Assay:
    """The samples of one platform in a family, sample or data set file. Without `values`, all, as a sheet."""
    entities, where = read_entities(path), str(path)
    if any(entity.kind == "dataset" for entity in entities):
        return _dataset(entities, where)
    records = [entity for entity in entities if entity.kind == "sample"]
    if not records:
        if any(entity.table is not None for entity in entities):
            raise InputError(
                f"{where} describes a platform's probes, and has no samples. Import a series, with this file "
                "as its `annotation`."
            )
        raise InputError(f"{where} has no samples. Download the series matrix or the family file.")
    if platform or (values and any(record.table for record in records)):
        platform = choose_platform([record.get("platform_id") for record in records], platform, where)
        records = [record for record in records if record.get("platform_id") == platform]
    samples = sample_table([r.name for r in records], [r.fields for r in records], where)
    if not values:
        return Assay(pd.DataFrame(index=samples.index), samples)
    if not any(record.table for record in records):
        files = [text for e in entities if e.kind == "series" for key, text in e.fields if "suppl" in key]
        raise without_table(where, samples, files)
    if lacking := [record.name for record in records if not record.table]:
        raise InputError(f"{where} has no table for {listing(lacking)}, as its other samples have.")
    own = [e for e in entities if e.kind == "platform" and e.name == platform and e.table]
    processing, notes = reading_notes(records[0].fields)
    return Assay(
        _side_by_side([_sample_values(record, where) for record in records], where).set_axis(samples.index),
        samples,
        symbols=symbols_of(_platform_table(own[0], where)) if own else None,
        platform=platform or None,
        processing=processing,
        notes=notes + accession_notes(e.name for e in entities if e.kind == "series"),
    )


def choose_platform(platforms: Collection[str], wanted: str | None, where: str) -> str:
    """The one platform of a series, or the one that the user named."""
    present = sorted(set(platforms))
    if wanted and wanted.strip().upper() not in present:
        raise InputError(f"{where} is on {listing(present)}, not on {wanted}. Correct `platform`.")
    if not wanted and len(present) > 1:
        raise InputError(
            f"{where} has samples on {listing(present)}, whose values cannot be mixed. Import each as a "
            "cohort of its own, by naming its `platform`."
        )
    return wanted.strip().upper() if wanted else present[0]


def read_platform(path: Path) -> pd.DataFrame:
    """The ids and genes in a platform's SOFT or .annot file."""
    tables = [e for e in read_entities(path) if e.kind in ("platform", "annotation") and e.table]
    if len(tables) != 1:
        raise InputError(f"{path} has {len(tables)} tables of probes. Give the file of one platform.")
    return _platform_table(tables[0], str(path))


def _platform_table(entity: Entity, where: str) -> pd.DataFrame:
    return _frame(entity, where, lambda name: column_key(name) in ("id", *ANNOTATION_KEYS), dtype="str")


def _frame(entity: Entity, where: str, wanted: Callable[[str], bool], dtype: object) -> pd.DataFrame:
    """Some columns of an entity's table. SOFT has no quoting, and its rows may stop short."""
    try:
        return pd.read_csv(
            io.BytesIO(entity.table or b""),
            sep="\t",
            usecols=wanted,
            dtype=dtype,
            index_col=False,
            quoting=csv.QUOTE_NONE,
            keep_default_na=False,
            na_values=[*MISSING, "Null"],
            low_memory=False,
            encoding_errors="replace",
        )
    except ValueError as error:
        raise InputError(f"The table of {entity.name} in {where} cannot be read: {error}") from error


def _sample_values(record: Entity, where: str) -> pd.Series:
    # Arrow is several times faster, and takes any table that is in good order.
    with suppress(pa.ArrowException):
        ids, values = pyarrow.csv.read_csv(
            pa.py_buffer(record.table),
            pyarrow.csv.ReadOptions(use_threads=False),
            pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
            pyarrow.csv.ConvertOptions(column_types=_SAMPLE_TYPES, include_columns=list(_SAMPLE_TYPES)),
        ).columns
        return pd.Series(values.to_numpy(), pd.array(ids, dtype="str"))
    table = _frame(record, where, lambda name: name.upper() in ("ID_REF", "VALUE"), {"ID_REF": "str"})
    if [name.upper() for name in table.columns] != ["ID_REF", "VALUE"]:
        raise InputError(f"The table of {record.name} in {where} lacks the columns ID_REF and VALUE.")
    probes = pd.Index(table.iloc[:, 0].astype("str").fillna(""))
    return pd.Series(
        as_numbers(table.iloc[:, 1:].set_axis(probes), f"{record.name} in {where}")[:, 0], probes
    )


def _side_by_side(samples: list[pd.Series], where: str) -> pd.DataFrame:
    """Samples × probes, for samples that may list different probes or list them in another order."""
    probes = samples[0].index
    if not all(sample.index.equals(probes) for sample in samples):
        samples = [s.groupby(level=0, sort=False).mean() if s.index.has_duplicates else s for s in samples]
        probes = probes.append([sample.index for sample in samples]).unique()
        check_size(len(probes), len(samples), where)
        samples = [sample.reindex(probes) for sample in samples]
    return pd.DataFrame(np.column_stack(samples).T, columns=probes, copy=False)


def _dataset(entities: list[Entity], where: str) -> Assay:
    """A curated data set (GDS): one table, and subsets that say what each sample is."""
    parts = [entity for entity in entities if entity.kind == "dataset"]
    table = _frame(
        parts[-1], where, lambda name: name in ("ID_REF", "IDENTIFIER") or name.startswith("GSM"),
        {"ID_REF": "str", "IDENTIFIER": "str"},
    )  # fmt: skip
    if table.shape[1] < 3 or list(table.columns[:2]) != ["ID_REF", "IDENTIFIER"]:
        raise InputError(f"The table of {where} lacks ID_REF, IDENTIFIER or its samples.")
    table = table.set_axis(pd.Index(table["ID_REF"].fillna("")).rename(None))
    records: dict[str, list[tuple[str, str]]] = {sample: [] for sample in table.columns[2:]}
    for subset in (entity for entity in entities if entity.kind == "subset"):
        for sample in records.keys() & subset.get("sample_id").split(","):
            records[sample].append(("characteristics", f"{subset.get('type')}: {subset.get('description')}"))
    samples = sample_table(list(records), list(records.values()), where)
    # Where a probe has no gene, IDENTIFIER is a GenBank accession, the probe's own id, or "--Control".
    genes = table["IDENTIFIER"]
    is_gene = ~genes.str.fullmatch(r"--.*|[A-Z]{1,2}_?\d{5,}(\.\d+)?") & (genes != table["ID_REF"])
    kind = parts[0].get("value_type")
    return Assay(
        pd.DataFrame(as_numbers(table.iloc[:, 2:], where).T, samples.index, table.index),
        samples,
        scale=_DATASET_SCALES.get(kind),
        symbols=genes[is_gene].dropna(),
        platform=parts[0].get("platform") or None,
        processing=kind,
    )
