"""What follows once there are clusters: their classifier, its validation, and their clinical meaning."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.endotypes.assignment import published_endotypes
from pysepsis.endotypes.classifier import train
from pysepsis.endotypes.clinical import Columns, describe, pooled_sheet
from pysepsis.endotypes.model import FEWEST_PATIENTS, EndotypeModel
from pysepsis.endotypes.pooling import Pool
from pysepsis.endotypes.replication import Group, replicate
from pysepsis.endotypes.result import EndotypeDiscovery
from pysepsis.errors import InputError, listing
from pysepsis.genes.ontology import GeneSets
from pysepsis.genes.symbols import match_genes
from pysepsis.stats.digests import sample_digests
from pysepsis.stats.validation import Design


def follow_up(
    result: EndotypeDiscovery,
    pool: Pool,
    patients: Sequence[Cohort],
    held: Sequence[Cohort],
    columns: Columns,
    sets: GeneSets,
) -> EndotypeDiscovery:
    """The result with its classifier, validation, replication and clinical tables.

    `patients` are the pool's, as their cohorts gave them.
    """
    names, seed = result.clusters, result.run.seed or 0
    labels = pd.Index(names).get_indexer(result.samples["cluster"])
    measured = {cohort.name: _log2_on(cohort, pool.genes) for cohort in held}
    candidates = _candidates(result.genes, pool.genes, list(measured.values()))
    model, accuracy = train(
        pd.DataFrame(pool.columns(candidates), columns=candidates, copy=False),
        Design.of(labels, pool.cohort),
        names,
        result.run.settings["max_genes"],
        seed,
        tuple(pool.samples),
    )
    genes, notes = pd.Index(model.genes), list[str]()
    own = pd.concat([pd.DataFrame(_log2_on(one, genes), one.samples.index) for one in patients])
    model = replace(model, origin=result.finding, samples=sample_digests(own))
    assigned = _assign_each(model, held, notes)
    groups = [
        Group(name, "discovery", values, labels[pool.cohort == code])
        for code, (name, values) in enumerate(zip(pool.samples, pool.parts(), strict=True))
    ]
    table, validation = result.cohorts.copy(), None
    for name, calls in assigned.items():
        groups.append(
            Group(name, "validation", measured[name], pd.Index(names).get_indexer(calls["endotype"]))
        )
        table.loc[name, list(names)] = np.bincount(groups[-1].labels, minlength=len(names))
    sides = {"discovery": (list(patients), pd.Categorical.from_codes(labels, names))}
    if assigned:
        validation = pd.concat(assigned, names=["cohort"]).reset_index()
        sides["validation"] = (
            [c for c in held if c.name in assigned],
            pd.Categorical(validation["endotype"], names),
        )
    clinical = {
        role: describe(pooled_sheet(cohorts), endotypes, columns, published_endotypes(cohorts))
        for role, (cohorts, endotypes) in sides.items()
    }
    replication = replicate(groups, pool.genes, result.genes, model.genes, names, sets, seed)
    notes += [f"In {role}: {note}" for role, one in clinical.items() for note in one.notes]
    return replace(
        result,
        cohorts=table,
        model=model,
        accuracy=accuracy,
        validation=validation,
        replication=replication,
        clinical=clinical,
        notes=(*result.notes, *notes, *replication.notes),
    )


def _log2_on(cohort: Cohort, genes: pd.Index) -> np.ndarray:
    found = match_genes(genes.tolist(), cohort.genes)
    return cohort.log2(list(found.values())).set_axis(list(found), axis=1).reindex(columns=genes).to_numpy()


def _candidates(chosen: Sequence[str], genes: pd.Index, validation: Sequence[np.ndarray]) -> list[str]:
    """The clustering genes that the validation cohorts measure too, but for a cohort that lacks most."""
    usable = np.ones(len(chosen), bool)
    for values in validation:
        narrowed = usable & ~np.isnan(values[:, genes.get_indexer(chosen)]).any(axis=0)
        usable = narrowed if 4 * narrowed.sum() >= len(chosen) else usable
    return [gene for gene, kept in zip(chosen, usable, strict=True) if kept]


def _assign_each(model: EndotypeModel, held: Sequence[Cohort], notes: list[str]) -> dict[str, pd.DataFrame]:
    """Each cohort's predictions. One that cannot be scored gets a note, and does not undo the discovery."""
    assigned = {}
    if small := [cohort.name for cohort in held if len(cohort) < FEWEST_PATIENTS]:
        notes.append(
            f"Not used in validation, having fewer than {FEWEST_PATIENTS} patients: {listing(small)}."
        )
    for cohort in (cohort for cohort in held if cohort.name not in small):
        try:
            assigned[cohort.name], coverage = model._assign(cohort, None, True)
        except InputError as error:
            notes.append(f"{cohort.name} was not used in validation. {error}")
            continue
        if missing := [genes for genes in coverage["missing"] if genes]:
            notes.append(f"{cohort.name} was assigned without {listing(missing)}.")
    return assigned
