"""What a comparison reads: cohorts or plain tables, and saved models."""

import inspect
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, PysepsisWarning, listing, warn
from pysepsis.genes.symbols import match_genes
from pysepsis.io.cohorts import CohortsLike, as_cohorts
from pysepsis.io.models import ModelLike, as_model
from pysepsis.io.saved import saved_name
from pysepsis.io.tables import as_table
from pysepsis.outcome import Levels, as_levels, cases_and_controls, find_column, get_column
from pysepsis.stats.validation import Design


@dataclass(frozen=True, eq=False)
class Study:
    """A cohort, or a table of scores that stands in for one wherever no gene is needed."""

    name: str
    samples: pd.DataFrame
    cohort: Cohort | None = None

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def expression(self) -> pd.DataFrame:
        return self.samples[[]] if self.cohort is None else self.cohort.expression

    @property
    def genes(self) -> pd.Index:
        return self.expression.columns

    def subset(self, rows: np.ndarray) -> Study:
        return Study(
            self.name, self.samples.loc[rows], None if self.cohort is None else self.cohort.subset(rows)
        )

    def column(self, name: str, argument: str) -> pd.Series:
        """A column of the samples or, failing that, a gene's log2 values."""
        is_gene = self.cohort is not None and find_column(self.samples, name) is None
        if is_gene and self.cohort is not None and (found := match_genes([name], self.cohort.genes)):
            return self.cohort.log2([found[name]]).iloc[:, 0].rename(name)
        return get_column(self.samples, name, where=self.name, argument=argument).rename(name)

    def predict(self, name: str, model: Any, case: Levels, allow_missing: bool) -> pd.Series:
        """A model's score or, if it tells several classes apart, that of the case's class."""
        lenient = allow_missing and "allow_missing" in inspect.signature(model.predict).parameters
        with warnings.catch_warnings():
            # An AUC needs no calls, so their absence is no news.
            warnings.filterwarnings("ignore", ".*(gets? scores only|No call for)", PysepsisWarning)
            predictions = model.predict(
                self.cohort if needs_genes(model) else self.samples,
                **{"allow_missing": True} if lenient else {},
            )
        if missing := predictions.attrs.get("missing_genes"):
            warn(f"{name} is scored without {listing(missing)} in {self.name}.")
        levels = as_levels(case)
        for wanted in (
            [f"score_{levels[0]}"] * (len(levels) == 1),
            ["score"],
            [f"probability_{level}" for level in levels],
        ):
            found = [find_column(predictions, column) for column in wanted]
            if found and all(column is not None for column in found):
                return pd.concat(found, axis=1).sum(axis=1, skipna=False).set_axis(self.samples.index)
        raise InputError(
            f"The model {name} has no score for {listing(levels)}; it gives {listing(predictions.columns)}. "
            "Name one of its classes as the `case`."
        )


def read_studies(sources: CohortsLike, with_genes: bool) -> list[Study]:
    """Without `with_genes`, a table is taken as it is, and need not hold any expression."""
    items = list(sources.values()) if isinstance(sources, Mapping) else _as_list(sources)
    if with_genes or not items or any(isinstance(item, Cohort) or _is_folder(item) for item in items):
        return [Study(cohort.name, cohort.samples, cohort) for cohort in as_cohorts(sources)]
    names = [str(name) for name in sources] if isinstance(sources, Mapping) else _names(items, "cohort")
    studies: list[Study] = []
    for name, item in zip(names, items, strict=True):
        table = as_table(item)
        if isinstance(table.index, pd.RangeIndex):
            ids = find_column(table, "sample")
            table = table.set_axis(table.index + 1 if ids is None or ids.hasnans else ids)
        studies.append(Study(name, table.set_axis(table.index.astype(str))))
        if any(study.samples.equals(studies[-1].samples) for study in studies[:-1]):
            raise InputError(f"{name} is given twice. Pooling it with itself would count its samples twice.")
    return studies


def cases_and_controls_of(
    studies: Sequence[Study], case: Levels, control: Levels | None, outcome: str
) -> tuple[list[Study], list[np.ndarray]]:
    kept, truths = cases_and_controls(cast(Sequence[Cohort], studies), case, control, outcome)
    return cast(list[Study], kept), truths


def patients_of(
    studies: Sequence[Study], truths: Sequence[np.ndarray], patient: str | None
) -> np.ndarray | None:
    codes = Design.of_cohorts(cast(Sequence[Cohort], studies), truths, patient).patient
    return None if len(np.unique(codes)) == len(codes) else codes


def named_models(models: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike]) -> dict[str, Any]:
    """Models by the names given, or else by those of their files."""
    items = list(models.values()) if isinstance(models, Mapping) else _as_list(models)
    names = [str(name) for name in models] if isinstance(models, Mapping) else _names(items, "model")
    named = dict(zip(names, map(as_model, items), strict=True))
    for name, model in named.items():
        if not hasattr(model, "predict"):
            raise InputError(f"{name} is a {model.kind} model, which gives no score.")
    return named


def needs_genes(model: Any) -> bool:
    return bool(model.kind != "risk")


def _as_list(sources: Any) -> list[Any]:
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def _is_folder(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).is_dir()


def _names(sources: Sequence[Any], default: str) -> list[str]:
    names = [saved_name(source) or default for source in sources]
    return [
        f"{name} ({names[: i + 1].count(name)})" if names.count(name) > 1 else name
        for i, name in enumerate(names)
    ]
