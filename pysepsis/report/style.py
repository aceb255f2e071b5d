"""How figures and numbers look in every report."""

import math
from collections.abc import Iterable
from typing import Any

# Okabe and Ito's palette, which stays distinct under the common colour-vision deficiencies.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
CONTROL, CASE = PALETTE[:2]
INK, MUTED, FAINT = "#222222", "#777777", "#CCCCCC"
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"
# A journal's column and page widths, in inches.
COLUMN, PAGE = 3.5, 7.2

RC: dict[Any, Any] = {
    # The first is the second's common characters, and a PDF embeds it several times faster.
    "font.family": ["DejaVu Sans Core", "DejaVu Sans"],
    "font.size": 8.5,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.prop_cycle": f"cycler('color', {[colour[1:] for colour in PALETTE]})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "axes.edgecolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "image.cmap": SEQUENTIAL,
    "pdf.fonttype": 42,
    # A dollar sign in a sample's name stays a dollar sign.
    "text.parse_math": False,
}


def colours(levels: Iterable[Any]) -> dict[Any, str]:
    """A colour for each distinct level, in order of appearance."""
    return {level: PALETTE[i % len(PALETTE)] for i, level in enumerate(dict.fromkeys(levels))}


def number(value: float) -> str:
    """A number as a table shows it: three decimals, or as many digits as a larger or smaller one needs."""
    if math.isnan(value):
        return "–"
    size = abs(value)
    form = ".1e" if 0 < size < 0.001 else ".3f" if size < 10 else ".1f" if size < 1000 else ",.0f"
    return format(value, form).replace("-", "−").replace("inf", "∞")
