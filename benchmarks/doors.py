"""A whole job, from its files to what it saves, through Python, the shell and R.

Python's and R's times are in a session that has run a job before. The shell's includes starting
Python, and gives the peak memory.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from harness import Measurement, best_time, process_cost, r_time
from inputs import FOLDER

import pysepsis

ROOT, OUT = Path(__file__).parent.parent, FOLDER / "out"
sys.path.append(str(ROOT / "scripts"))
# What Python and R do with the value of a call. The two spell the call itself alike.
REPORT = ("save_result({}, out, force=True)", "save_result({}, out, force = TRUE)")
TABLE = ("{}.to_csv(out + '.csv')", "write.csv({}, paste0(out, '.csv'))")
_R_SETUP = """library(pysepsis); out <- args[1]; options(warn = -1)
save_result(estimate_auc(1:20 > 10, c(2:20, 1)), tempfile())"""


def whole(
    command: str, function: str, size: str, *arguments: Any, saving: Sequence[str] = REPORT, **options: Any
) -> Measurement:
    """A command, and the function that takes the same arguments and options."""
    from build_r_exports import r_value

    def call(show: Callable[[Any], str]) -> str:
        named = (f"{name}={show(value)}" for name, value in options.items())
        return f"{function}({', '.join([*map(show, arguments), *named])})"

    python, r = saving[0].format(call(repr)), saving[1].format(call(r_value))
    words = [word for part in arguments for word in ([part] if isinstance(part, str) else part)]
    words += [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
    return timed(command, size, python, r, words)


def timed(command: str, size: str, python: str, r: str, words: Sequence[object]) -> Measurement:
    """A job as code in each language, and as the words that follow its command."""
    _install_r_package()
    shell = (sys.executable, "-m", "pysepsis", *command.split(), *words, "--out", OUT, "--force")
    names = {name: getattr(pysepsis, name) for name in pysepsis.__all__ if name in python} | {"out": str(OUT)}
    shutil.rmtree(OUT, ignore_errors=True)
    in_python = best_time(lambda: exec(python, names), 2)
    in_shell, peak = process_cost(*shell)
    shutil.rmtree(OUT)
    return Measurement(
        f"`{command}`",
        size,
        in_python,
        peak_mb=peak,
        shell_seconds=in_shell,
        r_seconds=r_time(_R_SETUP, r, OUT, repeats=2),
        first_seconds=None if command in _run_before else _first_run(command, shell),
    )


_run_before: set[str] = set()


def _first_run(command: str, shell: Sequence[object]) -> float | None:
    """The command's time with no kernel compiled yet, if it has any."""
    _run_before.add(command)
    with tempfile.TemporaryDirectory() as kernels:
        seconds = process_cost("env", f"NUMBA_CACHE_DIR={kernels}", *shell)[0]
        return seconds if any(Path(kernels).rglob("*.nbi")) else None


@cache
def _install_r_package() -> None:
    subprocess.run(["R", "CMD", "INSTALL", "-l", FOLDER, ROOT], check=True, capture_output=True)
    # With the checkout's own source, R finds the kernels that numba has compiled already.
    shutil.rmtree(FOLDER / "pysepsis" / "python")
    (FOLDER / "pysepsis" / "python").symlink_to(ROOT / "inst" / "python")
    os.environ |= {"R_LIBS": str(FOLDER), "RETICULATE_PYTHON": sys.executable}
