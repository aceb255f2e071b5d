"""Options that mean the same in every command, and the steps that begin and end one.

An option has the name of the function's argument. Options that are not given are left out of the
call (see `given`), so that each default stands once, in the function.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pysepsis.cohort import Cohort
    from pysepsis.result import Result

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _split_commas(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...]:
    return tuple(name.strip() for value in values for name in value.split(",") if name.strip())


def names(*declarations: str, help: str, metavar: str = "NAME", **settings: Any) -> Decorator:
    """An option for a list of genes or columns: repeated, or with commas between them."""
    return click.option(
        *declarations, multiple=True, callback=_split_commas, metavar=f"{metavar},...", help=help, **settings
    )


def _check_out(context: click.Context, option: click.Parameter, folder: str | None) -> str | None:
    if folder is not None:
        from pysepsis.io.output import check_folder

        check_folder(folder, context.params["force"])
    return folder


def out(required: bool = False, help: str = "Folder for the report, tables and figures.") -> Decorator:
    """`--out` and `--force`. A folder in use is refused before any work is done."""
    return together(
        click.option("--out", metavar="DIR", required=required, callback=_check_out, help=help), force
    )


force = click.option("--force", is_flag=True, is_eager=True, help="Replace an earlier result in the folder.")
cohort = click.argument("cohort")
cohorts = click.argument("cohorts", metavar="COHORT...", nargs=-1, required=True)
scale = click.option(
    "--scale",
    multiple=True,
    metavar="[NAME=]SCALE",
    help="log2 (the default), linear, counts or delta_ct: for every cohort, or as NAME=SCALE for one.",
)
outcome = click.option("--outcome", metavar="COLUMN", default="group", help="Column of the labels.")
case = click.option(
    "--case", metavar="LEVEL", multiple=True, required=True, help="Level of the cases; may repeat."
)
control = click.option(
    "--control",
    metavar="LEVEL",
    multiple=True,
    help="Level of the controls, if several others remain; may repeat.",
)
contrast = together(case, control, outcome)
patient = click.option("--patient", metavar="COLUMN", help="Column of patient ids, if it has no usual name.")
allow_missing = click.option("--allow-missing", is_flag=True, help="Go on without genes that a cohort lacks.")
seed = click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same numbers.")
workers = together(
    click.option(
        "--jobs", type=click.IntRange(1), metavar="N", help="Threads to use.  [default: every core]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Dask scheduler to send the work to."),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that have a value, as keyword arguments."""
    return {name: value for name, value in options.items() if value is not None and not _is_empty(value)}


def _is_empty(value: Any) -> bool:
    return isinstance(value, tuple | list) and not value


def read_cohorts(
    paths: Sequence[str], scale: Sequence[str] = (), *, among: Sequence[str] = ()
) -> list[Cohort]:
    """The cohorts at `paths`, each on the scale that `--scale` gives it. Says what the reader did.

    `among` lists the command's other cohort paths, which `--scale` may also name.
    """
    from pathlib import Path

    from pysepsis.errors import InputError
    from pysepsis.workflows.reading import read_cohort

    def spellings(path: str) -> list[str]:
        return [path, Path(path).name, Path(path.removesuffix(".gz")).stem]

    scales = {name: value.lower() for name, _, value in (item.rpartition("=") for item in scale)}
    if unknown := scales.keys() - {"", *(name for path in (*paths, *among) for name in spellings(path))}:
        raise InputError(f"--scale names {unknown.pop()}, which is not one of the cohorts.")
    cohorts, several = [], len(paths) + len(among) > 1
    for path in paths:
        own = next((scales[name] for name in spellings(path) if name in scales), None)
        try:
            cohort = read_cohort(path, own or scales.get(""))
        except InputError as error:
            for_one = f'`scale="{Path(path).name}=' if several else '`scale="'
            raise InputError(str(error).replace('`scale="', for_one)) from error
        if several and not own and scales.get("") == "linear" and cohort.could_be_logarithms():
            raise InputError(
                f"{cohort.name} has no large values, and may be log2 already. Give each cohort its own "
                f"scale, as in --scale {Path(path).name}=linear."
            )
        if not Path(path, "cohort.json").exists():
            for note in cohort.notes:
                click.echo(f"{cohort.name}: {note}", err=True)
        cohorts.append(cohort)
    return cohorts


class WithValidation(click.Command):
    """Gives `--validation` every path that follows it.

    The shell turns `--validation held/*` into several words, and all but one would be trained on.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            follows = spelled[-2:-1] == ["--validation"] or "".join(spelled[-1:]).startswith("--validation=")
            spelled += ["--validation", word] if follows and not word.startswith("-") else [word]
        return super().parse_args(ctx, spelled)


def read_both(
    cohorts: tuple[str, ...], validation: tuple[str, ...], scale: tuple[str, ...]
) -> dict[str, Any]:
    """The discovery and the validation cohorts, as arguments."""
    read = read_cohorts([*cohorts, *validation], scale)
    return {"cohorts": read[: len(cohorts)], "validation": read[len(cohorts) :] or None}


def finish(result: Result, out: str | None, force: bool = False) -> None:
    """Print a result, and save it if a folder was named. The last line is the report's path."""
    from pysepsis.cli.terminal import respell

    click.echo(respell(repr(result), click.get_current_context().command))
    if out is not None:
        from pysepsis.report.save import save_result

        click.echo(f"\nReport: {save_result(result, out, force)}")


def finish_table(table: Any, name: str, out: str | None, force: bool = False) -> None:
    """Print a table as CSV, or save it as `name`.csv if a folder was named."""
    from pathlib import Path

    from pysepsis.io.output import output_folder, to_csv

    if out is None:
        click.echo(to_csv(table), nl=False)
        return
    with output_folder(out, force) as staged:
        to_csv(table, staged / f"{name}.csv")
    click.echo(f"Wrote {len(table):,} rows to {Path(out, f'{name}.csv')}")
