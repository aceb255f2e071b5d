"""The AUCs of any number of panels, in bounded memory."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, check_range, listing
from pysepsis.genes.symbols import match_genes
from pysepsis.io.cohorts import CohortsLike
from pysepsis.io.panel_lists import has_headings, panels_of, read_panels
from pysepsis.io.tables import PathLike
from pysepsis.outcome import Levels
from pysepsis.panels.engine import SHARD, Engine
from pysepsis.panels.pool import PoolLike, as_pool
from pysepsis.panels.samples import Samples
from pysepsis.parallel import stream_tasks, workers
from pysepsis.signatures.scoring import score_signature

type PanelsLike = Iterable[Sequence[str]] | Mapping[str, Sequence[str]] | pd.DataFrame | PathLike
# A larger table of results is kept in a temporary file, and read as it is used.
_IN_MEMORY = 2**27


def screen_panels(
    cohorts: CohortsLike,
    panels: PanelsLike,
    *,
    directions: PoolLike,
    case: Levels,
    control: Levels | None = None,
    outcome: str = "group",
    patient: str | None = None,
    formula: str = "metascore",
    arithmetic: bool = False,
    allow_missing: bool = False,
    delong: bool = False,
    reference: Sequence[str] | None = None,
    top: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """The AUC of each panel in each cohort.

    The best of many panels flatters itself: test it on other cohorts, or use `search_panels`.

    Parameters
    ----------
    cohorts
        The cohorts.
    panels
        Lists of genes, from a list or a generator; a mapping from names to them; or a table or a file
        with a panel in each row.
    directions
        Whether each gene is "up" or "down" in cases: a mapping, a table or file with `gene` and
        `direction`, a meta-analysis, or a signature such as "stanford82".
    case
        The level or levels of the cases.
    control
        The level or levels of the controls, if more than one other remains.
    outcome
        The column of the labels.
    patient
        The column of patient ids, if it has no usual name. Variances allow for repeated samples.
    formula
        "metascore", "unweighted" or "sum", as in `Signature`.
    arithmetic
        Use arithmetic means, which ΔCt and centred values need.
    allow_missing
        Score a panel without the genes that a cohort lacks. They are listed in `attrs["missing_genes"]`.
    delong
        Add DeLong's standard error of each AUC, in the columns "COHORT se".
    reference
        The genes of a panel to test each one against. Adds the standard errors, and DeLong's unadjusted
        p-values in the columns "COHORT p_value".
    top
        Keep only this many panels, those of highest `mean_auc` over the cohorts, with their `genes`.
    jobs
        Threads to use; by default, every core.
    scheduler
        The address of a Dask scheduler to send the work to.

    Returns
    -------
    pandas.DataFrame
        Panels × cohorts, in the order given or, with `top`, best first.
    """
    samples = Samples.of(cohorts, case, control, outcome, patient)
    screen = Screen(samples, panels, directions, formula, arithmetic, allow_missing, delong, reference)
    with workers(jobs, scheduler):
        table = screen.whole() if top is None else screen.best(top)
    table.attrs["missing_genes"] = screen.missing
    return table


class Screen:
    """One pass over the panels. The arguments are those of `screen_panels`."""

    def __init__(
        self,
        samples: Samples,
        panels: PanelsLike,
        directions: PoolLike,
        formula: str,
        arithmetic: bool,
        allow_missing: bool,
        delong: bool,
        reference: Sequence[str] | None,
    ) -> None:
        signs, mean = as_pool(directions).signs, "arithmetic" if arithmetic else "geometric"
        self._engine = Engine(samples, list(signs), list(signs.values()), formula, mean)
        self._positions = _Positions(self._engine, samples, allow_missing)
        self._names, self._panels = _named(panels)
        self._against = None if reference is None else self._positions.of([reference])[0]
        self._measures = ["", " se", " p_value"][: 3 if reference is not None else 1 + delong]
        self.columns = [name + measure for measure in self._measures for name in samples.names]
        self.missing = self._positions.missing

    def tables(self) -> Iterator[pd.DataFrame]:
        """The results a shard at a time. Panels without names are numbered from 1."""
        for rows, _, block in self._blocks():
            labels = rows + 1 if self._names is None else self._names[rows]
            yield pd.DataFrame(block, pd.Index(labels, name="panel"), self.columns)

    def whole(self) -> pd.DataFrame:
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
            for *_, block in self._blocks():
                file.write(np.ascontiguousarray(block).data)
            size = file.tell()
            file.seek(0)
            values = np.memmap(file, float, "c") if size > _IN_MEMORY else np.frombuffer(file.read()).copy()
        return pd.DataFrame(
            np.asarray(values).reshape(-1, len(self.columns)), self._names, self.columns, copy=False
        )

    def best(self, top: int) -> pd.DataFrame:
        check_range("top", top, 1)
        best, bar, genes = pd.DataFrame(), -np.inf, self._engine.genes
        for rows, shard, block in self._blocks():
            means = block[:, : len(self.columns) // len(self._measures)].mean(axis=1)
            if (better := means > bar).any():
                found = pd.DataFrame(block[better], rows[better], self.columns)
                found = found.assign(mean_auc=means[better], genes=list(shard[better]))
                best = pd.concat([best, found] if len(best) else [found])
                best = best.sort_values("mean_auc", ascending=False, kind="stable").head(top)
                bar = best["mean_auc"].iloc[-1] if len(best) == top else bar
        if best.empty:
            raise InputError("No panel has a gene in every cohort, so none has a mean AUC for `top`.")
        best["genes"] = [" ".join(genes[gene] for gene in panel if gene >= 0) for panel in best["genes"]]
        return best.reset_index(drop=True) if self._names is None else best.set_axis(self._names[best.index])

    def _blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each shard's positions among the panels, its panels, and its results."""
        engine, against, delong = self._engine, self._against, len(self._measures) > 1

        def measure(shard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return shard, np.hstack(engine.delong(shard, against)) if delong else engine.aucs(shard)

        remaining, done = iter(self._panels), 0
        shards = map(self._positions.of, iter(lambda: list(islice(remaining, SHARD)), []))
        total = -(-len(self._panels) // SHARD) if isinstance(self._panels, Sized) else None
        for shard, block in stream_tasks(measure, shards, label="Screening panels", total=total):
            yield np.arange(done, done := done + len(shard)), shard, block
        if not done:
            raise InputError("`panels` holds no panel.")


def _named(panels: Any) -> tuple[pd.Index | None, Iterable[Sequence[str]]]:
    names: Any = None
    if isinstance(panels, str | os.PathLike):
        names, panels = read_panels(Path(panels))
    elif isinstance(panels, Mapping | pd.Series):
        names, panels = list(panels.keys()), [genes for _, genes in panels.items()]
    elif isinstance(panels, pd.DataFrame):
        names = None if isinstance(panels.index, pd.RangeIndex) else panels.index
        table = (
            panels if has_headings(panels.columns) else panels.set_axis(["gene"] * panels.shape[1], axis=1)
        )
        listed, panels = panels_of(table, "`panels`")
        names = listed or names
    return None if names is None else pd.Index(names, name="panel"), panels


class _Positions(dict[str, int]):
    """Each gene's place in the engine. A name is checked against the cohorts when it is first met."""

    def __init__(self, engine: Engine, samples: Samples, allow_missing: bool) -> None:
        self.engine, self.samples, self.allow_missing = engine, samples, allow_missing
        self.known = pd.Index(engine.genes)
        self.missing: dict[str, list[str]] = {}

    def __missing__(self, gene: str) -> int:
        if not (found := match_genes([str(gene)], self.known)):
            raise InputError(
                f"A panel has {str(gene)!r}, which has no direction. Add it to `directions` or, if it is "
                "not a gene, remove it."
            )
        position = self.known.get_loc(found[str(gene)])
        for code in np.flatnonzero(~self.engine.measured[position]):
            cohort = self.samples.cohorts[code]
            if match_genes([gene], cohort.genes):
                # Raises, naming the value that cannot be scored.
                score_signature(cohort, self.engine.signature(np.array([position]), "the panel"))
            if not self.allow_missing:
                raise InputError(
                    f"{cohort.name} lacks {gene}. Score its panels without it with `allow_missing`."
                )
            self.missing.setdefault(cohort.name, []).append(gene)
        self[gene] = position
        return position

    def of(self, panels: Sequence[Sequence[str]]) -> np.ndarray:
        if isinstance(panels[0], np.ndarray):
            panels = [np.asarray(panel).tolist() for panel in panels]
        sizes = np.fromiter(map(len, panels), int, len(panels))
        if isinstance(panels[0], str) or not sizes.all():
            raise InputError("Each panel must be a list of one or more genes.")
        shard = np.full((len(panels), sizes.max()), -1, np.int32)
        genes = map(self.__getitem__, chain.from_iterable(panels))
        shard[np.arange(sizes.max()) < sizes[:, None]] = np.fromiter(genes, np.int32, sizes.sum())
        ordered = np.sort(shard)
        if (twice := ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(axis=1)).any():
            raise InputError(f"The panel {listing(panels[twice.argmax()], 20)} has a gene twice. Keep one.")
        return shard
