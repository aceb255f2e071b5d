"""What the reports of endotype discovery and assignment share: the classifier and the clinical tables."""

import pandas as pd

from pysepsis.endotypes.clinical import Clinical
from pysepsis.endotypes.model import EndotypeModel
from pysepsis.report.document import Block, Table
from pysepsis.report.roc_figures import with_interval
from pysepsis.report.style import number

CLINICAL_METHODS = (
    "Clinical variables were compared by one-way ANOVA or the chi-square test (Fisher's where an expected "
    "count was under five), without adjustment for multiple tests."
)
REGRESSION_METHODS = (
    "Each endotype was regressed against the rest on clinical variables by Firth's logistic regression, with "
    "E-values for unmeasured confounding (VanderWeele and Ding, 2017)."
)


def model_tables(model: EndotypeModel) -> list[Block]:
    genes = pd.DataFrame(
        [(one.name, ", ".join(one.up), ", ".join(one.down)) for one in model.endotypes],
        columns=["endotype", "up", "down"],
    )
    score = (
        f"A score is the {model.mean} mean of the log2 values of its up genes, less that of its down genes."
    )
    odds = f"Log-odds against {model.names[0]}, from the standardised scores."
    return [Table("classifier_genes", genes, score), Table("coefficients", model.coefficients, odds)]


def clinical_tables(clinical: Clinical, role: str = "") -> list[Block]:
    """The tables that have any rows. A `role` tells those of discovery from those of validation."""
    suffix, among = (f"_{role}", f" in {role}") if role else ("", "")
    blocks: list[Block] = []
    if len(table := clinical.table) > 1:
        shown = table.assign(
            variable=(table["variable"] + ": " + table["level"]).str.removesuffix(": "),
            p_value=[number(p) if p == p else "" for p in table["p_value"]],
        ).drop(columns=["level", "summary", "test", "smd"])
        caption = f"Clinical variables{among}, as mean (SD) or n (%). The column n counts those with a value."
        blocks.append(Table(f"clinical{suffix}", table, caption, shown, rows=60))
    if len(fit := clinical.regression):
        ratios = list(map(with_interval, fit["odds_ratio"], fit["ci_low"], fit["ci_high"], strict=True))
        shown = fit.assign(odds_ratio=ratios).drop(columns=["ci_low", "ci_high", "n"])
        caption = (
            f"Each endotype against the rest, in {fit['n'].iloc[0]:,} patients{among}. An E-value is the "
            "risk ratio that an unmeasured confounder would need, with both the variable and the endotype, "
            "to explain the odds ratio or its 95% limit. explained: the share of the endotype's variance "
            "that the terms explain together."
        )
        blocks.append(Table(f"regression{suffix}", fit, caption, shown, rows=48))
    if len(clinical.agreement):
        caption = (
            f"Agreement with other labellings{among}. The adjusted Rand index is 0 by chance and 1 at most."
        )
        blocks.append(Table(f"agreement{suffix}", clinical.agreement, caption))
        blocks.append(
            Table(f"overlap{suffix}", clinical.overlap, f"Patients by other label and endotype{among}.")
        )
    return blocks
