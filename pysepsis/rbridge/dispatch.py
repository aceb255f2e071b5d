"""Send a call to R, through rpy2 or through the R session that Python runs in."""

import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from pysepsis.errors import InputError, PysepsisWarning
from pysepsis.rbridge import embedded
from pysepsis.rbridge.encoding import decode, encode

type Callback = Callable[[list[Any]], Sequence[Any]]

_lock = threading.RLock()
_host: tuple[Callback, int] | None = None


class RError(InputError):
    """R refused a call, or could not be started."""


def use_callback(function: Callback | None) -> None:
    """Send all calls to the surrounding R session's `bridge_dispatch`; None goes back to rpy2."""
    global _host
    _host = None if function is None else (function, threading.get_ident())
    package_version.cache_clear()


def inside_r() -> bool:
    """Whether Python runs inside an R session, where rpy2 must never be imported."""
    return _host is not None


def call(name: str, /, *args: object, **kwargs: object) -> Any:
    """Run an R function of the bridge. Its errors become `RError`, its warnings ours."""
    request = encode({"name": name, "args": {str(i): a for i, a in enumerate(args)} | kwargs,
                      "positional": len(args)})  # fmt: skip
    with _lock:
        reply = decode(list(_back_end()(request)))
    if "interrupted" in reply:
        raise KeyboardInterrupt
    for message in reply.get("warnings", {}).values():
        warnings.warn(f"R warns: {message}", PysepsisWarning, stacklevel=2)
    if "error" in reply:
        raise RError(f"R stopped in {name}: {reply['error']}")
    return reply.get("value")


@cache
def package_version(package: str) -> str | None:
    """The version of an R package, or None unless R starts and the package loads."""
    try:
        version: str | None = call("loaded_version", package)
    except RError:
        return None
    return version


def require(package: str, purpose: str) -> str:
    """The version of an R package that `purpose` cannot do without."""
    version = package_version(package)
    if version is None:
        raise RError(
            f"{purpose} needs R and its package {package}, which could not be loaded. "
            "`pysepsis doctor` prints the command that installs what is missing."
        )
    return version


def _back_end() -> Callback:
    if _host is None:
        try:
            return embedded.start()
        # What a missing R, or an rpy2 built for another R, raises differs from release to release.
        except Exception as error:
            raise RError(
                f"R could not be started ({' '.join(str(error).split())}). "
                "`pysepsis doctor` prints the command that mends this."
            ) from error
    callback, thread = _host
    if threading.get_ident() != thread:
        # Waiting for the session's thread would deadlock, since that thread is waiting for us.
        raise RuntimeError("Inside an R session, R can be called only from the session's thread.")
    return callback
