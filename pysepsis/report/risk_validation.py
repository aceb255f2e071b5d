"""The report of `validate_risk_score`."""

import math
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.report.document import Block, Figure, Report, Section, Table
from pysepsis.report.risk_bands import (
    band_colours,
    band_columns,
    bands_table,
    draw_bands,
    draw_by_band,
    draw_risk_calibration,
    intervals,
)
from pysepsis.report.roc_figures import draw_forest, draw_roc_curves, forest_height, short
from pysepsis.report.style import COLUMN, INK, MUTED, PAGE
from pysepsis.report.survival_figure import draw_survival, survival_height
from pysepsis.risk.validation import RiskValidation
from pysepsis.stats.roc.result import p_phrase

_CALIBRATION = {
    "intercept": "Intercept, with the slope fixed at 1",
    "intercept_free": "Intercept, with the slope free",
    "slope": "Slope",
    "brier": "Brier score",
}


def validation_report(result: RiskValidation) -> Report:
    overall, level = result.performance.iloc[0], f"{100 * result.run.settings['level']:g}%"
    trend = (
        ""
        if np.isnan(overall.trend_p)
        else f" One-sided Cochran-Armitage test for trend: {p_phrase(overall.trend_p)}."
    )
    bands: list[Block] = [
        Figure(
            "bands",
            lambda figure: draw_bands(figure, result.bands),
            f"Each band, with {level} intervals.",
            (PAGE, 2.6),
        ),
        bands_table(result.bands, result.cutoffs, f"Predictive values have exact intervals.{trend}"),
    ]
    baseline = Table("baseline", result.baseline, "The rows that have a result and an outcome.", rows=80)
    rows = [
        Table("no_results", result.no_results, "The rows that were left out, by reason.", rows=10)
        if len(result.no_results)
        else "Every row has a result and an outcome.",
        Table("scores", result.scores, "Each row's outcome, score and band.", rows=0),
    ]
    sections = [
        Section("Discrimination", _discrimination(result)),
        Section("Risk bands", bands),
        Section("Calibration and net benefit", _calibration(result)) if len(result.calibration) else None,
        Section("By site and subgroup", _groups(result)) if len(result.group_bands) else None,
        Section("Other outcomes", outcomes) if (outcomes := _outcomes(result)) else None,
        Section("Patients", [baseline if len(result.baseline) else None, *rows]),
    ]
    headlines = [("AUROC", f"{result.auc:.3f}", f"{level} CI {result.ci_low:.3f} to {result.ci_high:.3f}")]
    if not np.isnan(overall.get("slope", np.nan)):
        limits = f"{level} CI {overall.slope_low:.2f} to {overall.slope_high:.2f}"
        headlines.append(("Calibration slope", f"{overall.slope:.2f}", limits))
    headlines.append(("Cases", f"{overall.cases:,}", f"{overall.cases / overall.n:.1%} of {overall.n:,}"))
    total = overall.n + result.no_results["n"].sum()
    headlines.append(
        ("No result", f"{overall.no_result:,}", f"{overall.no_result / total:.1%} of {total:,} rows")
    )
    return Report(f"Validation of {result.run.settings['score']}", sections, _methods(result), headlines)


def _discrimination(result: RiskValidation) -> list[Block]:
    scores, others, overall = result.scores, result.comparators, result.performance.head(1)

    def draw(figure: Any) -> None:
        draw_roc_curves(figure.subplots(), {f"AUROC {result.auc:.3f}": (scores["truth"], scores["score"])})

    shown = pd.DataFrame({"Patients": overall["n"], "Cases": overall["cases"], **_auc_columns(overall)})
    blocks: list[Block] = [
        Figure("roc", draw, "The ROC curve of all patients.", (COLUMN, 3.3)),
        Table(
            "auroc", overall, "DeLong's interval makes no assumption about the scores' distribution.", shown
        ),
    ]
    if len(others):
        columns = {
            "Comparator": others["comparator"],
            "Patients": others["n"],
            "Its AUROC": others["auc"],
            "The score's": others["score_auc"],
            "Difference": intervals(others, ["difference", "ci_low", "ci_high"], 3),
            "p": others["p_value"],
        }
        caption = "The score minus each comparator, on the patients who have both, by DeLong's paired test."
        blocks.append(Table("comparators", others, caption, pd.DataFrame(columns)))
    return blocks


def _auc_columns(table: pd.DataFrame) -> dict[str, list[str]]:
    return {
        "AUROC (DeLong)": intervals(table, ["auc", "ci_low", "ci_high"], 3),
        "AUROC (binormal)": intervals(table, ["auc", "binormal_low", "binormal_high"], 3),
    }


def _calibration(result: RiskValidation) -> list[Block]:
    curve, fit = result.decision_curve, result.calibration
    prevalence = result.scores["truth"].mean()
    acting = curve["threshold"][curve["net_benefit"] > prevalence / 100]
    curve = curve[curve["threshold"] <= max(1.2 * np.nan_to_num(acting.max()), 2 * prevalence, 0.05)]

    def draw(figure: Any) -> None:
        left, right = figure.subplots(1, 2)
        draw_risk_calibration(left, result.calibration_curve)
        right.plot(curve["threshold"], curve["net_benefit"], label="Act on the score", zorder=3)
        right.plot(curve["threshold"], curve["treat_all"], color=MUTED, linewidth=1, label="Act on everyone")
        right.axhline(0, color=INK, linewidth=0.8, linestyle=(0, (4, 1.5)), label="Act on no one")
        right.set(xlabel="Threshold probability", ylabel="Net benefit", xlim=(0, None))
        right.set_ylim(-0.15 * prevalence, 1.05 * prevalence)
        right.legend(loc="upper right")

    estimates = intervals(fit, ["estimate", "ci_low", "ci_high"], 3)
    shown = pd.DataFrame({"Measure": fit.index.map(_CALIBRATION), "Estimate": estimates})
    caption = "Observed against predicted risk in groups of equal size, and the decision curve."
    return [
        Figure("calibration", draw, caption, (PAGE, 3.3)),
        Table("calibration", fit, "A calibrated score has intercepts of 0 and a slope of 1.", shown),
        Table("calibration_curve", result.calibration_curve, "The points of the calibration plot.", rows=0),
        Table("decision_curve", result.decision_curve, "Net benefit at each threshold.", rows=0),
    ]


def _groups(result: RiskValidation) -> list[Block]:
    table = result.performance
    labels = ["All patients", *(f"{row.by}: {row.group}" for row in table.iloc[1:].itertuples())]
    plotted = table[["auc", "ci_low", "ci_high"]].set_axis(labels)[table["n"].to_numpy() > 0]
    groups = len(plotted)
    if len(result.pooled):
        plotted = pd.concat([plotted, result.pooled[plotted.columns].set_axis(["Sites pooled"])])
    summary = [row in (0, groups) for row in range(len(plotted))]

    def draw(figure: Any) -> None:
        draw_forest(figure.subplots(), plotted.index, *plotted.to_numpy().T, xlabel="AUROC", pooled=summary)

    names = [label + " †" * few for label, few in zip(labels, table["approximate"], strict=True)]
    columns = {
        "Group": names,
        "Patients": table["n"],
        "Cases": table["cases"],
        "No result": table["no_result"],
    }
    columns |= _auc_columns(table)
    if "slope" in table:
        columns |= {"Slope": table["slope"], "Intercept": table["intercept"]}
    caption = "† Too few patients for the intervals to be trusted." * bool(table["approximate"].any())
    blocks: list[Block] = [
        Figure(
            "groups",
            draw,
            "The AUROC in each group, with DeLong's interval.",
            (PAGE, forest_height(len(plotted))),
        ),
        Table("performance", table, f"Each group by itself. {caption}", pd.DataFrame(columns), rows=100),
        Table("group_bands", result.group_bands, "Each group's bands.", rows=0),
    ]
    return blocks + [Table("pooled", result.pooled, "The sites' AUROCs, pooled.", rows=0)] * len(
        result.pooled
    )


def _outcomes(result: RiskValidation) -> list[Block]:
    table, stay, blocks = result.secondary, result.length_of_stay, list[Block]()
    panels = [
        (
            100 * rows.set_index("band")[["predictive_value", "ci_low", "ci_high"]],
            "Patients (%)",
            short(name, 24),
        )
        for name, rows in (table.groupby("outcome", sort=False) if len(table) else [])
    ]
    if len(stay):
        panels.append(
            (
                stay[["median", "ci_low", "ci_high"]],
                "Median",
                short(result.run.settings["length_of_stay"], 24),
            )
        )
    across = min(len(panels), 3)

    def draw(figure: Any) -> None:
        for position, panel in enumerate(panels, 1):
            draw_by_band(figure.add_subplot(math.ceil(len(panels) / across), across, position), *panel)

    if panels:
        size = (min(PAGE, COLUMN * across), 2.3 * math.ceil(len(panels) / across))
        blocks.append(Figure("outcomes", draw, "Other outcomes by band.", size))
    if len(table):
        first = ~table["outcome"].duplicated()
        shown = {"Outcome": table["outcome"].where(first, ""), "Band": table["band"], **band_columns(table)}
        shown["Trend"] = [p_phrase(p) if p >= 0 else "" for p in table["trend_p"].where(first)]
        caption = "Exact intervals, and the one-sided Cochran-Armitage test."
        blocks.append(Table("secondary", table, caption, pd.DataFrame(shown), rows=100))
    if len(stay):
        deaths = "count as never discharged" if result.run.settings["died"] else "count as discharges"
        medians = intervals(stay, ["median", "ci_low", "ci_high"], 1)
        shown = {"Band": stay.index, "Patients": stay["n"].to_numpy(), "Median stay": medians}
        caption = (
            f"Length of stay, in which deaths {deaths}. A dash is a median or a limit that was never reached."
        )
        blocks.append(Table("length_of_stay", stay, caption, pd.DataFrame(shown)))
    blocks += [
        _curves(result, number, test)
        for number, test in enumerate(result.time_to_event_tests.itertuples(), 1)
    ]
    if len(result.time_to_event):
        blocks.append(Table("time_to_event", result.time_to_event, "The curves' steps.", rows=0))
    return blocks


def _curves(result: RiskValidation, number: int, test: Any) -> Figure:
    curves = result.time_to_event[result.time_to_event["outcome"] == test.outcome]
    # The last few patients make the curves' tails leap.
    leaving = curves.sort_values("time")
    share = (leaving["events"] + leaving["censored"]).cumsum() / test.n
    until = float(leaving["time"][share >= 0.95].iloc[0])

    def draw(figure: Any) -> None:
        labels = {"xlabel": short(test.time), "ylabel": f"Share with {short(test.outcome, 24)}"}
        palette = band_colours(list(result.bands.index))
        axes = draw_survival(figure, curves, **labels, palette=palette, cumulative=True, until=until)
        reached = 1 - curves.loc[curves["time"] <= until, ["survival", "ci_low"]].min().min()
        top = float(np.clip(1.1 * np.nan_to_num(reached), 0.01, 1.02))
        axes.set_ylim(-0.02 * top, top)

    trend = "" if np.isnan(test.trend_p) else f" Log-rank test for trend: {p_phrase(test.trend_p)}."
    caption = f"One minus Kaplan-Meier for {test.outcome}, while a twentieth of patients remain.{trend}"
    return Figure(f"time_to_event_{number}", draw, caption, (PAGE * 0.75, survival_height(len(result.bands))))


def _methods(result: RiskValidation) -> str:
    sentences = {
        "The AUROC's confidence interval was found by DeLong's method and by Obuchowski's binormal "
        "variance. Each band's predictive value has the Clopper-Pearson interval and its likelihood ratio "
        "Koopman's score interval, and the trend over bands was tested by the one-sided Cochran-Armitage "
        "test. Where patients repeat, these allow for it.": True,
        "Calibration was measured by logistic regression of the outcome on the predicted log odds and by "
        "the Brier score, and clinical value by net benefit.": len(result.calibration),
        "Sites' AUROCs were pooled on the logit scale by REML, with the Hartung-Knapp interval.": len(
            result.pooled
        ),
        "Comparators were tested by DeLong's paired test, without adjustment.": len(result.comparators),
        "Median stays are Kaplan-Meier estimates of the time to discharge.": len(result.length_of_stay),
        "Times to events are Kaplan-Meier estimates, which treat competing events as censoring and rows as "
        "independent.": len(result.time_to_event),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
