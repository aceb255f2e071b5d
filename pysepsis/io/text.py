"""A file's text, gzipped or not, within the size that we take."""

from collections.abc import Iterator
from pathlib import Path

from bs4.dammit import UnicodeDammit
from isal import igzip, isal_zlib

from pysepsis.errors import InputError
from pysepsis.io.inputs import note_input

MAX_BYTES = 4 * 2**30
# Expression tables shrink 2 to 20 times, so a file that expands far more is not one.
MAX_EXPANSION = 200
_ANY_FILE_MAY_REACH = 64 * 2**20
_CHUNK = 2**20


def byte_limit(path: Path) -> int:
    """How large the contents of a file may be, once it is decompressed."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"{path} does not exist.")
    note_input(path)
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"{path} is {size / 2**30:.1f} GiB; the limit is {MAX_BYTES // 2**30} GiB.")
    return min(MAX_BYTES, max(_ANY_FILE_MAY_REACH, MAX_EXPANSION * size))


def read_chunks(path: Path) -> Iterator[bytes]:
    """A file's contents, decompressed if its name ends in .gz."""
    limit = byte_limit(path)
    try:
        with (igzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            while chunk := file.read(_CHUNK):
                if file.tell() > limit:
                    raise InputError(
                        f"{path} expands to more than {limit // 2**20:,} MiB, the limit for a gzip file of "
                        "its size. If it really is a table, decompress it first."
                    )
                yield chunk
    except EOFError as error:
        raise InputError(f"{path} is cut off: its gzip stream ends early. Download it again.") from error
    except (igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise InputError(f"{path} is not an intact gzip file ({error}).") from error


def decode(data: bytes, where: str) -> str:
    """Text from UTF-8, UTF-16 or Windows-1252."""
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None:
        raise InputError(f"{where} is not a text file in UTF-8, UTF-16 or Windows-1252.")
    return text


def read_bytes(path: Path) -> bytes:
    byte_limit(path)
    return b"".join(read_chunks(path)) if path.suffix.lower() == ".gz" else path.read_bytes()


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))
