"""Raw intensities of Illumina and Agilent arrays, and the checks that CEL files get before R sees them."""

import csv
import io
import re
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pysepsis.errors import InputError
from pysepsis.io.annotation import symbols_of
from pysepsis.io.assay import Assay, as_numbers, first_column, sample_names
from pysepsis.io.tables import read_table
from pysepsis.io.text import read_bytes, read_text

_SIGNAL = re.compile(r"[.:_ -]?AVG[_ ]Signal[.:_ -]?", re.I)
_DETECTION = re.compile(r"[.:_ -]?Detection([._ ]?P[._ -]?val(ue)?s?)?[.:_ -]?", re.I)
_ILLUMINA_IDS = ("probe_id", "id_ref", "probeid", "targetid")
_AGILENT = ["ProbeName", "ControlType", "gMedianSignal", "gBGMedianSignal"]
# A binary CEL file holds a mean, an SD and a pixel count for each cell.
_BYTES_PER_CELL = 10


def read_illumina(path: Path) -> Assay:
    """A GenomeStudio or BeadStudio probe profile, or the "non-normalized" table of a GEO series."""
    table = read_table(path)
    if _negative_controls(table).mean() > 0.5:
        raise InputError(
            f"{path} holds an Illumina array's control probes only. Import the sample probe profile, with "
            "this file as its `controls`."
        )
    signals, detection = _illumina_values(table, str(path))
    symbols = symbols_of(table.assign(id=signals.columns.to_numpy())) if table.columns.is_unique else None
    return Assay(signals, scale="raw", symbols=symbols, detection=detection)


def read_negative_controls(path: Path) -> pd.DataFrame:
    """Samples × negative control probes, from a control probe profile."""
    table = read_table(path)
    if not (negative := _negative_controls(table)).any():
        raise InputError(f"{path} has no probe whose TargetID is NEGATIVE. Give the control probe profile.")
    return _illumina_values(table[negative], str(path))[0]


def _negative_controls(table: pd.DataFrame) -> np.ndarray:
    kinds = first_column(table, "targetid")
    return (
        np.zeros(len(table), bool)
        if kinds is None
        else (kinds.astype("str").str.upper() == "NEGATIVE").to_numpy()
    )


def _illumina_values(table: pd.DataFrame, where: str) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    names = list(table.columns)
    p_values = [i for i, name in enumerate(names) if _DETECTION.search(name)]
    # Without AVG_Signal in the names, each sample's column stands before its p-values.
    signals = [i for i, name in enumerate(names) if _SIGNAL.search(name)] or [i - 1 for i in p_values]
    if not signals or -1 in signals or set(signals) & set(p_values):
        raise InputError(f"{where} has no columns of AVG_Signal, nor a signal before each Detection Pval.")
    samples = pd.Index([_SIGNAL.sub("", names[i]) for i in signals], name="sample")
    if samples.has_duplicates or "" in samples:
        raise InputError(f"{where} does not give each column of signals a sample name of its own.")
    ids = first_column(table, *_ILLUMINA_IDS)
    if ids is None and 0 in (*signals, *p_values):
        raise InputError(f"{where} has no column of probe ids. Add one, called PROBE_ID.")
    table = table.set_axis(
        pd.Index((table.iloc[:, 0] if ids is None else ids).convert_dtypes().astype("str").fillna(""))
    )

    def values(columns: list[int]) -> pd.DataFrame:
        return pd.DataFrame(as_numbers(table.iloc[:, columns], where).T, samples, table.index.rename(None))

    by_sample = {_DETECTION.sub("", names[i]): i for i in p_values}
    if samples.isin(list(by_sample)).all():
        p_values = [by_sample[sample] for sample in samples]
    return values(signals), values(p_values) if len(p_values) == len(signals) else None


def read_agilent(paths: Sequence[Path]) -> Assay:
    """One-colour Feature Extraction files: median signal less median background, as limma reads them."""
    first = _features(paths[0])
    signals = []
    for path in paths:
        features = first if path == paths[0] else _features(path)
        if not features.index.equals(first.index):
            raise InputError(
                f"{path} ({len(features):,} features) and {paths[0]} ({len(first):,}) list different "
                "probes: one is cut off, or they are of different designs. Import each design by itself."
            )
        signals.append(np.subtract(*as_numbers(features[_AGILENT[2:]], str(path)).T))
    is_control = as_numbers(first[["ControlType"]], str(paths[0]))[:, 0] != 0
    symbols = None
    if "GeneName" in first:
        # A probe without a gene has its own name a sequence's accession or its place on a chromosome there.
        genes = first["GeneName"].astype("str")
        unnamed = genes.str.fullmatch(r"(?!LINC\d)[A-Z]{1,4}_?\d{5,}.*|(lincRNA:)?chr\w+:\d.*") | (
            genes == first.index
        )
        symbols = genes[~is_control & ~unnamed].dropna()
    return Assay(
        pd.DataFrame(np.column_stack(signals).T, sample_names(paths), first.index, copy=False),
        scale="raw",
        symbols=symbols,
        controls=tuple(first.index[is_control].unique()),
    )


def _features(path: Path) -> pd.DataFrame:
    text = read_text(path)
    header = re.search(r"(?<=[\r\n])FEATURES\t[^\r\n]*", text)
    names = header[0].split("\t") if header else []
    if "rMedianSignal" in names or "rMeanSignal" in names:
        raise InputError(
            f"{path} is a two-colour array: it compares two samples, and gives no level for either. "
            "Normalise it with limma's normalizeWithinArrays, and import that table or the series matrix."
        )
    if not header or not set(_AGILENT) <= set(names):
        raise InputError(
            f"{path} lacks the FEATURES columns {', '.join(_AGILENT)} of Agilent Feature Extraction."
        )
    try:
        features = pd.read_csv(
            io.StringIO(text[header.start() :]),
            sep="\t",
            usecols=lambda name: name in (*_AGILENT, "GeneName"),
            dtype={"ProbeName": "str"},
            index_col=False,
            quoting=csv.QUOTE_NONE,
            low_memory=False,
        ).dropna(how="all")
    except ValueError as error:
        raise InputError(f"The features of {path} cannot be read: {error}") from error
    if features.empty or features[_AGILENT].iloc[-1].isna().any():
        raise InputError(f"{path} is cut off: its last feature is incomplete. Download it again.")
    return features.set_index("ProbeName").rename_axis(None)


def check_cel(path: Path) -> None:
    """Refuse a CEL file that is damaged, since affy's C code may crash on one or fill it with zeros."""
    data = read_bytes(path)
    if data.startswith(b"[CEL]"):
        whole = b"[MASKS]" in data
    elif data.startswith(b"\x40\0\0\0\x04\0\0\0") and len(data) > 24:
        rows, columns, cells, header = struct.unpack_from("<4I", data, 8)
        whole = cells == rows * columns and len(data) > header + cells * _BYTES_PER_CELL
    elif data.startswith(b"\x3b\x01"):
        whole = "Mask".encode("utf-16-be") in data[len(data) // 2 :]
    else:
        raise InputError(f"{path} is not a CEL file in text, binary or Command Console format.")
    if not whole:
        raise InputError(f"{path} is cut off before the end of its intensities. Download it again.")


def read_cdf(path: Path) -> bytes:
    """A CDF file's contents, unless it is cut off: makecdfenv would wait for the rest for ever."""
    data = read_bytes(path)
    if data.startswith(b"C\0\0\0"):
        return data
    if not data.startswith(b"[CDF]"):
        raise InputError(f"{path} is not a CDF file in text or binary format.")
    last = data[data.rfind(b"\n[") :]
    units, cells = re.search(rb"NumberOfUnits=(\d+)", data), re.search(rb"NumCells=(\d+)", last)
    has_units = units and int(units[1]) == len(re.findall(rb"\n\[Unit\d+\]", data))
    if not (has_units and cells and int(cells[1]) == len(re.findall(rb"(?m)^Cell\d+=.*\n", last))):
        raise InputError(f"{path} is cut off before its last probe set ends. Download it again.")
    return data
