"""Model files, the user's and the published ones."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from pysepsis.errors import InputError, listing
from pysepsis.io.output import write_file
from pysepsis.io.tables import PathLike
from pysepsis.io.text import read_bytes
from pysepsis.model import Model, model_from_json
from pysepsis.result import Result

type ModelLike = Model | Result | PathLike


def published_models() -> dict[str, Path]:
    """The packaged model files, by names such as "maxlogistic/plasma"."""
    folder = Path(str(files("pysepsis.data") / "models"))
    return {
        file.relative_to(folder).with_suffix("").as_posix(): file for file in sorted(folder.rglob("*.json"))
    }


def load_model(path: PathLike) -> Any:
    """Open a saved or a published model.

    Parameters
    ----------
    path
        A `model.json`, the result folder that holds one, or the name of a published model, such as
        "maxlogistic/plasma".

    Returns
    -------
    Model
        Its `predict` takes a cohort.
    """
    file = Path(path)
    if not file.exists():
        published = published_models()
        if str(path) not in published:
            raise InputError(f"{path} is neither a file nor a published model ({listing(published)}).")
        file = published[str(path)]
    if file.is_dir():
        file = file / "model.json"
    return model_from_json(read_bytes(file), str(file))


def as_model(source: ModelLike, kind: str | None = None) -> Any:
    """A model, a result's model, or the one that `load_model` finds; of that `kind`, if one is given."""
    if isinstance(source, Result):
        model = getattr(source, "model", None)
    else:
        model = load_model(source) if isinstance(source, str | Path) else source
    if not isinstance(model, Model):
        raise InputError(f"Expected a model or the path of one, and got {type(source).__name__}.")
    if kind not in (None, model.kind):
        raise InputError(f"This takes a {kind} model, and got a {model.kind} model.")
    return model


def save_model(model: ModelLike, path: PathLike, force: bool = False) -> Path:
    """Write a model as plain JSON, which Python, R and the command line all open.

    Parameters
    ----------
    model
        A model, or a result that has one.
    path
        The file to write.
    force
        Replace the file if it exists.

    Returns
    -------
    Path
        The file.
    """
    return write_file(path, as_model(model).to_json(), force)
