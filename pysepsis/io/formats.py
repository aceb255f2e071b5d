"""What kind of file or folder a source is, from its name and its first lines."""

import gzip
import re
import zlib
from collections import defaultdict
from pathlib import Path

from pysepsis.errors import InputError

_HEAD_BYTES = 2**16
_BY_NAME = {
    "archive": r".*\.(tar|tar\.gz|tgz|zip)",
    "anndata": r".*\.h5ad",
    "cel": r".*\.cel(\.gz)?",
    "cdf": r".*\.cdf(\.gz)?|.*cdf.*\.(rda|rdata)",
    "binary": r".*\.(idat|bgx|chp|rcc|eds|ixo|rds|rda|rdata|bam|fastq|fq)(\.gz)?",
    "table": r".*\.(xlsx|xlsm|xls|ods|parquet|pq)",
}
# A line, from its start, that has a cell of this name.
_HAS = r'(?=([^\n]*[\t,;])?[ "]*({})[ "]*([\t,;]|$))'
_COUNT = r' *[^\s,;]+ *[\t,; ] *"?\d+(\.0+)?"?[\t,; ]*\n[\s,;]*'
_BY_TEXT = {
    "series_matrix": r'^"?!(Series_\w+"?\t|Sample_\w+"?\t|series_matrix_table_begin)',
    "soft": r"^\^(DATABASE|SERIES|SAMPLE|PLATFORM|DATASET|Annotation)\b",
    "agilent": r'^"?FEPARAMS"?\t',
    "summary": r"\AStatus\t.*\nAssigned\t",
    "counts": rf'^"?# ?Program:featureCounts|^"?Geneid"?[\t,;]"?Chr\b|\AN_unmapped\t|\A\s*({_COUNT}){{3}}',
    "sdrf": r"(?i)^" + _HAS.format("Source Name") + r".*(Characteristics ?\[|Protocol REF)",
    "idf": r"^Investigation Title\t",
    "illumina": r'(?i)AVG_Signal[^\t,;\n]*[\t,;].*\n|Detection[._ ]?P[._ -]?val(ue)?"?[\t,;\n]',
    "qpcr": r'(?i)^"?(\* (Block|Instrument) Type|\[Results\])|^'
    + _HAS.format("c[tqpт]|c[tq][ _]value")
    + _HAS.format("pos|well|(gene|target|detector)([ _]name)?"),
}
_NOT_A_COHORT = {
    "cdf": "describes the layout of an Affymetrix chip. Import the CEL files, with this file as their `cdf`",
    "summary": "is featureCounts' summary of the reads. Import the file of counts beside it",
    "idf": "describes an ArrayExpress study. Import its data files, with its .sdrf.txt file as `samples`",
    "binary": "is in a format that pysepsis does not read. Export a table of probes or genes by samples",
}
# What a folder can hold a file a sample or a plate of, and what it must hold just one of.
_MANY, _ONE = (
    ("cel", "agilent", "counts", "qpcr"),
    ("illumina", "series_matrix", "soft", "anndata", "archive"),
)


def format_of(path: Path) -> str:
    """One of the kinds above, "folder", or "table" for any other file."""
    if path.is_dir():
        return "folder"
    if kind := next((k for k, pattern in _BY_NAME.items() if re.fullmatch(pattern, path.name, re.I)), None):
        return kind
    head = _head(path)
    return next((kind for kind, pattern in _BY_TEXT.items() if re.search(pattern, head, re.M)), "table")


def refuse_other_files(path: Path, kind: str) -> None:
    if kind in _NOT_A_COHORT:
        raise InputError(f"{path} {_NOT_A_COHORT[kind]}.")


def _head(path: Path) -> str:
    """Enough to tell formats apart by their ASCII. A file that will not open is left to its reader."""
    if not path.is_file():
        return ""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            head = file.read1(_HEAD_BYTES)
    except OSError, EOFError, zlib.error:
        return ""
    text = head.replace(b"\0", b"").decode(errors="ignore").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def contents_of(folder: Path) -> tuple[str, list[Path], dict[str, list[Path]]]:
    """The kind and the files of a folder's expression data, and its other files by kind.

    A sample sheet has the kind "samples". A cohort's own folder, or one without data, is a "table".
    """
    files = sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    if any(file.name.lower().startswith("expression.") for file in files):
        return "table", [folder], {}
    found = defaultdict(list)
    for file in files:
        kind = "samples" if file.name.lower().startswith("samples.") else format_of(file)
        # Among other files, one of ids and counts under a header is a sample's counts.
        if kind == "table" and re.match(rf"[^\n]*\n({_COUNT}){{3}}", _head(file)):
            kind = "counts"
        found[kind].append(file)
    if not (kind := next((kind for kind in (*_MANY, *_ONE) if kind in found), "")):
        return "table", [folder], {}
    if kind in _ONE and len(found[kind]) > 1:
        raise InputError(
            f"{folder} has {found[kind][0].name}, {found[kind][1].name} and perhaps more. Name one."
        )
    return kind, found.pop(kind), dict(found)
