from typing import Any

import click

from pysepsis.cli import options

record_options = options.together(
    click.argument("records", nargs=-1, required=True),
    click.option(
        "--index",
        metavar="FILE|HOURS|EVENT",
        help="A table of patient and time, one time for everyone, or an event.  [default: the mapping's]",
    ),
    click.option(
        "--mapping",
        metavar="TOML|PRESET",
        default="immunoscore",
        help="Your codes and units, or immunoscore, mimic3, mimic4_meds or physionet2019.",
    ),
    click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024."),
)
level_options = options.together(
    click.option("--case", metavar="LEVEL", multiple=True, help="Level of the cases, unless it is 1 or yes."),
    options.control,
    options.patient,
)


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> tuple[float, ...]:
    return tuple(click.FLOAT(part, option, context) for part in text.split(",")) if text else ()


def _pairs(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in text for text in texts):
        raise click.BadParameter("give the event's column and its time's, as in died=days.")
    return dict(text.split("=", 1) for text in texts)


def _finish_rows(result: Any, out: str | None, force: bool) -> None:
    from pysepsis.errors import warn

    if out is not None:
        options.finish(result, out, force)
        return
    for note in result.notes:
        warn(note)
    options.finish_table(result.table, "", None)


@click.group()
def command() -> None:
    """Derive and validate a clinical risk score from hospital records.

    This is the method of the Sepsis ImmunoScore. It is not that device, and it is not for clinical use.
    """


@command.command()
@record_options
@options.out(help="Folder for features.csv and the report. Without it, the table is printed.")
def features(out: str | None, force: bool, **settings: Any) -> None:
    """Take each input's value closest to the index time.

    RECORDS are long or wide tables of time-stamped values, or a folder of them.
    """
    from pysepsis.risk.features import extract_risk_features

    _finish_rows(extract_risk_features(**options.given(settings)), out, force)


@command.command()
@record_options
@click.option("--horizon", default=24.0, help="Hours after the index time within which sepsis counts.")
@options.out(help="Folder for labels.csv and the report. Without it, the table is printed.")
def sofa(out: str | None, force: bool, **settings: Any) -> None:
    """Score SOFA, qSOFA and SIRS, and label Sepsis-3.

    Give its labels.csv to `risk features` as the --index to have labels and inputs in one table.
    """
    from pysepsis.risk.sepsis import label_sepsis

    _finish_rows(label_sepsis(**options.given(settings)), out, force)


@command.command()
@click.argument("table")
@click.option("--outcome", metavar="COLUMN", default="sepsis", help="Column to predict.")
@options.names("--features", metavar="COLUMN", help="The inputs.  [default: those named as the paper's 22]")
@options.names("--required", metavar="COLUMN", help="Inputs without which a patient gets no result.")
@level_options
@click.option("--trees", default=500, help="Trees in the forest.")
@options.names("--rules", metavar="RULE", help="Split rules to try.  [default: entropy,extra,gini]")
@options.names("--imputations", metavar="WAY", help="Ways to fill gaps to try.  [default: bagged,median]")
@click.option("--folds", default=5, help="Folds of the cross-validation.")
@click.option("--repeats", default=3, help="Repeats of the cross-validation.")
@click.option(
    "--quantiles",
    metavar="SHARE,...",
    callback=_numbers,
    help="Shares of patients below each cut.  [default: 0.33,0.56,0.95]",
)
@click.option("--cutoffs", metavar="P,...", callback=_numbers, help="Probabilities at which to cut instead.")
@click.option(
    "--compare/--no-compare", default=True, help="Also run logistic regression and gradient boosting."
)
@options.seed
@options.workers
@options.out(help="Folder for model.json and the report.")
def fit(out: str | None, force: bool, **settings: Any) -> None:
    """Fit a calibrated random forest with four risk bands.

    TABLE has a row for each patient or encounter. Apply the model with `pysepsis predict`.
    """
    from pysepsis.risk.fit import fit_risk_score

    options.finish(fit_risk_score(**options.given(settings)), out, force)


@command.command()
@click.argument("table")
@click.option("--model", metavar="PATH", help="A model.json from `risk fit`, or its folder.")
@click.option("--score", metavar="COLUMN", help="A column of scores, in place of a model.")
@click.option("--outcome", metavar="COLUMN", help="Column of outcomes.  [default: the model's, or sepsis]")
@level_options
@click.option(
    "--score-type", type=click.Choice(["probability", "percent", "points"]), help="What the score is."
)
@click.option("--cutoffs", metavar="SCORE,...", callback=_numbers, help="Where each higher band begins.")
@click.option("--site", metavar="COLUMN", help="Measure each site, and pool their AUROCs.")
@options.names("--subgroups", metavar="COLUMN", help="Measure each level of these.")
@options.names("--comparators", metavar="COLUMN", help="Other scores, such as qsofa,sirs.")
@options.names("--secondary", metavar="COLUMN", help="Other outcomes, 1 or 0, to give by band.")
@click.option("--length-of-stay", metavar="COLUMN", help="Give its median by band.")
@click.option("--died", metavar="COLUMN", help="Deaths in hospital, whose stays count as never ended.")
@click.option(
    "--time-to-event",
    metavar="EVENT=TIME",
    multiple=True,
    callback=_pairs,
    help="Curves by band; may repeat.",
)
@options.names("--baseline", metavar="COLUMN", help="Columns for the baseline table.")
@click.option("--level", default=0.95, help="Confidence level.")
@options.out()
def validate(out: str | None, force: bool, **settings: Any) -> None:
    """Validate a model, or any column of scores."""
    from pysepsis.risk.validation import validate_risk_score

    options.finish(validate_risk_score(**options.given(settings)), out, force)


@command.command()
@click.option("--auc", type=float, required=True, help="The AUC that is expected.")
@click.option("--margin", type=float, required=True, help="Half-width of its confidence interval.")
@click.option("--prevalence", type=float, required=True, help="The share of cases that is expected.")
@click.option("--level", default=0.95, help="Confidence level.")
@click.option("--formula", metavar="NAME", help="obuchowski, hanley-mcneil or newcombe.  [default: all]")
def size(**settings: Any) -> None:
    """Find the sample size for an AUC of a given precision."""
    from pysepsis.stats.auc_precision import auc_sample_size

    options.finish_table(auc_sample_size(**options.given(settings)), "size", None)


@command.command()
@click.argument("preset", type=click.Choice(["immunoscore", "mimic3", "mimic4_meds", "physionet2019"]))
def mapping(preset: str) -> None:
    """Print a preset mapping, to read or to start your own from."""
    from pysepsis.risk.mapping import preset_text

    click.echo(preset_text(preset), nl=False)
