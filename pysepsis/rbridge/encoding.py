"""The one form in which values cross between Python and R. R/bridge-encoding.R is its other half.

A message is a list of byte strings. The first is JSON that describes the value; the rest hold its
vectors as R lays them out in memory, so neither side converts element by element, and neither rpy2's
converters nor reticulate's, which lose NA, are involved.
"""

import dataclasses
import inspect
import json
import os
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError
from pysepsis.model import Model, model_from_json
from pysepsis.result import members

type Node = dict[str, Any]
_NA_INTEGER = np.iinfo(np.int32).min
# R's NA is the NaN whose low word is 1954.
_NA_DOUBLE = np.array(0x7FF0_0000_0000_07A2, dtype=np.uint64).view(np.float64)
_SCALARS = (str, bool, int, float, np.generic)


def encode(value: Any) -> list[Any]:
    """A value as a message: a list of objects that hold bytes."""
    parts: list[Any] = [b""]
    parts[0] = json.dumps(_encode(value, parts)).encode()
    return parts


def decode(parts: Sequence[Any]) -> Any:
    """The value in a message."""
    return _decode(json.loads(bytes(parts[0])), parts)


def _encode(value: Any, parts: list[Any]) -> Node:
    if value is None or value is pd.NA:
        return {"type": "null"}
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, _SCALARS):
        return _vector(np.array([value], dtype=object if isinstance(value, str) else None), parts) | {
            "form": "scalar"
        }
    if isinstance(value, pd.DataFrame):
        return _frame(value, parts)
    if isinstance(value, pd.Series):
        name = value.name if isinstance(value.name, str) else None
        node = _vector(value, parts) | {"form": "series", "name": name} | _index(value.index, parts)
        return node | {"attributes": _encode(value.attrs, parts)} if value.attrs else node
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return _vector(value.ravel(order="F"), parts) | {"dim": value.shape}
    if isinstance(value, np.ndarray | pd.Index | pd.api.extensions.ExtensionArray):
        return _vector(value, parts)
    if isinstance(value, Mapping):
        keys = [key.item() if isinstance(key, np.generic) else key for key in value]
        return {"type": "list", "names": keys, "items": [_encode(item, parts) for item in value.values()]}
    if isinstance(value, list | tuple | range):
        form = "list" if isinstance(value, list) else "tuple"
        kinds = {isinstance(item, str) + 2 * isinstance(item, bool | np.bool_) for item in value}
        if len(kinds) < 2 and all(isinstance(item, _SCALARS) for item in value):
            return _vector(np.array(value, dtype=None if kinds - {1} else object), parts) | {"form": form}
        return {"type": "list", "form": form, "items": [_encode(item, parts) for item in value]}
    if dataclasses.is_dataclass(value):
        return _record(value, parts)
    raise TypeError(f"A {type(value).__name__} cannot cross to R.")


def _record(value: Any, parts: list[Any]) -> Node:
    """A dataclass, as a message inside the message, which R keeps and hands back untouched."""
    classes = [kind.__name__ for kind in type(value).__mro__[:-1]]
    node: Node = {"type": "record", "module": type(value).__module__, "classes": classes, "first": len(parts)}
    if isinstance(value, Cohort):
        parts += encode({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    else:
        private = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        parts += encode(private | members(value))
    node["methods"] = [
        name for name, _ in inspect.getmembers(type(value), inspect.isfunction) if name[0] != "_"
    ]
    if isinstance(value, Model):
        node["model"] = _part(value.to_json(), parts)
    # The repr that @dataclass writes lists every field, which R shows better by itself.
    if not hasattr(type(value).__repr__, "__wrapped__"):
        node["text"] = repr(value)
    return node | {"last": len(parts) - 1}


def _frame(frame: pd.DataFrame, parts: list[Any]) -> Node:
    node = {"type": "frame", "rows": len(frame), "columns": _vector(frame.columns, parts)}
    if frame.shape[1] > 1 and (frame.dtypes == np.float64).all():
        node["block"] = _vector(frame.to_numpy().ravel(order="F"), parts)
    else:
        node["items"] = [_vector(column, parts) for _, column in frame.items()]
    return node | _index(frame.index, parts)


def _index(index: pd.Index, parts: list[Any]) -> Node:
    if index.name is None and index.equals(pd.RangeIndex(len(index))):
        return {}
    return {"index": _vector(index, parts), "index_name": index.name}


def _vector(values: Any, parts: list[Any]) -> Node:
    dtype = values.dtype
    node: Node = {"length": len(values)}
    if isinstance(dtype, pd.CategoricalDtype):
        codes = pd.Categorical(values).codes.astype(np.int32) + 1
        node |= {"type": "factor", "levels": _vector(dtype.categories, parts), "ordered": bool(dtype.ordered)}
        return node | {"part": _part(np.where(codes > 0, codes, _NA_INTEGER).astype(np.int32), parts)}
    if dtype.kind == "O":
        return _objects(np.asarray(values, dtype=object), parts)
    if dtype.kind in "US":
        return _objects(values.astype(object), parts)
    missing = np.asarray(pd.isna(values))
    if dtype.kind in "Mm":
        times = pd.Series(values)
        times = times if dtype.kind == "m" else pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC")
        kind, plain = "datetime" if dtype.kind == "M" else "duration", times.dt.total_seconds().to_numpy()
    else:
        plain = (
            np.asarray(values)
            if isinstance(dtype, np.dtype)
            else values.to_numpy(dtype.numpy_dtype, na_value=0)
        )
        fits = dtype.kind in "iu" and (not len(plain) or (plain.min() > _NA_INTEGER and plain.max() < 2**31))
        kind = "logical" if dtype.kind == "b" else "integer" if fits else "double"
    plain, na = (
        (plain.astype(np.int32), _NA_INTEGER)
        if kind in ("logical", "integer")
        else (plain.astype(float, copy=False), _NA_DOUBLE)
    )
    return node | {
        "type": kind,
        "part": _part(np.where(missing, na, plain) if missing.any() else plain, parts),
    }


def _objects(values: np.ndarray, parts: list[Any]) -> Node:
    inferred = pd.api.types.infer_dtype(values)
    if inferred in ("boolean", "integer", "floating", "mixed-integer-float"):
        return _vector(
            pd.array(values, dtype={"boolean": "boolean", "integer": "Int64"}.get(inferred, "Float64")), parts
        )
    if inferred == "mixed" and any(isinstance(item, tuple | list) for item in values):
        return {"type": "list", "form": "column", "items": [_encode(item, parts) for item in values]}
    missing = pd.isna(values)
    texts = np.where(missing, "", values).tolist()
    joined = "\0".join([*(texts if inferred == "string" else map(str, texts)), ""])
    if joined.count("\0") != len(values):
        raise InputError("Text with a NUL character cannot cross to R.")
    node = {"type": "character", "length": len(values), "part": _part(joined.encode(), parts)}
    return (
        node | {"missing": _part(np.flatnonzero(missing).astype(np.int32), parts)} if missing.any() else node
    )


def _part(data: Any, parts: list[Any]) -> int:
    parts.append(np.ascontiguousarray(data).view(np.uint8).data if isinstance(data, np.ndarray) else data)
    return len(parts) - 1


def _decode(node: Node, parts: Sequence[Any]) -> Any:
    form = node.get("form")
    match node["type"]:
        case "null":
            return None
        case "record":
            return _decode_record(node, parts)
        case "frame":
            return _decode_frame(node, parts)
        case "list":
            items = [_decode(item, parts) for item in node["items"]]
            if "names" in node:
                return dict(zip(node["names"], items, strict=True))
            return tuple(items) if form == "tuple" else items
    values = _decode_vector(node, parts)
    if form == "scalar":
        return None if node["type"] != "double" and pd.isna(values[0]) else values.tolist()[0]
    if form in ("tuple", "list"):
        return (tuple if form == "tuple" else list)(values.tolist())
    if form == "series":
        return pd.Series(values, _decode_index(node, parts), name=node.get("name"))
    return np.asarray(values).reshape(node["dim"], order="F") if "dim" in node else values


def _decode_record(node: Node, parts: Sequence[Any]) -> Any:
    if "model" in node:
        return model_from_json(bytes(parts[node["model"]]), "The model")
    module, name = node["module"], node["classes"][0]
    kind = getattr(import_module(module), name, None) if module.startswith("pysepsis.") else None
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        raise InputError(f"This version of pysepsis has no {name}.")
    values = decode(parts[node["first"] : node["last"] + 1])
    return kind(**{f.name: values[f.name] for f in dataclasses.fields(kind) if f.init and f.name in values})


def _decode_frame(node: Node, parts: Sequence[Any]) -> pd.DataFrame:
    columns, index = pd.Index(_decode_vector(node["columns"], parts)), _decode_index(node, parts)
    index = pd.RangeIndex(node["rows"]) if index is None else index
    if "block" in node:
        block = np.asarray(_decode_vector(node["block"], parts)).reshape(
            (len(index), len(columns)), order="F"
        )
        frame = pd.DataFrame(block, index, columns, copy=False)
        # R keeps genes in the rows of a matrix and samples in the rows of a data frame.
        frame.attrs = {"matrix": True} if node.get("matrix") else {}
        return frame
    values = {i: _decode(item, parts) for i, item in enumerate(node["items"])}
    return pd.DataFrame(values, index=range(len(index))).set_axis(columns, axis=1).set_axis(index)


def _decode_index(node: Node, parts: Sequence[Any]) -> pd.Index | None:
    return (
        pd.Index(_decode_vector(node["index"], parts), name=node.get("index_name"))
        if "index" in node
        else None
    )


def _decode_vector(node: Node, parts: Sequence[Any]) -> Any:
    data, kind = parts[node["part"]], node["type"]
    if kind == "character":
        texts = np.array(bytes(data).decode().split("\0")[:-1], dtype=object)
        if "missing" in node:
            texts[np.frombuffer(parts[node["missing"]], np.int32)] = None
        return texts
    if kind in ("double", "datetime", "duration"):
        # What comes from R is a bytearray of our own. R's NA becomes NumPy's quiet NaN.
        numbers = np.frombuffer(data if isinstance(data, bytearray) else bytearray(data), np.float64)
        numbers[np.isnan(numbers)] = np.nan
        convert = {"datetime": pd.to_datetime, "duration": pd.to_timedelta}.get(kind)
        return convert(np.round(numbers * 1e6), unit="us").array if convert else numbers
    codes = np.frombuffer(data, np.int32).astype(np.int64)
    missing = codes == _NA_INTEGER
    if kind == "factor":
        levels = _decode_vector(node["levels"], parts)
        return pd.Categorical.from_codes(
            np.where(missing, 0, codes) - 1, pd.Index(levels), node.get("ordered", False)
        )
    if kind == "logical":
        return pd.arrays.BooleanArray(codes != 0, missing) if missing.any() else codes != 0
    return pd.arrays.IntegerArray(codes, missing) if missing.any() else codes
