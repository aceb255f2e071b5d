"""Run the benchmarks: `python benchmarks/run.py [--write] [--only whole|peers] [AREA...]`.

An area's rows are its whole jobs, from jobs.py, and then those of its own module, beside their peers.
`--write` puts them in docs/performance.md, in place of the earlier ones.
"""

import re
import warnings
from importlib import import_module
from pathlib import Path

import click
import jobs
from harness import Measurement

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
AREAS = ("importing", "roc", "maxlogistic", "panels", "endotypes", "lasso", "network", "survival", "risk")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    return f"{seconds:.3g} s" if seconds < 999 else f"{seconds:,.0f} s"


def row(area: str, m: Measurement) -> str:
    ours = m.seconds or m.shell_seconds
    ratio = f"{float(f'{m.peer_seconds / ours:.2g}'):,g}x" if m.peer_seconds and ours else ""
    times = map(duration, (m.seconds, m.shell_seconds, m.r_seconds, m.first_seconds))
    peak = "" if m.peak_mb is None else f"{m.peak_mb:,.0f} MB"
    return f"| {' | '.join([area, m.job, m.size, *times, peak, m.peer, duration(m.peer_seconds), ratio])} |\n"


def place(line: str) -> tuple[int, bool]:
    """A row's area, and whether it is one of the module's own. A whole job is named by its command."""
    area, job = line.removeprefix("| ").split(" | ")[:2]
    return AREAS.index(area), not job.startswith("`")


def write(rows: list[str]) -> None:
    before, table, after = re.split(r"(?<=\|--:\|\n)((?:\|.*\n)*)", PAGE.read_text(), maxsplit=1)
    kept = [line for line in table.splitlines(keepends=True) if place(line) not in set(map(place, rows))]
    PAGE.write_text(before + "".join(sorted(kept + rows, key=place)) + after)


@click.command(help=__doc__)
@click.argument("areas", nargs=-1, type=click.Choice(AREAS))
@click.option("--only", type=click.Choice(["whole", "peers"]))
@click.option("--write", "writes", is_flag=True)
def main(areas: tuple[str, ...], only: str | None, writes: bool) -> None:
    warnings.simplefilter("ignore")
    for area in areas or AREAS:
        parts = {"whole": getattr(jobs, area), "peers": import_module(area).measurements}
        for measurements in [parts[only]] if only else parts.values():
            rows = []
            for measurement in measurements():
                rows.append(row(area, measurement))
                print(rows[-1], end="", flush=True)
            if writes:
                write(rows)


if __name__ == "__main__":
    main()
