"""From checked scores to the finished comparison."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import pysepsis
from pysepsis import rbridge
from pysepsis.errors import InputError, listing
from pysepsis.outcome import level_key
from pysepsis.result import Run
from pysepsis.stats.roc import tables
from pysepsis.stats.roc.across import pooled_aucs, pooled_pairs
from pysepsis.stats.roc.measure import Measured, measure
from pysepsis.stats.roc.options import RocOptions
from pysepsis.stats.roc.result import AucComparison
from pysepsis.stats.roc.scored import Scored
from pysepsis.stats.validation import Design

MOST_SCORES = 1000
# Past this many tests pROC takes several seconds to give the numbers that we give at once.
_MOST_TESTS_FOR_PROC = 2000


def analyse(data: Scored, options: RocOptions, **settings: Any) -> AucComparison:
    """`settings` are the caller's own, to be recorded with the options."""
    _check(data, options)
    reference = _reference(data.names, options.reference)
    first, second = _pairs(len(data.names), reference)
    options = replace(
        options,
        engine=_engine(data, options, tests=len(first) * len(data.cohort_names)),
        reference=None if reference is None else data.names[reference],
    )
    data, units, notes = _with_units(data)
    parts = [data.part(code) for code in range(len(data.cohort_names))]
    cohorts = [measure(part, first, second, options) for part in parts]
    each = list(zip(parts, cohorts, strict=True))
    own_aucs = [tables.auc_columns(*one) for one in each]
    own_pairs = [tables.pair_columns(*one, options) for one in each]
    aucs, pairs = own_aucs[0], own_pairs[0]
    if len(parts) > 1:
        aucs = pooled_aucs(data, cohorts, units, options)
        pairs = pooled_pairs(data, cohorts, units, first, second, options)

    engine = "pROC" if any(measured.engine == "pROC" for measured in cohorts) else "native"
    versions = (
        {"pROC": rbridge.require("pROC", ""), "R": rbridge.require("base", "")} if engine == "pROC" else {}
    )
    recorded: dict[str, Any] = vars(options) | settings | {"engine": engine, "paired": data.paired}
    recorded["covariates"] = () if data.covariates is None else tuple(data.covariates)
    recorded["clustered"] = any(part.patient is not None for part in parts) or len(set(units)) < len(units)
    seed = recorded.pop("seed")
    inputs = {"scores": data.values.T, "truth": data.truth}
    run = Run.of(inputs, seed=None if options.method == "delong" else seed, versions=versions, **recorded)
    names = data.cohort_names
    return AucComparison(
        run=run,
        notes=(*data.notes, *notes, *_notes(data, each, options)),
        aucs=pd.DataFrame(
            {k: v for k, v in aucs.items() if k != "score"}, pd.Index(aucs["score"], name="score")
        ),
        pairs=pd.DataFrame(pairs, copy=False),
        cohort_aucs=tables.stack(names, own_aucs),
        cohort_pairs=tables.stack(names, own_pairs),
        global_test=tables.stack(names, [tables.global_columns(measured, options) for measured in cohorts]),
        operating_points=tables.stack(names, [tables.operating_columns(*one, options) for one in each]),
        added_value=tables.stack(
            names, [tables.added_value_columns(*one, reference, options) for one in each]
        ),
        curves=tables.stack(names, [tables.curve_columns(*one) for one in each]),
        truth=pd.Series(data.truth, data.ids, name="case", copy=False),
        scores=pd.DataFrame(data.values, data.ids, data.names, copy=False),
        cohort=None
        if data.cohort is None
        else pd.Series(np.array(names, object)[data.cohort], data.ids, name="cohort"),
        engine=engine,
        engine_version=versions.get("pROC", pysepsis.__version__),
    )


def _check(data: Scored, options: RocOptions) -> None:
    if len(data.names) > MOST_SCORES:
        raise InputError(
            f"There are {len(data.names):,} scores, and at most {MOST_SCORES:,} can be compared. Scores are "
            "columns and samples are rows; to rank many panels, use `screen_panels`."
        )
    if not len(data.truth):
        raise InputError("No sample has every value that the comparison needs.")
    if (empty := np.isnan(data.values).all(axis=0)).any():
        raise InputError(f"There are no values for {listing(np.array(data.names)[empty])}. Leave that out.")
    uses_values = data.covariates is not None or options.added_value or options.smooth == "density"
    if uses_values and (infinite := np.isinf(data.values).any(axis=0)).any():
        raise InputError(
            f"{listing(np.array(data.names)[infinite])} has infinite values, which can be ranked but not "
            "modelled or smoothed. Make them finite."
        )


def _reference(names: list[str], wanted: str | None) -> int | None:
    if wanted is None:
        return None
    keys = [level_key(name) for name in names]
    if level_key(wanted) not in keys:
        raise InputError(f"`reference` is {wanted!r}, which is not among the scores: {listing(names)}.")
    return names.index(wanted) if wanted in names else keys.index(level_key(wanted))


def _pairs(count: int, reference: int | None) -> tuple[np.ndarray, ...]:
    if reference is None:
        return np.triu_indices(count, 1)
    return np.delete(np.arange(count), reference), np.full(count - 1, reference)


def _engine(data: Scored, options: RocOptions, tests: int) -> str:
    if options.engine == "pROC" or options.needs_proc:
        rbridge.require("pROC", options.needs_proc or '`engine="pROC"`')
        return "pROC"
    if options.engine == "native" or tests > _MOST_TESTS_FOR_PROC or data.covariates is not None:
        return "native"
    return "pROC" if rbridge.package_version("pROC") else "native"


def _with_units(data: Scored) -> tuple[Scored, np.ndarray, list[str]]:
    """Each cohort's unit. A cohort that shares patients with a derivation cohort counts as one too."""
    units = np.arange(len(data.cohort_names))
    if data.cohort is None or data.patient is None:
        return data, units, []
    design = Design(data.truth, data.cohort, data.patient)
    units[data.cohort] = design.unit
    derived = (units[:, None] == units) @ data.derived
    return replace(data, derived=derived), units, design.shared_patient_notes(data.cohort_names)


def _notes(data: Scored, each: Sequence[tuple[Scored, Measured]], options: RocOptions) -> list[str]:
    def cases(chosen: Any) -> str:
        found = [(part, measured.columns[chosen(part, measured)]) for part, measured in each]
        return listing((f"{part.names[i]}{part.where}" for part, columns in found for i in columns), 4)

    notes = []
    if repeated := [part.cohort_names[0] for part, _ in each if part.patient is not None]:
        where = f" in {listing(repeated)}" if data.cohort is not None else ""
        notes.append(
            f"Patients repeat{where}, so variances there are Obuchowski's clustered ones. pROC has none, and "
            "they come from the native engine."
        )
    if data.covariates is not None and options.engine == "pROC":
        notes.append("pROC does not adjust for covariates, so these numbers come from the native engine.")
    if not options.reshaped and (perfect := cases(lambda _, m: np.isin(m.auc, (0, 1)))):
        notes.append(
            f"Cases and controls are separated perfectly by {perfect}. DeLong's interval would have no "
            "width, so the limit given is an exact, conservative bound."
        )
    if data.derived.any():
        sources = listing(np.array(data.cohort_names)[data.derived.any(axis=1)])
        pooled = " Each score is pooled without its own." if len(each) > 1 else ""
        scores = listing(np.array(data.names)[data.derived.any(axis=0)], 4)
        notes.append(f"AUCs are optimistic where a score was derived: {scores}; on {sources}.{pooled}")
    pooled_over = {tuple(m.columns[~part.derived[0, m.columns]]) for part, m in each} - {()}
    if len(pooled_over) > 1:
        notes.append("Scores are pooled over different cohorts, so compare them by their differences alone.")
    if not data.paired and (np.count_nonzero(~np.isnan(data.values), axis=1) > 1).any():
        notes.append(
            "The test is unpaired, though the scores share samples. A paired test would be the right one."
        )
    if options.added_value:
        notes.append("Added value holds for scores that were frozen before these samples' labels were seen.")
    return notes
