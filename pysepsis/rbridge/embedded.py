"""R inside this process, through rpy2. Only raw vectors cross, so no converter is needed."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

_LOAD_BRIDGE = """
function(folder) {
  if (!requireNamespace("jsonlite", quietly = TRUE)) return(NULL)
  # Detached from the global environment, whose objects would otherwise mask R's own functions.
  bridge <- new.env(parent = parent.env(globalenv()))
  for (file in list.files(folder, "^bridge.*[.]R$", full.names = TRUE)) sys.source(file, bridge)
  bridge$bridge_dispatch
}
"""


@cache
def start() -> Callable[[list[Any]], list[bytearray]]:
    """Start R, once, and return the function that passes parts to its `bridge_dispatch`."""
    from rpy2 import rinterface
    from rpy2.rinterface_lib import embedded, openrlib

    if not embedded.isinitialized():
        # With R's default heap, every matrix that crosses sets off a garbage collection.
        embedded.set_initoptions(("pysepsis", "--quiet", "--no-save", "--no-restore", "--min-vsize=256M"))
        # rpy2 installs its own Ctrl-C handler, and complains where a thread keeps it from doing so.
        with _sigint_handler(signal.getsignal(signal.SIGINT)), _own_library_path(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="rpy2")
            rinterface.initr()
    dispatch = rinterface.evalr(_LOAD_BRIDGE)(str(Path(__file__).with_name("R")))
    if not callable(dispatch):
        raise ImportError("the R package jsonlite is missing")

    def exchange(parts: list[Any]) -> list[bytearray]:
        raws = [rinterface.ByteSexpVector.from_memoryview(memoryview(p).cast("B")) for p in parts]
        with _interruptible():
            reply = dispatch(rinterface.ListSexpVector(raws))
        # Raw vectors have no buffer of their own, and iterating over one costs a call for each byte.
        return [bytearray(openrlib.ffi.buffer(openrlib.RAW(raw.__sexp__._cdata), len(raw))) for raw in reply]

    return exchange


@contextmanager
def _own_library_path() -> Iterator[None]:
    """Undo R's library path, under which a Python that the user starts later loads the wrong libpython."""
    before = os.environ.get("LD_LIBRARY_PATH")
    try:
        yield
    finally:
        os.environ.pop("LD_LIBRARY_PATH", None)
        if before is not None:
            os.environ["LD_LIBRARY_PATH"] = before


@contextmanager
def _interruptible() -> Iterator[None]:
    """Pass Ctrl-C on to R, and raise it in Python once R has stopped."""
    from rpy2.rinterface_lib.openrlib import rlib

    pressed = threading.Event()

    def interrupt(*_: object) -> None:
        pressed.set()
        rlib.R_interrupts_pending = 1

    try:
        with _sigint_handler(interrupt):
            yield
    finally:
        if pressed.is_set():
            rlib.R_interrupts_pending = 0
            raise KeyboardInterrupt


@contextmanager
def _sigint_handler(handler: Any) -> Iterator[None]:
    previous = signal.getsignal(signal.SIGINT)
    if previous is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
