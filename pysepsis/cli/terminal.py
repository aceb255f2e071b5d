"""Errors, warnings and progress, as the command line shows them."""

import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from pysepsis.errors import InputError
from pysepsis.io.inputs import keeping_inputs

# The functions that messages recommend.
_COMMANDS = {"substitute_genes": "substitute", "validate_model": "validate"}


class _Refusal(click.ClickException):
    exit_code = 2


def respell(message: str, command: click.Command | None) -> str:
    """A message with the arguments that it names, as in `scale="linear"`, as the command's options."""
    commands = list(command.commands.values()) if isinstance(command, click.Group) else [command]
    options = {
        option.name: option
        for each in filter(None, commands)
        for option in each.params
        if isinstance(option, click.Option)
    }

    def as_option(match: re.Match[str]) -> str:
        option, value = options.get(match[1]), match[2]
        if option is None:
            return f"`pysepsis {_COMMANDS[match[1]]}`" if match[1] in _COMMANDS else match[0]
        if option.is_flag:
            return option.secondary_opts[0] if value == "False" and option.secondary_opts else option.opts[-1]
        return f"{option.opts[-1]} {value.strip(chr(34))}" if value else option.opts[-1]

    return re.sub(r"`(\w+)(?:=([^`]*))?`", as_option, message)


@contextmanager
def messages_and_progress(group: click.Group, context: click.Context) -> Iterator[None]:
    """Bad input is one line and exit status 2, a warning is one line, and long work has a progress bar."""
    from pysepsis.parallel import progress

    def line(message: object) -> str:
        command = group.get_command(context, context.invoked_subcommand or "")
        return respell(" ".join(str(message).splitlines()), command)

    shown: set[str] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if (text := line(message)) not in shown:
            shown.add(text)
            click.echo(f"Warning: {text}", err=True)

    if threading.current_thread() is threading.main_thread():
        # A scheduler's kill then clears half-written output, as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    token = progress.set(_bar if sys.stderr.isatty() else None)
    try:
        with warnings.catch_warnings(), keeping_inputs():
            warnings.showwarning = show
            yield
    except InputError as error:
        raise _Refusal(line(error)) from error
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(line(error)) from error
    finally:
        progress.reset(token)


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda: bar.advance(task)
