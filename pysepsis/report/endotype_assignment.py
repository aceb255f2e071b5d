"""The report of `assign_endotypes`."""

from typing import Any

import numpy as np

from pysepsis.endotypes.assignment import EndotypeAssignment
from pysepsis.report.document import Block, Figure, Report, Section, Table
from pysepsis.report.endotype_tables import (
    CLINICAL_METHODS,
    REGRESSION_METHODS,
    clinical_tables,
    model_tables,
)
from pysepsis.report.roc_figures import short
from pysepsis.report.style import FAINT, PAGE, colours

_MOST_NAMED = 25


def report(result: EndotypeAssignment) -> Report:
    model, table = result.model, result.assignments
    names, palette = model.names, colours(model.names)
    scores, chances = table.iloc[:, 2 : 2 + len(names)], table.iloc[:, 2 + len(names) :]

    def draw_probabilities(figure: Any) -> None:
        axes = figure.add_subplot()
        ordered = chances.iloc[np.lexsort((-table["confidence"], chances.to_numpy().argmax(axis=1)))]
        tops, edges = ordered.to_numpy().cumsum(axis=1).T, np.arange(len(table) + 1)
        bands = [
            axes.stairs(top, edges, baseline=top - height, fill=True, color=palette[name])
            for name, top, height in zip(names, tops, ordered.to_numpy().T, strict=True)
        ]
        named = ordered.index if len(table) <= _MOST_NAMED else []
        axes.set_xticks(
            edges[: len(named)] + 0.5, [short(name, 16) for name in named], rotation=90 * (len(named) > 5)
        )
        axes.set(xlim=(0, len(table)), ylim=(0, 1), xlabel="Patients", ylabel="Probability")
        figure.legend(bands, map(short, names), loc="outside upper right", ncols=5)

    def draw_scores(figure: Any) -> None:
        axes, rng = figure.add_subplot(), np.random.default_rng(0)
        axes.axhline(0, color=FAINT, linewidth=0.9)
        for c, name in enumerate(names):
            own = scores[table["endotype"] == name].to_numpy()
            across = (
                np.arange(len(names)) + (c + 0.5 + rng.uniform(-0.3, 0.3, own.shape)) * 0.8 / len(names) - 0.4
            )
            axes.scatter(across, own, 12, palette[name], alpha=0.8, linewidths=0, rasterized=len(table) > 700)
        axes.set_xticks(range(len(names)), [f"{short(name, 20)} score" for name in names])
        axes.set(ylabel="Standard deviations", xlim=(-0.5, len(names) - 0.5))
        figure.legend(axes.collections, map(short, names), loc="outside upper right", ncols=5)

    shown = table.iloc[:, :2].join(scores.set_axis(list(names), axis=1))
    patients: list[Block] = [
        Figure(
            "probabilities", draw_probabilities, "Each patient's probability of each endotype.", (PAGE, 2.8)
        ),
        Figure(
            "scores",
            draw_scores,
            "The standardised scores, in the colour of each patient's endotype.",
            (PAGE, 2.6),
        ),
        Table(
            "endotypes", table, "Each patient's endotype, its probability, and the scores.", shown, rows=12
        ),
    ]
    clinical = clinical_tables(result.clinical)
    classifier = [
        model.origin,
        Table("coverage", result.coverage, "The genes of each score."),
        *model_tables(model),
    ]
    sections = [
        Section("Patients", patients),
        Section("Clinical variables", clinical) if clinical else None,
        Section("The classifier", classifier),
    ]
    among = (
        f"against the patients of {result.reference}"
        if result.reference
        else f"among the {len(table):,} patients"
    )
    methods = [
        f"Patients were assigned by a classifier of {len(model.genes)} genes ({model.name}). A score for "
        f"each endotype, the difference between the {model.mean} means of its up and down genes' log2 "
        f"values, was standardised {among}, and multinomial regression on the scores gave the probabilities.",
        CLINICAL_METHODS * (len(result.clinical.table) > 1),
        REGRESSION_METHODS * (len(result.clinical.regression) > 0),
    ]
    headlines = [(name, f"{n:,}", f"{n / len(table):.0%} of patients") for name, n in result.counts.items()]
    title = f"Endotypes of {result.cohort}"
    return Report(title, sections, " ".join(filter(None, methods)), headlines if len(names) <= 4 else ())
