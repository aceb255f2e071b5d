"""The report of a meta-analysis."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pysepsis.panels.meta import MetaAnalysis
from pysepsis.report.document import Block, Figure, Report, Section, Table
from pysepsis.report.roc_figures import draw_forest, forest_height, short
from pysepsis.report.style import CASE, CONTROL, FAINT, PAGE

_FORESTS = 6
_POOLING = {
    "dl": "DerSimonian-Laird random effects",
    "reml": "REML random effects with the modified Hartung-Knapp interval",
    "fixed": "a fixed-effect mean",
}


def report(result: MetaAnalysis) -> Report:
    genes, settings = result.genes, result.run.settings
    chosen, shown = genes[genes["selected"]], min(_FORESTS, len(genes))
    headlines = [("Genes selected", f"{len(chosen):,}", f"of {len(genes):,}")]
    if result.left_out.size:
        lost = genes["significant"].sum() - len(chosen)
        headlines.append(("Depend on one cohort", f"{lost:,}", "significant, but not selected"))
    if chosen["i2"].notna().any():
        headlines.append(("Median I²", f"{chosen['i2'].median():.0%}", "among the selected"))
    pooled: list[Block] = [
        Figure(
            "overview",
            partial(_draw_overview, genes),
            "Each gene's pooled effect, p-value and heterogeneity. Selected genes are coloured.",
        ),
        Figure(
            "forest",
            partial(_draw_forests, result, genes.index[:shown]),
            "The strongest genes: Hedges' g with its 95% interval in each cohort, and pooled.",
            (PAGE, -(-shown // 2) * forest_height(result.effects.shape[1] + 1)),
        ),
        Table(
            "genes", genes.assign(derived_on="; ".join(result.cohorts)), "Pooled effects.", result.table, 20
        ),
    ]
    details = [
        Table("pool", result.pool, "The selected genes, as `pool` takes them.", rows=5),
        Table("effects", result.effects, "Hedges' g in each cohort.", rows=5),
        Table("variances", result.variances, "Its variance.", rows=5),
        Table("left_out", result.left_out, "The pooled g without each cohort.", rows=5)
        if result.left_out.size
        else None,
    ]
    return Report(
        "Meta-analysis",
        [Section("Pooled effects", pooled), Section("The pool, and each cohort", details)],
        "In each cohort, Hedges' g was computed on log2 values averaged within patients. Effects were "
        f"pooled by {_POOLING[settings['method']]}, and one-sided t-tests were combined by Fisher's method. "
        "Cohorts that share patients counted as one. A gene was selected if both tests had a "
        f"Benjamini-Hochberg false discovery rate of at most {settings['fdr']:g} and |g| was at least "
        f"{settings['min_effect']:g}"
        f"{', also with each cohort left out in turn' if result.left_out.size else ''}.",
        headlines,
    )


def _draw_overview(genes: pd.DataFrame, figure: Any) -> None:
    genes = genes[::-1]
    colours = np.where(genes["selected"], np.where(genes["effect"] > 0, CASE, CONTROL), FAINT)
    heights = {"−log10 p": -np.log10(genes["p_value"].clip(1e-300))}
    if genes["i2"].notna().any():
        heights["I² (%)"] = 100 * genes["i2"]
    many = len(genes) > 1000
    for axes, (label, y) in zip(
        figure.subplots(1, len(heights), squeeze=False)[0], heights.items(), strict=True
    ):
        for colour in (FAINT, CONTROL, CASE):
            rows = colours == colour
            axes.plot(
                genes["effect"][rows], y[rows], ".", color=colour, ms=3 if many else 8, mew=0, rasterized=many
            )
        axes.set(xlabel="Pooled Hedges' g", ylabel=label)
        axes.locator_params("x", nbins=6)


def _draw_forests(result: MetaAnalysis, genes: pd.Index, figure: Any) -> None:
    grid = figure.subplots(-(-len(genes) // 2), min(2, len(genes)), squeeze=False).ravel()
    labels = [*(short(name, 24) for name in result.effects.columns), "Pooled"]
    for position, (axes, gene) in enumerate(zip(grid, genes, strict=False)):
        row, g = result.genes.loc[gene], result.effects.loc[gene]
        half = ndtri(0.975) * np.sqrt(result.variances.loc[gene])
        limits = ([*g, row["effect"]], [*(g - half), row["ci_low"]], [*(g + half), row["ci_high"]])
        shown = [""] * len(labels) if position % 2 else labels
        draw_forest(axes, shown, *limits, xlabel="Hedges' g", null=0, pooled=np.arange(len(labels)) == len(g))
        axes.set_title(short(gene))
        for side in (axes, *axes.child_axes):
            side.tick_params(labelsize=7)
    for axes in grid[len(genes) :]:
        axes.set_axis_off()
