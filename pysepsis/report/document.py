"""A report as sections of text, tables and figures, and its HTML."""

import base64
import io
import logging
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.output import file_name, with_index_as_column
from pysepsis.report.style import PAGE, RC, number
from pysepsis.result import Result

DPI = 200


@dataclass(frozen=True, eq=False)
class Table:
    """Saved whole as `name`.csv. The page shows the first `rows` of `shown`, or else of `frame`."""

    name: str
    frame: pd.DataFrame
    caption: str = ""
    shown: pd.DataFrame | None = None
    rows: int = 30

    @property
    def view(self) -> pd.DataFrame:
        frame = self.frame if self.shown is None else self.shown
        return with_index_as_column(frame.iloc[: self.rows, :24])

    @property
    def is_cut(self) -> bool:
        frame = self.frame if self.shown is None else self.shown
        return len(frame) > self.rows or frame.shape[1] > 24


@dataclass(frozen=True, eq=False)
class Figure:
    """Saved as figures/`name`.pdf and .png. `draw` gets an empty matplotlib figure of `size` inches.

    Text is never parsed as mathematics, so write symbols in Unicode. Rasterise thousands of points.
    """

    name: str
    draw: Callable[[Any], object]
    caption: str = ""
    size: tuple[float, float] = (PAGE, 3.2)

    def render(self) -> Any:
        """The matplotlib figure, laid out, and tied to no window."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure as Canvas
        from matplotlib.ticker import NullFormatter

        with _house_style():
            figure = Canvas(figsize=self.size, dpi=DPI, layout="constrained")
            FigureCanvasAgg(figure)
            self.draw(figure)
            for axes in figure.axes:
                for axis in (axes.xaxis, axes.yaxis):
                    # matplotlib labels logarithmic axes in its mathematics notation, which is off.
                    if axis.get_scale() != "linear" and axis.isDefault_majfmt:
                        axis.set_major_formatter(lambda value, _: f"{value:g}")
                        axis.set_minor_formatter(NullFormatter())
            figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
            # With any engine, even "none", each saving draws the figure twice.
            figure.set_layout_engine(None)
        return figure

    def images(self, *formats: str) -> list[bytes]:
        figure, images = self.render(), []
        options: dict[str, Any] = {"pdf": {"metadata": {"CreationDate": None}}}
        with _house_style():
            for form in formats:
                figure.savefig(buffer := io.BytesIO(), format=form, dpi=DPI, **options.get(form, {}))
                images.append(buffer.getvalue())
        return images


@contextmanager
def _house_style() -> Iterator[None]:
    from matplotlib import rc_context

    _add_fonts()
    with rc_context(RC), warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes; the tables have it right.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


@cache
def _add_fonts() -> None:
    from matplotlib.font_manager import fontManager

    logging.getLogger("fontTools").setLevel(logging.ERROR)
    for font in (Path(__file__).parents[1] / "data" / "fonts").glob("*.ttf"):
        fontManager.addfont(font)


type Block = str | Table | Figure


@dataclass(frozen=True)
class Section:
    """A heading, then paragraphs of plain text, tables and figures. None and "" are passed over."""

    title: str
    blocks: Sequence[Block | None]


@dataclass(frozen=True)
class Report:
    """The page opens with the result's `finding`, the `headlines` and the result's `notes`.

    `headlines` are up to four (label, value, small print). `methods` is a paragraph fit for a paper, to
    which the versions are added. `files` are further outputs by relative path: text, or a function
    that writes to the path that it is given.
    """

    title: str
    sections: Sequence[Section | None]
    methods: str
    headlines: Sequence[tuple[str, str, str]] = ()
    files: dict[str, str | Callable[[Path], object]] = field(default_factory=dict)

    def blocks(self, kind: type) -> list[Any]:
        sections = filter(None, self.sections)
        return [block for section in sections for block in section.blocks if isinstance(block, kind)]

    def figure(self, name: str | None = None) -> Figure:
        figures = {figure.name: figure for figure in self.blocks(Figure)}
        if not figures:
            raise InputError("This result has no figure.")
        if name is not None and name not in figures:
            raise InputError(f"This result has no figure {name!r}; it has {listing(figures, 30)}.")
        return figures[name or next(iter(figures))]


def report_of(result: Result) -> Report:
    module, _, function = result.report.rpartition(".")
    return getattr(import_module(f"pysepsis.report.{module}"), function)(result)


def page(result: Result, report: Report, pngs: dict[str, bytes]) -> str:
    """The self-contained page."""
    images = {name: base64.b64encode(png).decode() for name, png in pngs.items()}
    return _templates().get_template("report.html").render(result=result, report=report, images=images)


def notebook_view(result: Result) -> str:
    return (
        _templates()
        .get_template("notebook.html")
        .render(result=result, table=Table("", result.table, rows=20))
    )


def _cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return number(float(value))
    if isinstance(value, tuple | list):
        return ", ".join(map(_cell, value))
    return "–" if value is None or value is pd.NA or value is pd.NaT else str(value)


def _prose(text: str) -> Any:
    """Text with its `arguments` set as code."""
    from markupsafe import Markup, escape

    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@cache
def _templates() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("pysepsis.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "file_name": file_name, "prose": _prose}
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.tests["numeric"] = lambda dtype: dtype.kind in "iuf"
    return environment
