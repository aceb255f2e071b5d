"""Writing files: whole or not at all, and never over the user's own."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from pysepsis.errors import InputError
from pysepsis.io.cells import escape_formula
from pysepsis.io.inputs import inputs_among
from pysepsis.io.tables import PathLike

# Lists what we wrote in a folder, so that a forced rerun clears our stale files and no others.
_MANIFEST = ".pysepsis-files"
_STAGING = ".pysepsis-partial-"
_MANY_ROWS = 2000


def check_folder(folder: PathLike, force: bool = False) -> Path:
    """Refuse an output folder that is in use, before any work is done for it."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the output.")
    if not force and folder.exists() and any(not f.name.startswith(_STAGING) for f in folder.iterdir()):
        raise InputError(f"{folder} is not empty. Choose another folder, or write into it with `force=True`.")
    return folder


@contextmanager
def output_folder(folder: PathLike, force: bool = False) -> Iterator[Path]:
    """A folder to write in, whose files reach `folder` only if the block ends well."""
    folder = check_folder(folder, force).absolute()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=_STAGING, dir=folder if folder.exists() else folder.parent
    ) as temporary:
        staged = Path(temporary, "files")
        staged.mkdir()
        yield staged
        names = sorted(file.relative_to(staged).as_posix() for file in staged.rglob("*") if file.is_file())
        (staged / _MANIFEST).write_text("\n".join(names), encoding="utf-8")
        if folder.exists():
            _exchange(folder, staged, [*names, _MANIFEST], Path(temporary, "earlier"))
        else:
            staged.rename(folder)


def _exchange(folder: Path, staged: Path, names: list[str], earlier: Path) -> None:
    """Swap the earlier output for the new by renaming alone, and back again if that is cut short."""
    manifest = folder / _MANIFEST
    listed = manifest.read_text(encoding="utf-8").splitlines() if manifest.is_file() else []
    ours = [name for name in listed if (folder / name).resolve().is_relative_to(folder.resolve())]
    if taken := [name for name in names if (folder / name).is_dir()]:
        raise InputError(
            f"{folder / taken[0]} is a folder, where the output has a file. Choose another folder."
        )
    displaced = sorted(name for name in {*ours, *names} if (folder / name).is_file())
    if read := inputs_among(folder / name for name in displaced):
        raise InputError(
            f"The output would replace {read[0]}, which it was made from. Choose another folder."
        )
    tables = _cohort_files(folder, ours)
    # One cohort may replace another, and then the whole of it.
    if tables.difference(displaced) if "cohort.json" in names else tables.intersection(displaced):
        raise InputError(f"{folder} holds a cohort, which the output would spoil. Choose another folder.")
    moves = [(folder / name, earlier / name) for name in displaced]
    moves += [(staged / name, folder / name) for name in names]
    done = 0
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            done += 1
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves[:done]):
            if target.exists():
                target.replace(source)
        raise


def _cohort_files(folder: Path, ours: list[str]) -> set[str]:
    """The tables of the cohort in a folder, if it holds one. An earlier result's may have the same names."""
    expression, samples = (
        {file.name for file in folder.glob(f"{stem}.*", case_sensitive=False)}
        for stem in ("expression", "samples")
    )
    is_cohort = (folder / "cohort.json").exists() or expression.difference(ours)
    return expression | samples if is_cohort else set()


def write_file(path: PathLike, contents: bytes, force: bool = False) -> Path:
    """Write one file, whole or not at all."""
    path = Path(path)
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or replace it with `force=True`.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_STAGING, dir=path.parent) as temporary:
        staged = Path(temporary, "file")
        staged.write_bytes(contents)
        staged.replace(path)
    return path


def to_csv(frame: pd.DataFrame, path: Path | None = None) -> str | None:
    """A table as CSV in which no text is a formula. An index with a meaning is the first column."""
    frame = with_index_as_column(frame)
    for i, dtype in enumerate(frame.dtypes):
        if dtype == np.float64 and len(frame) > max(_MANY_ROWS, frame.shape[1]):
            frame.isetitem(i, _spelled(frame.iloc[:, i]))
        elif dtype.kind not in "biufM" and not (dtype == "str" and frame.iloc[:, i].str.match(r"\w").all()):
            frame.isetitem(i, frame.iloc[:, i].astype(object).map(escape_formula))
    return frame.rename(columns=escape_formula).to_csv(path, index=False, lineterminator="\n")


def _spelled(numbers: pd.Series) -> pd.Series:
    """Arrow finds the same fewest digits as pandas, several times faster. It would give an id an exponent."""
    if not (np.abs(np.modf(numbers.to_numpy())[0]) > 0).any():
        return numbers
    digits = pa.array(numbers, from_pandas=True).cast(pa.string())
    return pd.Series(digits.to_numpy(zero_copy_only=False), numbers.index, object)


def with_index_as_column(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with its index as a column, unless that only numbers the rows."""
    if frame.index.name is None and pd.api.types.is_integer_dtype(frame.index):
        return frame.reset_index(drop=True)
    names = [name or "" for name in frame.index.names]
    return frame.copy().reset_index(names=names, allow_duplicates=True)


def file_name(text: str) -> str:
    """Any text as a file name that is safe on every system."""
    return re.sub(r"[^\w.-]+", "_", text).lstrip(".-")[:60].rstrip(".") or "_"
