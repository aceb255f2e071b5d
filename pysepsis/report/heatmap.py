"""A heat map of expression, with the samples in their groups."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pysepsis.report.roc_figures import short
from pysepsis.report.style import DIVERGING, colours
from pysepsis.stats.centring import centre

MOST_NAMES = 60
_LARGEST_Z = 2.5


def draw_heatmap(
    figure: Any, expression: pd.DataFrame, groups: ArrayLike, *, palette: Mapping[Any, str] | None = None
) -> None:
    """Samples × genes as z-scores, on a whole figure or subfigure.

    Groups stand in the order of `palette`, and each gene stands by the group in which it is highest.
    """
    labels = np.asarray(groups, dtype=object)
    palette = {level: c for level, c in (palette or colours(labels)).items() if (labels == level).any()}
    codes = pd.Index(list(palette), dtype=object).get_indexer(labels)
    z, codes = centre(expression.to_numpy()[codes >= 0], standardize=True), codes[codes >= 0]
    means = np.array([z[codes == code].mean(axis=0) for code in range(len(palette))])
    genes = np.lexsort((-means.max(axis=0), means.argmax(axis=0)))
    samples = np.lexsort((-np.vecdot(z, means[codes]), codes))
    strip, axes = figure.subplots(2, sharex=True, height_ratios=[1, 30])
    shown = z[np.ix_(samples, genes)].T
    edges = draw_z_scores(figure, axes, strip, shown, expression.columns[genes], codes[samples], palette)
    axes.vlines(edges, -0.5, len(genes) - 0.5, color="white", linewidth=1.2)
    axes.set(ylabel="" if len(genes) <= MOST_NAMES else f"{len(genes):,} genes")


def draw_z_scores(
    figure: Any,
    axes: Any,
    strip: Any,
    z: np.ndarray,
    genes: pd.Index,
    codes: np.ndarray,
    palette: Mapping[Any, str],
) -> np.ndarray:
    """Genes × samples under a strip of the samples' groups, with both keys. Gives the groups' borders."""
    interpolation = "nearest" if max(z.shape) <= 600 else "antialiased"
    image = axes.imshow(
        z, DIVERGING, vmin=-_LARGEST_Z, vmax=_LARGEST_Z, aspect="auto", interpolation=interpolation
    )
    name_rows(axes, genes)
    axes.set(xticks=[], xlabel=f"{z.shape[1]:,} samples")
    figure.colorbar(image, ax=axes, label="z-score", shrink=0.5, aspect=18, pad=0.02, extend="both")
    edges = draw_group_strip(strip, codes, list(palette.values()))
    keys = [strip.fill([], [], color=colour)[0] for colour in palette.values()]
    figure.legend(keys, [short(level, 28) for level in palette], loc="outside upper center", ncols=5)
    return edges


def name_rows(axes: Any, genes: pd.Index) -> list[str]:
    """Label an image's rows, if they are few enough to read, and give the labels."""
    names = [short(gene, 24) for gene in genes] if len(genes) <= MOST_NAMES else []
    axes.set_yticks(range(len(names)), names, fontsize=7)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return names


def draw_group_strip(axes: Any, codes: np.ndarray, fills: list[str]) -> np.ndarray:
    """A band in the colour of each column's group. Gives the positions where one group meets the next."""
    from matplotlib.colors import to_rgba_array

    axes.imshow(to_rgba_array(fills)[codes][None], aspect="auto", interpolation="nearest")
    axes.set_axis_off()
    return np.flatnonzero(np.diff(codes)) + 0.5


def heatmap_height(genes: int) -> float:
    """Inches for a heat map of that many genes."""
    return max(2.2, 1.0 + 0.115 * genes) if genes <= MOST_NAMES else 5.0
