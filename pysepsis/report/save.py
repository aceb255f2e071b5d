"""A result as a folder: the page, every table and figure, the numbers and the model."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError
from pysepsis.io.output import file_name, output_folder, to_csv, with_index_as_column
from pysepsis.io.tables import PathLike
from pysepsis.model import Model
from pysepsis.report.document import Figure, Table, page, report_of
from pysepsis.result import Result, members

FORMAT = 1
# result.json gives only the shape of anything larger.
_LARGEST_IN_JSON = 100_000


def save_result(result: Result, folder: PathLike, force: bool = False) -> Path:
    """Write a result's report, tables, figures, numbers and model. They appear together or not at all.

    Parameters
    ----------
    result
        What an analysis returned.
    folder
        A new or empty folder.
    force
        Write into a folder that is not empty. This replaces an earlier result and any file of the same
        name, and leaves other files alone. It never replaces a cohort.

    Returns
    -------
    Path
        The folder's `report.html`.
    """
    if not isinstance(result, Result):
        raise InputError(f"`result` must be what an analysis returned, and is a {type(result).__name__}.")
    with output_folder(folder, force) as staged:
        report, pngs = report_of(result), {}
        for table in report.blocks(Table):
            to_csv(table.frame, _new(staged / f"{file_name(table.name)}.csv"))
        for figure in report.blocks(Figure):
            pngs[figure.name], pdf = figure.images("png", "pdf")
            _new(staged / "figures" / f"{file_name(figure.name)}.png").write_bytes(pngs[figure.name])
            _new(staged / "figures" / f"{file_name(figure.name)}.pdf").write_bytes(pdf)
        for name, contents in report.files.items():
            path = _new(staged.joinpath(*map(file_name, name.split("/"))))
            contents(path) if callable(contents) else path.write_text(contents, encoding="utf-8")
        if isinstance(model := getattr(result, "model", None), Model):
            (staged / "model.json").write_bytes(model.to_json())
        numbers = {"format": FORMAT, "result": type(result).__name__, **_plain(result)}
        numbers |= numbers.pop("run")
        (staged / "result.json").write_bytes(msgspec.json.format(msgspec.json.encode(numbers)))
        (staged / "report.html").write_text(page(result, report, pngs), encoding="utf-8")
    return Path(folder, "report.html")


def _new(path: Path) -> Path:
    if path.exists():
        raise InputError(f"Two outputs would both be {path.name}. Give your cohorts more distinct names.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _plain(value: Any) -> Any:
    """JSON's types only. A table is a list of rows, and what is missing or infinite is null."""
    match value:
        case None | str() | bool() | int() | float() if not isinstance(value, np.generic):
            return value
        case np.generic():
            return _plain(value.item())
        case Cohort():
            return {
                "name": value.name,
                "samples": len(value),
                "genes": len(value.genes),
                "scale": value.scale,
            }
        case Model():
            return {"kind": value.kind}
        case pd.DataFrame() | pd.Series() | np.ndarray() if value.size > _LARGEST_IN_JSON:
            return {"shape": value.shape}
        case pd.DataFrame():
            frame = with_index_as_column(value)
            names = [str(name) or "index" for name in frame.columns]
            return [dict(zip(names, map(_plain, row), strict=True)) for row in frame.itertuples(False, None)]
        case Mapping() | pd.Series():
            return {str(key): _plain(item) for key, item in value.items()}
        case np.ndarray() | pd.Index():
            return _plain(value.tolist())
        case list() | tuple():
            return list(map(_plain, value))
        case os.PathLike():
            return os.fspath(value)
    if dataclasses.is_dataclass(value):
        return _plain(members(value))
    return None if value is pd.NA or value is pd.NaT else str(value)
