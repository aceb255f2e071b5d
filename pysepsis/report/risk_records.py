"""The reports of `extract_risk_features` and `label_sepsis`."""

from typing import Any

import numpy as np
import pandas as pd

from pysepsis.report.document import Block, Figure, Report, Section, Table
from pysepsis.report.risk_bands import band_colours, intervals
from pysepsis.report.roc_figures import short
from pysepsis.report.style import CASE, CONTROL, FAINT, MUTED, PAGE
from pysepsis.risk.features import RiskFeatures
from pysepsis.risk.sepsis import SepsisLabels
from pysepsis.risk.sofa import ORGANS
from pysepsis.stats.intervals import performance

_SET_ASIDE = (
    "Records that were set aside are unreadable (not a number), implausible (out of range) or unplaced "
    "(without a patient or a time)."
)


def features_report(result: RiskFeatures) -> Report:
    inputs, count, lacking = result.inputs, len(result.features), result.no_results["n"].sum()

    def draw(figure: Any) -> None:
        left, right = figure.subplots(1, 2, sharey=True)
        rows = np.arange(len(inputs))
        left.barh(rows, 100 * inputs["available"], 0.7, color=np.where(inputs["required"], CASE, CONTROL))
        left.set_yticks(rows, list(map(short, inputs.index)))
        left.set(ylim=(len(rows) - 0.4, -0.6), xlim=(0, 100), xlabel="Rows that have it (%)")
        timed = (inputs["window_start"] > -1000).to_numpy()
        low, middle, high = result.offsets.quantile([0.05, 0.5, 0.95]).to_numpy()[:, timed]
        right.hlines(
            rows[timed], inputs["window_start"][timed], inputs["window_end"][timed], FAINT, linewidth=6
        )
        right.hlines(rows[timed], low, high, CONTROL)
        right.plot(middle, rows[timed], "o", color=CONTROL)
        right.axvline(0, color=MUTED, linewidth=0.6, zorder=0)
        right.set_xlabel("Hours from the index time")
        for axes in (left, right):
            axes.tick_params(axis="y", length=0)

    caption = (
        "Left: how many rows with an index time have each input; required inputs are orange. Right: each "
        "window in grey, with the median and the middle 90% of the times of the values taken."
    )
    quartiles = (
        result.features[inputs.index]
        .quantile([0.5, 0.25, 0.75])
        .T.set_axis(["median", "low", "high"], axis=1)
    )
    shown = inputs.iloc[:, :5].assign(**{"median (quartiles)": intervals(quartiles, list(quartiles), 1)})
    rows = [
        Table(
            "features",
            result.features,
            "A row for each index time.",
            result.features[["patient", *inputs.index[:6], "no_result"]],
            rows=8,
        ),
        Table("offsets", result.offsets, "When each value was taken, in hours from the index time.", rows=0),
    ]
    sections = [
        Section(
            "Inputs",
            [
                Figure("inputs", draw, caption, (PAGE, 0.8 + 0.17 * len(inputs))),
                Table("inputs", inputs, f"Check each median against its unit. {_SET_ASIDE}", shown, rows=60),
            ],
        ),
        Section("No result", [Table("no_results", result.no_results, "By reason.", rows=10)])
        if lacking
        else None,
        Section("Rows", rows),
        _unmapped(result.unmapped),
    ]
    settings = result.run.settings
    methods = (
        f"The index time was {settings['index']}. Each input was the plausible value closest to it within "
        "that input's window, the earlier of two equally close, and the mean of simultaneous ones. A row "
        "that lacked a required input got no result."
    )
    if outcome := settings["outcome"]:
        methods += (
            f" The onset of {outcome['name']} was put {outcome['delay']:g} hours after the first "
            f"{outcome['event']}, and counted within {outcome['horizon']:g} hours of the index time. Rows "
            "with an earlier onset got no result."
        )
    headlines = [
        ("Rows", f"{count:,}", f"{result.features['patient'].nunique():,} patients"),
        ("Inputs", str(len(inputs)), f"{inputs['required'].sum()} required"),
        ("No result", f"{lacking:,}", f"{lacking / count:.1%} of rows"),
    ]
    return Report("Inputs for a risk score", sections, methods, headlines)


def sepsis_report(result: SepsisLabels) -> Report:
    labels, settings = result.labels, result.run.settings
    scored, sepsis = labels.dropna(subset="sofa"), labels["sepsis"].dropna()
    organs = pd.DataFrame({str(points): (scored[list(ORGANS)] == points).sum() for points in range(5)})
    organs = organs.assign(**{"not measured": scored[list(ORGANS)].isna().sum()}).rename_axis("organ")

    def draw(figure: Any) -> None:
        left, right = figure.subplots(1, 2)
        bottom = np.zeros(25)
        classes = scored["sepsis"].fillna(-1)
        for value, name, colour in ((0, "No sepsis", CONTROL), (1, "Sepsis", CASE), (-1, "No label", FAINT)):
            if (counts := np.bincount(scored["sofa"][classes == value].astype(int), minlength=25)).any():
                left.bar(range(25), counts, 0.85, bottom, color=colour, label=name)
                bottom = bottom + counts
        left.set(xlabel="Highest SOFA", ylabel="Rows", xlim=(-1, 25))
        left.yaxis.get_major_locator().set_params(integer=True)
        left.legend()
        shares = 100 * organs / len(scored)
        for name, colour in (band_colours(list(organs)[:5]) | {"not measured": FAINT}).items():
            right.barh(
                organs.index,
                shares[name],
                0.7,
                shares.cumsum(axis=1)[name] - shares[name],
                color=colour,
                label=name,
            )
        right.set(xlabel="Rows (%)", xlim=(0, 100), ylim=(len(organs) - 0.4, -0.6))
        right.legend(
            ncols=6,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            handlelength=0.8,
            columnspacing=0.8,
            handletextpad=0.4,
        )

    caption = "SOFA at its highest from the index time to the horizon, and each organ's points then."
    sofa: list[Block] = [
        Figure("sofa", draw, caption, (PAGE, 2.7)),
        Table("organs", organs, "Rows by organ and points."),
    ]
    main = labels.convert_dtypes()[
        ["patient", "index_time", "sepsis", "onset_hours", "suspicion_hours", "sofa", "qsofa", "sirs"]
    ]
    rows = [
        Table("labels", labels, "A row for each index time.", main, rows=8),
        Table("no_labels", result.no_labels, "Rows without a label.") if len(result.no_labels) else None,
    ]
    sections = [
        Section("SOFA", sofa) if len(scored) else None,
        Section("Comparators", [_comparators(labels)]) if sepsis.nunique() == 2 else None,
        Section("Rows", rows),
        Section("Inputs", [Table("inputs", result.inputs, _SET_ASIDE, rows=40)]),
        _unmapped(result.unmapped),
    ]
    infection = (
        "Infection was as stated for each encounter."
        if "infection" in labels
        else "Infection was suspected at a culture followed by an antibiotic within 72 hours, or at an "
        "antibiotic followed by a culture within 24."
    )
    methods = (
        f"The index time was {settings['index']}. SOFA at any moment was the sum of each organ's worst score "
        f"in the previous 24 hours, an unmeasured organ scoring 0. {infection} Sepsis was a suspicion from "
        f"24 hours before the index time to {settings['horizon']:g} hours after, with SOFA at least 2 over "
        "baseline (0 unless given) between 48 hours before the suspicion and 24 after, and no later than "
        "that horizon. qSOFA and SIRS were taken from the values closest to the index time."
    )
    headlines = [
        ("Sepsis-3", f"{sepsis.sum():,.0f}", f"of {len(sepsis):,} labelled rows"),
        ("Suspected infection", f"{labels['suspected_infection'].sum():,.0f}", ""),
        ("Median SOFA", f"{scored['sofa'].median():g}" if len(scored) else "–", "at its highest"),
        ("No label", f"{len(labels) - len(sepsis):,}", f"of {len(labels):,} rows"),
    ]
    return Report("SOFA and Sepsis-3", sections, methods, headlines)


def _comparators(labels: pd.DataFrame) -> Table | None:
    known = {name: labels.dropna(subset=[name, "sepsis"]) for name in ("qsofa", "sirs")}
    found = {
        name: performance(rows["sepsis"] == 1, rows[name] >= 2, rows["patient"]).iloc[:2]
        for name, rows in known.items()
        if rows["sepsis"].nunique() == 2
    }
    if not found:
        return None
    table = pd.concat(found, names=["score"]).reset_index()
    shown = table.iloc[:, :2].assign(
        estimate=intervals(table, ["estimate", "ci_low", "ci_high"], 1, percent=True)
    )
    return Table("comparators", table, "Two or more points, against the Sepsis-3 label.", shown)


def _unmapped(codes: pd.DataFrame) -> Section | None:
    caption = "The commonest codes or columns that stand for no input. Add any that should to the mapping."
    return Section("Not used", [Table("unmapped", codes, caption, rows=10)]) if len(codes) else None
