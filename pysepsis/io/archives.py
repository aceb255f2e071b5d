"""The files in a tar or zip archive, unpacked into one folder and nowhere else."""

import gzip
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from pysepsis.errors import InputError
from pysepsis.io.text import MAX_BYTES, MAX_EXPANSION

SUFFIXES = (".tar", ".tar.gz", ".tgz", ".zip")
MAX_FILES = 20_000
_ANY_ARCHIVE_MAY_REACH = 64 * 2**20
_LONGEST_HEADER = 2**20
# zipfile raises RuntimeError for a password or a compression that it lacks.
_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    UnicodeError,
)
type Member = tuple[str, int, Callable[[], IO[bytes] | None]]


class _Header(tarfile.TarInfo):
    """tarfile reads a long name or an extended header into memory whole, whatever size it claims."""

    def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
        if not self.isfile() and self.size > _LONGEST_HEADER:
            raise tarfile.ReadError("a header of over 1 MiB")
        return super()._proc_member(tar)  # type: ignore[misc]


def unpack(archive: Path, folder: Path) -> None:
    """Write the regular files under their base names. Links are passed over, and paths are not followed."""
    room = min(
        shutil.disk_usage(folder).free, max(_ANY_ARCHIVE_MAY_REACH, MAX_EXPANSION * archive.stat().st_size)
    )
    total = 0
    try:
        for count, (path, size, open_member) in enumerate(_members(archive), 1):
            total += size
            if count > MAX_FILES or size > MAX_BYTES or total > room:
                raise InputError(
                    f"{archive} holds more than {MAX_FILES:,} files, a file of over {MAX_BYTES // 2**30} "
                    f"GiB, or more than the {room // 2**20:,} MiB that there is room for. Unpack it, and "
                    "import the folder."
                )
            name = re.sub(r'[\0-\x1f:*?"<>|]', "_", re.split(r"[/\\]", path)[-1])
            if not name or name.startswith(".") or (source := open_member()) is None:
                continue
            if len(name.encode(errors="replace")) > 250 or (folder / name).exists():
                raise InputError(f"{archive} has two files named {name[:80]}, or too long a name.")
            with source, (folder / name).open("xb") as target:
                shutil.copyfileobj(source, target)
    except _DAMAGE as error:
        raise InputError(f"{archive} is cut off or damaged ({error}). Download it again.") from error


def _members(archive: Path) -> Iterator[Member]:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                yield entry.filename, entry.file_size, partial(zipped.open, entry)
        return
    with tarfile.open(archive, tarinfo=_Header) as tar:
        for member in tar:
            yield (
                member.name,
                member.size,
                partial(tar.extractfile, member) if member.isfile() else lambda: None,
            )
        # tarfile takes a file that stops between two members for a whole one.
        tar.fileobj.seek(tar.offset)
        if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("no end marker")
