"""GEO's series matrix, read a block at a time so that its text is never in memory whole."""

import re
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from pysepsis.errors import InputError, listing
from pysepsis.io.assay import Assay, as_numbers
from pysepsis.io.cells import MISSING
from pysepsis.io.delimited import check_size, parse_table
from pysepsis.io.geo_samples import reading_notes, sample_table, without_table
from pysepsis.io.origins import accession_notes
from pysepsis.io.text import decode, read_chunks

_BEGIN, _END = b"!series_matrix_table_begin", b"!series_matrix_table_end"
_LONGEST_HEAD = 2**29
# Arrow's cost for each column of a block stays small beside that of this many rows.
_BLOCK_BYTES_PER_SAMPLE = 2**13
# Parsing a block takes several times as long as decompressing it.
_PARSERS = 2
_LINE = re.compile(r' *"?!(Series|Sample)_(\w+) *"?\t?(.*)', re.S | re.I)


def read_series_matrix(path: Path, *, values: bool = True) -> Assay:
    """The probes' values and the samples. Without `values`, the samples alone."""
    chunks, where = _with_plain_newlines(read_chunks(path)), str(path)
    head, rest = _up_to_table(chunks, where)
    description, _, header = decode(head, where).rstrip("\n").rpartition("\n")
    columns = _cells(header.rstrip())[1:]
    series, fields = _description(description, len(columns), where)
    ids = next((cells for field, cells in fields if field == "geo_accession"), columns)
    if not ids or sorted(ids) != sorted(columns):
        odd = listing(sorted(set(ids) ^ set(columns))) or "none, or repeated ones"
        raise InputError(f"The table of {where} and its description differ in their samples: {odd}.")
    records = [[(field, cells[i]) for field, cells in fields] for i in range(len(ids))]
    samples = sample_table(ids, records, where).reindex(columns).rename_axis("sample")
    if not values:
        return Assay(pd.DataFrame(index=samples.index), samples)
    probes, matrix = _table(chain([rest], chunks), header, columns, head.count(b"\n"), where)
    if not len(probes):
        raise without_table(where, samples, [text for field, text in series if field == "supplementary_file"])
    processing, notes = reading_notes(records[0])
    return Assay(
        pd.DataFrame(matrix.T, samples.index, probes, copy=False),
        samples,
        platform=dict(records[0]).get("platform_id"),
        processing=processing,
        notes=notes + accession_notes(text for field, text in series if field == "geo_accession"),
    )


def _with_plain_newlines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A carriage return ends a line only in a file that has no line feeds. Otherwise it is a stray."""
    first = next(chunks, b"")
    meaning = b"" if b"\n" in first else b"\n"
    return (chunk.replace(b"\r", meaning) for chunk in chain([first], chunks))


def _up_to_table(chunks: Iterator[bytes], where: str) -> tuple[bytes, bytes]:
    """All that stands above the table's first row, and what was read beyond that."""
    text, searched = bytearray(), 0
    for chunk in chunks:
        text += chunk
        begin = text.find(_BEGIN, searched)
        searched = max(0, len(text) - len(_BEGIN)) if begin < 0 else begin
        if begin >= 0 and (header := re.compile(rb"\n\s*\S[^\n]*\n").search(text, begin)):
            return bytes(text[: header.end()]), bytes(text[header.end() :])
        if len(text) > _LONGEST_HEAD:
            break
    raise InputError(
        f"{where} is cut off, or is no series matrix: no table follows a line {_BEGIN.decode()}."
    )


def _cells(text: str) -> list[str]:
    return [cell.strip().removeprefix('"').removesuffix('"').strip() for cell in text.split("\t")]


def _description(
    text: str, count: int, where: str
) -> tuple[list[tuple[str, str]], list[tuple[str, list[str]]]]:
    """The series' fields, and the samples' with a cell for each of `count`."""
    series, samples = [], []
    # A line that does not start with "!" continues the one above.
    for line in filter(None, map(_LINE.fullmatch, re.split(r'\n(?= *"?!)', text.lstrip()))):
        kind, field, body = line[1], line[2].lower(), line[3].rstrip().replace("\n", " ")
        cells = _cells(body)
        if kind.lower() == "series":
            series.append((field, cells[0]))
            continue
        if len(cells) > count and '"\t"' in body:
            cells = _cells(re.sub(r'(?<!")\t|\t(?!")', " ", body))
        if len(cells) > count:
            raise InputError(
                f"!Sample_{field} in {where} has {len(cells)} cells for the table's {count} samples. "
                "Download the file again."
            )
        samples.append((field, cells + [""] * (count - len(cells))))
    return series, samples


def _blocks(chunks: Iterator[bytes], size: int, where: str) -> Iterator[bytes]:
    """Whole lines of the table, up to its end marker."""
    parts, length = [], 0
    for chunk in chain(chunks, [None]):
        parts.append(chunk or b"")
        length += len(parts[-1])
        if chunk is not None and (length < size or b"\n" not in chunk):
            continue
        text = b"".join(parts)
        # Looking for one byte is many times faster than looking for the marker.
        end = text.find(_END) if b"!" in text else -1
        cut = text.rfind(b"\n", 0, len(text) if end < 0 else end) + 1
        if end < 0 and chunk is None:
            raise InputError(f"{where} is cut off: its table has no line {_END.decode()}. Download it again.")
        if (block := text[:cut]).strip():
            yield block
        if end >= 0:
            # Only at its end does gzip check that the file is intact.
            for _ in chunks:
                pass
            return
        parts, length = [text[cut:]], len(text) - cut


def _table(
    chunks: Iterator[bytes], header: str, columns: list[str], line: int, where: str
) -> tuple[pd.Index, np.ndarray]:
    """Probe ids, and probes × samples. Blocks are parsed while the next is decompressed."""
    parsed: list[Future[tuple[pa.Array, np.ndarray]]] = []
    with ThreadPoolExecutor(_PARSERS) as parser:
        for block in _blocks(chunks, _BLOCK_BYTES_PER_SAMPLE * len(columns), where):
            if len(parsed) >= _PARSERS:
                parsed[-_PARSERS].result()
            parsed.append(parser.submit(_parse, block, header, len(columns), line, where))
            line += block.count(b"\n")
            check_size(line, len(columns), where)
    probes = pa.chunked_array([block.result()[0] for block in parsed], pa.string())
    matrix, end = np.empty((len(probes), len(columns))), len(probes)
    # Each block is freed as it is copied, so the values are in memory once and not twice.
    while parsed:
        values = parsed.pop().result()[1]
        matrix[end - len(values) : end], end = values, end - len(values)
    return pd.Index(probes.to_pandas(), dtype="str").fillna("").str.strip(), matrix


def _parse(block: bytes, header: str, count: int, line: int, where: str) -> tuple[pa.Array, np.ndarray]:
    names = list(map(str, range(count + 1)))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(len(block) + 1, 2**30)
            ),
            pyarrow.csv.ParseOptions(delimiter="\t"),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.float64()) | {"0": pa.string()},
                null_values=[*MISSING, "Null"],
            ),
        ).combine_chunks()
        numbers = table.drop_columns("0").to_batches()[0].to_tensor(null_to_nan=True)
        if table.num_rows == block.count(b"\n"):
            return table.column(0).chunk(0), np.array(numbers)
    except pa.ArrowInvalid, IndexError:
        pass
    # The general reader takes what a spreadsheet made of the table, or names the line at fault.
    frame = parse_table("\n" * (line - 1) + f"{header}\n{decode(block, where)}", where, text=[0])
    if frame.shape[1] != count + 1 or frame.iloc[:, 0].str.contains("\n").any():
        raise InputError(f"The rows of {where} after line {line} do not have a value for each sample.")
    frame = frame.set_axis(frame.iloc[:, 0]).iloc[:, 1:]
    return pa.array(frame.index.tolist(), pa.string(), from_pandas=True), as_numbers(frame, where)
