"""The published signatures, and finding a signature by its name or its file."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.models import ModelLike, as_model
from pysepsis.io.saved import is_model, saved_name
from pysepsis.signatures.files import read_signatures
from pysepsis.signatures.signature import Signature

METASCORE = "sepsis_metascore"
type SignatureLike = Signature | pd.DataFrame | ModelLike


@cache
def catalogue() -> dict[str, Signature]:
    """The published signatures by name."""
    text = files("pysepsis.data").joinpath("signatures", "catalogue.toml").read_text(encoding="utf-8")
    return {
        name: msgspec.convert(family | entry | {"name": name}, Signature)
        for family in tomllib.loads(text)["family"]
        for name, entry in family["signatures"].items()
    }


def get_signature(name: str) -> Signature:
    """A signature of the catalogue.

    Parameters
    ----------
    name
        One of the names in `list_signatures`, such as "sepsis_metascore".

    Returns
    -------
    Signature
        Its genes, formula and source.
    """
    key = name.strip().lower()
    if key in catalogue():
        return catalogue()[key]
    if (plain := key.removesuffix("_arithmetic")) in catalogue():
        return catalogue()[plain].arithmetic()
    close = [known for known in catalogue() if key in known] or difflib.get_close_matches(key, catalogue())
    hint = f"Did you mean {listing(close, 3)}?" if close else "`pysepsis signatures` lists the catalogue."
    raise InputError(f"{name!r} is neither a signature in the catalogue nor a file. {hint}")


def list_signatures(signatures: SignatureLike | Sequence[SignatureLike] | None = None) -> pd.DataFrame:
    """The catalogue of published signatures, for research use only. Some are patented.

    Parameters
    ----------
    signatures
        Names, files or signatures to describe instead of the whole catalogue.

    Returns
    -------
    pandas.DataFrame
        By name: the number of genes, the formula, what a high score means (`contrast`), the citation,
        the derivation cohorts, the evidence for the entry, and the genes on each side.
    """
    chosen = as_signatures(signatures)
    texts = ("derived_on", "up", "down", "denominator")
    rows = [
        {"n_genes": len(one.genes), "formula": one.equation}
        | {name: getattr(one, name) for name in ("contrast", "citation", "evidence")}
        | {name: " ".join(getattr(one, name)) for name in texts}
        for one in chosen
    ]
    return pd.DataFrame(rows, pd.Index([one.name for one in chosen], name="signature"))


def as_signatures(sources: SignatureLike | Sequence[SignatureLike] | None) -> list[Signature]:
    """Signatures from names, files, tables, saved panels or themselves; from None, the whole catalogue."""
    if sources is None:
        return list(catalogue().values())
    if isinstance(sources, Signature):
        return [sources]
    if isinstance(sources, str) and sources in catalogue():
        return [catalogue()[sources]]
    if is_model(sources):
        return [_of_panel(sources)]
    if isinstance(sources, str) and not (Path(sources).suffix or Path(sources).is_file()):
        return [get_signature(sources)]
    if isinstance(sources, str | os.PathLike | pd.DataFrame):
        return read_signatures(sources)
    if not isinstance(sources, Iterable) or isinstance(sources, bytes):
        raise InputError(f"Expected a signature, its name or its file, and got {type(sources).__name__}.")
    found = [one for source in sources for one in as_signatures(source)]
    if (names := pd.Index([one.name for one in found])).has_duplicates:
        raise InputError(
            f"Two signatures are called {listing(names[names.duplicated()])}. Rename or drop one."
        )
    return found


def _of_panel(source: Any) -> Signature:
    model = as_model(source)
    name = saved_name(source)
    if model.kind != "signature":
        raise InputError(
            f"{name or 'This'} is a {model.kind} model, and not a signature. Apply it with "
            "`pysepsis predict`, or compare it with `models`."
        )
    return replace(model.signature, name=name or model.signature.name)


def as_signature(source: SignatureLike) -> Signature:
    found = as_signatures(source)
    if len(found) != 1:
        raise InputError(
            f"Expected one signature, and got {len(found)}: {listing(one.name for one in found)}. "
            "Keep one; `score_signatures` and `pysepsis score` take several."
        )
    return found[0]
