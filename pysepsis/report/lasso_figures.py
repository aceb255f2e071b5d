"""The figures of a gene selection."""

import math
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.lasso.diagnostics import MOST_KURTOSIS, MOST_SKEWNESS
from pysepsis.report.document import Figure
from pysepsis.report.heatmap import MOST_NAMES, draw_z_scores, heatmap_height, name_rows
from pysepsis.report.pca_figure import draw_pca
from pysepsis.report.roc_figures import draw_roc_points, short, with_interval
from pysepsis.report.style import DIVERGING, FAINT, INK, MUTED, PAGE, PALETTE, colours
from pysepsis.stats.auc import roc_points
from pysepsis.stats.centring import centre
from pysepsis.stats.pca import principal_components
from pysepsis.workflows.lasso_result import GeneSelection

_MOST_VIOLINS = 8


def draw_class_curves(
    axes: Any, scores: pd.DataFrame, areas: pd.DataFrame, classes: list[str], title: str
) -> None:
    """Each class against the rest. Two classes share one curve."""
    shown = areas.iloc[1:] if len(areas) == 2 else areas
    curves = [
        (
            f"{short(name, 22)} {with_interval(row.auc, row.ci_low, row.ci_high)}",
            roc_points(scores["class"] == name, scores[f"score_{name}"])[1:],
        )
        for name, row in shown.iterrows()
    ]
    draw_roc_points(axes, curves, title, [classes.index(name) for name in shown.index])


def performance_figure(result: GeneSelection) -> Figure:
    confusion, classes = result.held_out.confusion, list(result.model.classes)

    def draw(figure: Any) -> None:
        curves, grid = figure.subplots(1, 2, width_ratios=[1.45, 1])
        draw_class_curves(curves, result.predictions, result.held_out.classes, classes, "Held-out ROC curves")
        share = confusion.div(confusion.sum(axis=1), axis=0).to_numpy()
        grid.imshow(share, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(confusion.to_numpy()) if len(classes) <= 8 else ():
            ink = "white" if share[row, column] > 0.6 else INK
            grid.text(column, row, f"{round(count, 1):g}", ha="center", va="center", color=ink, fontsize=8)
        names = [short(name, 20) for name in classes]
        grid.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
        grid.set_yticks(range(len(names)), names)
        grid.set(xlabel="Called", ylabel="True class", title="Held-out calls")
        grid.spines[:].set_visible(False)
        grid.tick_params(length=0)

    caption = (
        "Each class against the rest, with its AUC. Curves pool the repeats, and counts are their means."
    )
    return Figure("held_out", draw, caption, (PAGE, 3.6))


def validation_figure(result: GeneSelection) -> Figure:
    across = min(len(result.validation), 2)
    down = math.ceil(len(result.validation) / across)

    def draw(figure: Any) -> None:
        for position, (name, one) in enumerate(result.validation.items(), 1):
            title = f"{short(name, 24)}, {len(one.shared)} of {len(result.genes)} genes"
            axes = figure.add_subplot(down, across, position)
            draw_class_curves(axes, one.scores, one.classes, list(result.model.classes), title)

    return Figure("validation", draw, "AUCs with 95% intervals.", (PAGE / 2 * across, 3.5 * down))


def tuning_figure(result: GeneSelection) -> Figure | None:
    table = result.tuning

    def draw(figure: Any) -> None:
        axes = figure.add_subplot(xscale="log")
        low, high = table["loss"] - table["se"], table["loss"] + table["se"]
        axes.fill_between(table["penalty"], low, high, alpha=0.2, linewidth=0)
        axes.plot(table["penalty"], table["loss"])
        for rule, label, dashes in (("min", "minimum", "--"), ("1se", "one standard error", ":")):
            row = table[table[f"is_{rule}"]].iloc[0]
            label = f"{label}: {row.penalty:.3g}, {row.genes} genes"
            axes.axvline(row.penalty, color=INK, linestyle=dashes, linewidth=1, label=label)
        ticks = np.outer(10.0 ** np.arange(-7, 4), [1, 3]).ravel()
        axes.set_xticks(ticks[(ticks >= table["penalty"].min()) & (ticks <= table["penalty"].max())])
        linear = result.run.settings["family"] == "linear"
        axes.set(xlabel="Penalty", ylabel="Mean squared error" if linear else "Deviance")
        figure.legend(loc="outside upper center", ncols=2)

    caption = "The cross-validated loss of the final fit, with its standard error."
    return Figure("tuning", draw, caption, (5.6, 2.7)) if len(table) else None


def stability_figure(result: GeneSelection) -> Figure | None:
    share = result.stability.reindex(
        result.stability.index.union(list(result.genes), sort=False), fill_value=0
    )
    share = share[share.index.isin(result.genes) | (share >= 0.4)].head(MOST_NAMES)

    def draw(figure: Any) -> None:
        axes, chosen = figure.add_subplot(), share.index.isin(result.genes)
        axes.bar(range(len(share)), share, color=np.where(chosen, PALETTE[0], FAINT))
        axes.set_xticks(range(len(share)), [short(gene, 18) for gene in share.index], rotation=90, fontsize=7)
        axes.set(ylabel="Share of folds", ylim=(0, 1), xlim=(-0.7, len(share) - 0.3))

    caption = "How often the outer folds chose each gene. Grey genes are not in the final list."
    return (
        Figure("stability", draw, caption, (min(PAGE, 2.5 + 0.17 * len(share)), 2.5)) if len(share) else None
    )


def sample_classes(result: GeneSelection) -> pd.Series:
    """In the order of the diagnostics' expression."""
    labels = result.predictions.drop_duplicates("sample").set_index("sample")["class"]
    return labels[result.diagnostics.expression.index]


def shape_figure(result: GeneSelection) -> Figure:
    shapes, palette = result.diagnostics.shapes.dropna(), colours(result.model.classes)
    excess = np.maximum(shapes["skewness"].abs() / MOST_SKEWNESS, shapes["kurtosis"].abs() / MOST_KURTOSIS)

    def draw(figure: Any) -> None:
        moments, axes = figure.subplots(1, 2)
        moments.scatter(
            shapes["skewness"], shapes["kurtosis"], s=12, color=shapes["class"].map(palette), lw=0
        )
        moments.vlines([-MOST_SKEWNESS, MOST_SKEWNESS], -2, MOST_KURTOSIS, color=MUTED, linewidth=0.8)
        moments.hlines(MOST_KURTOSIS, -MOST_SKEWNESS, MOST_SKEWNESS, color=MUTED, linewidth=0.8)
        named = np.inf
        for row in shapes[excess > 1].sort_values("kurtosis", ascending=False).itertuples():
            if named - row.kurtosis < (max(shapes["kurtosis"].max(), MOST_KURTOSIS) + 2) / 14:
                continue
            named = row.kurtosis
            side = {"ha": "right" if row.skewness > 0 else "left", "textcoords": "offset points"}
            shift = (-4 * np.sign(row.skewness), -2)
            moments.annotate(short(row.gene, 16), (row.skewness, row.kurtosis), shift, fontsize=6.5, **side)
        moments.set(xlabel="Skewness", ylabel="Excess kurtosis", title="Each gene in each class")
        components = principal_components(result.diagnostics.expression.to_numpy(), standardize=True)
        draw_pca(axes, components.scores, components.explained, sample_classes(result), palette=palette)
        axes.set_title("Samples on the chosen genes")

    caption = (
        "Genes outside the box are flagged as misshapen. The genes were chosen on these samples, so the "
        "classes part more than new ones would."
    )
    return Figure("shapes_and_pca", draw, caption, (PAGE, 2.9))


def violin_figure(result: GeneSelection) -> Figure | None:
    table, classes, labels = result.gene_table, result.model.classes, sample_classes(result)
    flagged = table.index[table["misshapen"] | table["tracks_sex"] | table["tracks_age"]]
    genes = flagged[:_MOST_VIOLINS]
    across, palette = min(len(genes), 4), colours(classes)

    def draw(figure: Any) -> None:
        rng = np.random.default_rng(0)
        for position, gene in enumerate(genes):
            axes = figure.add_subplot(math.ceil(len(genes) / across), across, position + 1)
            for code, name in enumerate(classes):
                values = result.diagnostics.expression.loc[labels == name, gene].to_numpy()
                (body,) = axes.violinplot(values, [code], widths=0.85, showextrema=False)["bodies"]
                body.set(facecolor=palette[name], alpha=0.25)
                axes.scatter(code + rng.uniform(-0.15, 0.15, len(values)), values, 5, palette[name], lw=0)
            axes.set_xticks(
                range(len(classes)), [short(n, 16) for n in classes], rotation=35, ha="right", fontsize=7
            )
            axes.set(title=short(gene, 18), ylabel="" if position % across else "log2 expression")

    size = (max(2.6, 1.8 * across), 2.2 * math.ceil(len(genes) / 4))
    caption = "The flagged genes." if len(flagged) == len(genes) else f"The first {len(genes)} flagged genes."
    return Figure("flagged_genes", draw, caption, size) if len(genes) else None


def _ward(values: np.ndarray) -> dict[str, Any]:
    from scipy.cluster.hierarchy import dendrogram, linkage

    return dendrogram(linkage(values, "ward"), no_plot=True)


def _draw_tree(axes: Any, tree: dict[str, Any], upright: bool) -> None:
    from matplotlib.collections import LineCollection

    # SciPy sets its leaves ten apart, from five.
    sides = [np.array(tree["icoord"]) / 10 - 0.5, np.array(tree["dcoord"])]
    lines = np.stack(sides if upright else sides[::-1], axis=2)
    axes.add_collection(LineCollection(list(lines), colors=MUTED, linewidths=0.6))
    top = sides[1].max() * 1.03 or 1
    axes.set(**({"ylim": (0, top)} if upright else {"xlim": (top, 0)}))
    axes.set_axis_off()


def ward_figure(result: GeneSelection) -> Figure:
    values, palette = result.diagnostics.expression, colours(result.model.classes)
    height = heatmap_height(values.shape[1])

    def draw(figure: Any) -> None:
        z = centre(values.to_numpy(), standardize=True)
        samples, genes = _ward(z), _ward(z.T)
        grid = figure.add_gridspec(3, 2, width_ratios=[1, 9], height_ratios=[0.5, 0.12, height - 0.6])
        axes = figure.add_subplot(grid[2, 1])
        _draw_tree(figure.add_subplot(grid[0, 1], sharex=axes), samples, True)
        _draw_tree(figure.add_subplot(grid[2, 0], sharey=axes), genes, False)
        codes = pd.Index(list(palette)).get_indexer(sample_classes(result))[samples["leaves"]]
        strip, shown = (
            figure.add_subplot(grid[1, 1], sharex=axes),
            z[np.ix_(samples["leaves"], genes["leaves"])],
        )
        axes.yaxis.tick_right()
        draw_z_scores(figure, axes, strip, shown.T, values.columns[genes["leaves"]], codes, palette)

    return Figure(
        "heatmap", draw, "Samples and genes, each clustered by Ward's method.", (PAGE, height + 0.6)
    )


def correlation_figure(result: GeneSelection) -> Figure:
    values = result.diagnostics.expression

    def draw(figure: Any) -> None:
        genes = values.columns[_ward(centre(values.to_numpy(), standardize=True).T)["leaves"]]
        axes = figure.add_subplot()
        image = axes.imshow(result.diagnostics.correlation.loc[genes, genes], DIVERGING, vmin=-1, vmax=1)
        names = name_rows(axes, genes)
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
        figure.colorbar(image, ax=axes, label="Pearson's r", shrink=0.5, aspect=18, pad=0.02)

    side = min(PAGE - 0.7, heatmap_height(values.shape[1]) + 0.2)
    return Figure(
        "correlation", draw, "Correlations of the genes, in the heat map's order.", (side + 0.7, side)
    )
