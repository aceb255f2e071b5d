"""R's values as a function's annotations want them: 3 for 3.0, a list for one name, a cohort for a matrix."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeAliasType, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError
from pysepsis.io.cohorts import cohort_from_table
from pysepsis.io.gene_columns import known_share
from pysepsis.workflows.reading import read_cohort

# Tables of these names have a row a sample in Python, and a row a gene when R gives a matrix.
_EXPRESSION = ("expression", "data", "counts", "intensities")
_SEQUENCES = (Sequence, Collection, Iterable, list, tuple)
_WANTED = {int: "a whole number", float: "a number", str: "text", bool: "TRUE or FALSE", Cohort: "a cohort"}


def bind(function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    hints = get_type_hints(function)
    return {name: _coerce(value, hints.get(name, Any), name) for name, value in arguments.items()}


def as_cohort(source: Any, samples: Any = None, scale: str | None = None, name: str = "cohort") -> Cohort:
    """A cohort from a Bioconductor container, a matrix with genes in rows, a data frame or a path."""
    if isinstance(source, str):
        return read_cohort(Path(source).expanduser(), scale)
    if isinstance(source, Cohort):
        return replace(
            source, scale=scale or source.scale, samples=source.samples if samples is None else samples
        )
    if _is_container(source):
        samples = source["samples"] if samples is None else samples
        source, scale = source[".expression"], scale or source["scale"]
    if not isinstance(source, pd.DataFrame):
        raise InputError(
            f"{name} must be a cohort, a data frame, a path, or a matrix with row and column names."
        )
    # A matrix has its genes in rows, unless its names show that they are in columns.
    turned = known_share(source.columns) > max(0.5, known_share(source.index))
    in_rows = (source.attrs.get("matrix") and not turned) or None
    if in_rows and isinstance(source.index, pd.RangeIndex):
        raise InputError(f"{name} has no row names. Name each row by its gene.")
    if in_rows and samples is not None and isinstance(samples.index, pd.RangeIndex):
        has_ids = samples.astype(str).isin(source.columns).all().any()
        if len(samples) == source.shape[1] and not has_ids:
            samples = samples.set_axis(source.columns)
    return cohort_from_table(source, samples, name=name, scale=scale or "log2", in_rows=in_rows)


def _is_container(value: Any) -> bool:
    return isinstance(value, dict) and ".expression" in value


def _options(hint: Any) -> dict[Any, tuple[Any, ...]]:
    """Each type that an annotation admits, with its parameters."""
    if isinstance(hint, TypeAliasType):
        return _options(hint.__value__)
    if isinstance(hint, UnionType):
        return {
            kind: parameters for option in get_args(hint) for kind, parameters in _options(option).items()
        }
    if get_origin(hint) is Literal:
        return {type(choice): () for choice in get_args(hint)}
    return {get_origin(hint) or hint: get_args(hint)}


def _coerce(value: Any, hint: Any, name: str) -> Any:
    options = _options(hint)
    if Any in options or object in options:
        return value
    is_matrix = isinstance(value, pd.DataFrame) and value.attrs.get("matrix")
    if _is_container(value):
        cohort = as_cohort(value, name=value["name"])
        return cohort if Cohort in options else cohort.expression
    is_bare_matrix = isinstance(value, np.ndarray) and value.ndim == 2
    if Cohort in options and (is_matrix or (is_bare_matrix and np.ndarray not in options)):
        return as_cohort(value, name=name)
    if is_matrix and name in _EXPRESSION:
        return value.T
    if is_bare_matrix and name in _EXPRESSION:
        return pd.DataFrame(value.T)
    if isinstance(value, str) and os.PathLike in options and value.startswith("~"):
        return str(Path(value).expanduser())
    mapping = next((options[kind] for kind in (Mapping, dict) if kind in options), None)
    if mapping and isinstance(value, dict | pd.Series) and type(value) not in options.keys() - {dict}:
        return {key: _coerce(item, mapping[1], name) for key, item in value.items()}
    sequence = next((kind for kind in _SEQUENCES if kind in options), None)
    several = isinstance(value, list | dict | np.ndarray | pd.Series | pd.api.extensions.ExtensionArray)
    if not isinstance(value, list) and _fits(value, options.keys() - set(_SEQUENCES)):
        return value
    if isinstance(value, float) and value.is_integer() and int in options:
        return int(value)
    if several:
        items = (
            list(value.values())
            if isinstance(value, dict)
            else value
            if isinstance(value, list)
            else value.tolist()
        )
        if len(items) == 1 and not sequence:
            return _coerce(items[0], hint, name)
    if sequence and value is not None:
        inner = options[sequence][0] if options[sequence] else Any
        return tuple(_coerce(item, inner, name) for item in (items if several else [value]))
    wanted = " or ".join(_WANTED[kind] for kind in options if kind in _WANTED) or "another kind of object"
    shown = "NULL" if value is None else repr(value) if np.isscalar(value) else "something else"
    raise InputError(f"`{name}` must be {wanted}, and is {f'{len(items)} values' if several else shown}.")


def _fits(value: Any, kinds: Collection[Any]) -> bool:
    if value is None:
        return NoneType in kinds
    return any(isinstance(kind, type) and isinstance(value, kind) for kind in kinds) or (
        (isinstance(value, int) and float in kinds) or (isinstance(value, str) and os.PathLike in kinds)
    )
