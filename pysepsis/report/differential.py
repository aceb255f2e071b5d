"""The report of `differential_expression`."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import listing
from pysepsis.report.document import Block, Figure, Report, Section, Table
from pysepsis.report.style import CASE, CONTROL, FAINT, INK, MUTED, PAGE
from pysepsis.workflows.differential import DifferentialExpression

_LABELLED, _GENES_TO_DIAGNOSE = 6, 100
_COLOURS = {"none": FAINT, "down": CONTROL, "up": CASE}


def differential_report(result: DifferentialExpression) -> Report:
    rate = f"at a false discovery rate of {100 * result.run.settings['fdr']:g}%"
    figures: list[Block] = [
        Figure(
            "volcano",
            partial(_draw_volcano, result=result),
            f"Each gene's change and p-value. Coloured genes are called changed, {rate}.",
            (PAGE, 4.2),
        ),
        Figure(
            "leading_genes",
            partial(_draw_leading, result=result),
            "The genes with the smallest p-values, before any adjustment. Bars mark the medians.",
            (PAGE, 2.5),
        ),
        Table("genes", result.genes, "Log2 fold changes, cases over controls, with 95% intervals.", rows=20),
        "These genes were chosen on these samples, so they separate them better than they would new ones. "
        "For an honest accuracy, pysepsis discover chooses genes inside each fold.",
    ]
    diagnostics = Figure(
        "diagnostics",
        partial(_draw_diagnostics, genes=result.genes),
        "Left: changes should centre on zero at every level of expression. Right: p-values should be flat, "
        "as the line is, apart from a peak at zero.",
        (PAGE, 2.6),
    )
    return Report(
        f"Differential expression in {result.cohort}",
        [
            Section("Changed genes", figures),
            Section("Diagnostics", [diagnostics]) if len(result.genes) >= _GENES_TO_DIAGNOSE else None,
        ],
        _methods(result),
        [
            ("Higher in cases", f"{len(result.up):,}", rate),
            ("Lower in cases", f"{len(result.down):,}", rate),
            ("Genes tested", f"{len(result.genes):,}", f"{result.n_case} cases, {result.n_control} controls"),
        ],
    )


def _methods(result: DifferentialExpression) -> str:
    counts = (
        "Genes with few reads were left out by the rule of edgeR's filterByExpr, libraries were scaled by "
        "the trimmed mean of M-values, and counts were turned into weighted log2 CPM by voom. "
    )
    adjusted = f", adjusted for {listing(result.covariates, 30)}" if result.covariates else ""
    trend = " with a mean-variance trend" if result.run.settings["trend"] and not result.voom else ""
    return (
        f"{counts if result.voom else ''}Each gene was compared between {result.case} and {result.control} "
        f"by a linear model{adjusted}, and a moderated t-test{trend} (limma's lmFit and eBayes). "
        f"{result.repeats} P-values were adjusted by the method of Benjamini and Hochberg."
    )


def _scatter(axes: Any, across: pd.Series, up: pd.Series, change: pd.Series) -> None:
    many = len(change) > 500
    for level, colour in _COLOURS.items():
        rows = change == level
        size = 2.2 if many else 4.2
        axes.plot(across[rows], up[rows], "o", color=colour, ms=size, mew=0, alpha=0.7, rasterized=many)


def _draw_volcano(figure: Any, result: DifferentialExpression) -> None:
    axes, genes = figure.subplots(), result.genes
    change, height = genes["log2_fold_change"], -np.log10(genes["p_value"].clip(1e-300))
    _scatter(axes, change, height, genes["change"])
    rate = result.run.settings["fdr"]
    if passing := (genes["fdr"] <= rate).sum():
        axes.axhline(
            -np.log10(max(rate, 1e-300) * passing / len(genes)), color=MUTED, linewidth=0.7, linestyle="--"
        )
    reach, top = max(change.abs().max(), 0.1), max(height.max(), 1)
    axes.set(xlim=(-1.4 * reach, 1.4 * reach), ylim=(0, 1.05 * top), ylabel="−log10 p-value")
    axes.set_xlabel(f"log2 fold change, {result.case[:40]} over {result.control[:40]}")
    # Names stand in a column at each side, where they cover no point and no other name.
    for side, names in ((1, result.up), (-1, result.down)):
        level = np.inf
        for gene in names[:_LABELLED]:
            level = min(height[gene], level - top / 20)
            axes.annotate(
                gene[:14],
                (change[gene], height[gene]),
                (side * 1.08 * reach, max(level, top / 20 * (len(names[:_LABELLED]) - names.index(gene)))),
                ha="left" if side > 0 else "right",
                va="center",
                size=7.5,
                arrowprops={"arrowstyle": "-", "color": MUTED, "linewidth": 0.4, "relpos": (side < 0, 0.5)},
            )


def _draw_leading(figure: Any, result: DifferentialExpression) -> None:
    values, truth = result._leading, np.asarray(result._truth, dtype=bool)
    panels = figure.subplots(1, values.shape[1], squeeze=False)[0]
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(truth))
    for axes, (gene, column) in zip(panels, values.items(), strict=True):
        handles = []
        for place, (rows, colour) in enumerate(((~truth, CONTROL), (truth, CASE))):
            handles.append(
                axes.scatter(place + jitter[rows], column[rows], s=7, color=colour, linewidths=0, alpha=0.8)
            )
            axes.hlines(column[rows].median(), place - 0.35, place + 0.35, INK, linewidth=1)
        axes.set(xticks=[], xlim=(-0.6, 1.6))
        axes.set_title(gene[:12], size=8, loc="center")
    panels[0].set_ylabel("log2 expression")
    figure.legend(
        handles, [result.control[:40], result.case[:40]], loc="outside lower center", ncols=2, markerscale=2
    )


def _draw_diagnostics(figure: Any, genes: pd.DataFrame) -> None:
    left, right = figure.subplots(1, 2)
    _scatter(left, genes["mean"], genes["log2_fold_change"], genes["change"])
    left.axhline(0, color=INK, linewidth=0.7)
    left.set(xlabel="Mean log2 expression", ylabel="log2 fold change")
    right.hist(genes["p_value"], bins=20, range=(0, 1), color=MUTED, edgecolor="white", linewidth=0.5)
    right.axhline((genes["p_value"] > 0.5).sum() / 10, color=INK, linewidth=0.7, linestyle="--")
    right.set(xlabel="p-value", ylabel="Genes")
