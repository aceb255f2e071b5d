"""The files that a command has read, so that its output cannot take their place."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

# One set for each command that is running. A session has none: it may read a result and save it again.
_commands: list[set[Path]] = []


@contextmanager
def keeping_inputs() -> Iterator[None]:
    _commands.append(set())
    try:
        yield
    finally:
        _commands.pop()


def note_input(path: Path) -> None:
    for read in _commands:
        read.add(path.resolve())


def inputs_among(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if any(path.resolve() in read for read in _commands)]
