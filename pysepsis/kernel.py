"""How numeric loops are compiled."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """numba's `njit`, cached on disk and free of the GIL, as `@kernel` or `@kernel(fastmath=True)`.

    Kernels run on our threads. numba's own `parallel=True` aborts when it is called from one. A kernel may
    use the kernels and constants of its own package, and of no other.
    """
    if function is None:
        return partial(kernel, **options)
    # numba's cache goes by name, and misses a change in any file but the kernel's own.
    function.__qualname__ += f"_{_version(Path(inspect.getfile(function)).parent):08x}"
    try:
        return njit(function, nogil=True, cache=True, **options)
    except RuntimeError:
        # Neither the install nor the user's home can be written to, so each run compiles for itself.
        return njit(function, nogil=True, **options)


@cache
def _version(package: Path) -> int:
    return zlib.crc32(b"".join(file.read_bytes() for file in sorted(package.glob("*.py"))))
