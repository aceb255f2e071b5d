"""The one entry point for calls from R. Nothing escapes it: the reply holds the value or the error."""

import inspect
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import pysepsis
from pysepsis import rbridge
from pysepsis.errors import InputError
from pysepsis.rbridge.encoding import decode, encode
from pysepsis.result import Result
from pysepsis.rsession.arguments import as_cohort, bind


def connect(dispatch: Callable[[list[bytearray]], Sequence[Any]]) -> None:
    """Send pROC, limma and affy to the session's own R."""
    # Of Python's byte types, every reticulate turns only bytearray into a raw vector.
    rbridge.use_callback(lambda parts: dispatch(list(map(bytearray, parts))))
    try:
        import_module("plistlib")
    except ImportError:
        # Once R has drawn, the system's libexpat hides the newer one that conda's Python needs for XML.
        # matplotlib imports this reader of it everywhere, and uses it on macOS alone.
        sys.modules["plistlib"] = ModuleType("plistlib")


def serve(parts: Sequence[Any]) -> list[bytearray]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pysepsis.PysepsisWarning)

        def reply(**fields: Any) -> list[bytearray]:
            messages = list(dict.fromkeys(str(warning.message) for warning in caught))
            return list(map(bytearray, encode(fields | {"warnings": messages})))

        try:
            value = _run(**decode(parts))
            return reply(value=value, visible=not isinstance(value, Path))
        except KeyboardInterrupt:
            return reply(interrupted=True)
        except rbridge.RError as error:
            return reply(kind="r", error=str(error))
        except InputError as error:
            return reply(kind="input", error=str(error))
        except Exception as error:
            return reply(kind="python", error=f"{type(error).__name__}: {error}")


def _run(name: str, self: Any, keywords: list[str], values: list[Any]) -> Any:
    function = _FOR_R.get(name) or getattr(pysepsis, name) if self is None else getattr(self, name)
    positional = [value for keyword, value in zip(keywords, values, strict=True) if not keyword]
    named = {keyword: value for keyword, value in zip(keywords, values, strict=True) if keyword}
    try:
        arguments = inspect.signature(function).bind(*positional, **named).arguments
    except TypeError as error:
        raise InputError(f"{name}(): {error}.") from error
    return function(**bind(function, arguments))


def _figure_png(result: Result, name: str | None = None) -> np.ndarray:
    from pysepsis.report.document import report_of

    return np.frombuffer(report_of(result).figure(name).images("png")[0], np.uint8)


_FOR_R: dict[str, Callable[..., Any]] = {"as_cohort": as_cohort, "figure_png": _figure_png}
