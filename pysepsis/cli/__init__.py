"""The `pysepsis` command. Each module here but `options` and `terminal` is the command of its name."""

import gc
import os
from importlib import import_module
from typing import Any

import click

import pysepsis


class _Commands(click.Group):
    """Loads a command's module only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (name.removesuffix(".py") for name in os.listdir(__path__[0]) if name.endswith(".py"))  # noqa: PTH208
        return sorted(name.rstrip("_") for name in modules if name not in ("__init__", "options", "terminal"))

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        return import_module(f"{__name__}.{'import_' if name == 'import' else name}").command

    def invoke(self, ctx: click.Context) -> Any:
        from pysepsis.cli.terminal import messages_and_progress

        with messages_and_progress(self, ctx):
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(pysepsis.__version__, prog_name="pysepsis")
def main() -> None:
    """From raw expression files to a small sepsis gene panel whose published numbers will hold.

    \b
    Start with:
      pysepsis example plasma
      pysepsis discover plasma --case sepsis --out results
    """


def run() -> None:
    """`main` as a process of its own, which would spend a quarter of a small job collecting no garbage."""
    gc.set_threshold(50_000)
    try:
        main(prog_name="pysepsis")
    finally:
        gc.freeze()
