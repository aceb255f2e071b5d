"""Timing our job beside a peer's.

Each area's module defines `measurements()`, which yields a `Measurement` for each of its rows in
docs/performance.md. run.py runs them.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pysepsis import read_cohort


@dataclass(frozen=True)
class Measurement:
    """Seconds for one job: ours in Python, the peer's, and ours by other doors or with nothing compiled."""

    job: str
    size: str
    seconds: float | None
    peer: str = ""
    peer_seconds: float | None = None
    peak_mb: float | None = None
    shell_seconds: float | None = None
    r_seconds: float | None = None
    first_seconds: float | None = None


def reference_data() -> Path:
    if "PYSEPSIS_REFERENCE_DATA" not in os.environ:
        raise SystemExit("Set PYSEPSIS_REFERENCE_DATA to the folder of the reference cohorts.")
    return Path(os.environ["PYSEPSIS_REFERENCE_DATA"])


def best_time(job: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of a few runs, which leaves out compilation. A job of over five seconds runs once."""
    times = []
    while len(times) < repeats and sum(times) < 5:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def r_cohorts(folders: Sequence[str]) -> str:
    """R code that reads cohorts as `xs`, their matrices of genes × samples, and `ill`, their cases."""
    code = "xs <- list(); ill <- list()\n"
    for folder in folders:
        cohort, stem = read_cohort(folder), f"{folder}-for-r"
        cohort.expression.to_numpy().tofile(f"{stem}.bin")
        Path(f"{stem}.txt").write_text("\n".join(cohort.genes) + "\n")
        code += f"""
            sheet <- read.csv("{folder}/samples.csv"); genes <- readLines("{stem}.txt")
            x <- readBin("{stem}.bin", "double", {cohort.expression.size})
            xs <- c(xs, list(matrix(x, length(genes), dimnames = list(genes, sheet$sample))))
            ill <- c(ill, list(sheet$group == "sepsis"))
        """
    return code


def r_time(setup: str, job: str, *arguments: object, repeats: int = 3) -> float:
    """As `best_time`, for R code in a process of its own. `setup` finds the arguments in `args`."""
    script = f"""
        args <- commandArgs(TRUE)
        suppressMessages({{ {setup} }})
        times <- numeric()
        while (length(times) < {repeats} && sum(times) < 5) {{
          start <- Sys.time()
          {{ {job} }}
          times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
        }}
        cat("\\n", min(times))
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.R").write_text(script)
        command = ["Rscript", "job.R", *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True)
    return float(done.stdout.split()[-1])


def process_cost(*command: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a command, in a process of its own."""
    # A process inherits its parent's peak, so a small one stands between us and the command.
    watcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    seconds, peak = subprocess.check_output([sys.executable, "-S", "-c", watcher, *map(str, command)]).split()
    return float(seconds), float(peak)
