"""The study of one signature: propose panels, lock one on the discovery cohorts, then validate."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import listing
from pysepsis.genes.ontology import GeneSets
from pysepsis.panels.calls import call_tables, signature_calls
from pysepsis.panels.categories import Categories
from pysepsis.panels.controls import CONTROLS, learned_panels, most_correlated, random_panels
from pysepsis.panels.evaluation import (
    ORIGINAL,
    Scorer,
    Selection,
    assess,
    describe,
    discovery_table,
    with_validation,
)
from pysepsis.panels.model import PanelModel
from pysepsis.panels.procedures import Proposer, Roles, is_whole, recast
from pysepsis.panels.result import Substitution, with_costs
from pysepsis.panels.stand_ins import Setting
from pysepsis.signatures.derivation import derivation_cohorts, own_samples
from pysepsis.signatures.signature import Signature


@dataclass(frozen=True)
class Options:
    """See `substitute_genes`."""

    procedures: tuple[str, ...]
    selection: Selection
    sensitivity: float | None
    max_panels: int
    random_panels: int
    repeats: int
    allow_missing: bool
    outcome: str
    seed: int


class Study:
    """What substituting a signature and repairing a fitted model have in common."""

    def __init__(self, setting: Setting, categories: Categories, options: Options, original: Any) -> None:
        self.setting, self.categories, self.options = setting, categories, options
        self.stand_ins = setting.stand_ins(categories)
        rng = np.random.default_rng(options.seed)
        self.proposer = Proposer(setting.panel, categories, options.max_panels, rng, [])
        held = setting.validation.cohorts if setting.validation else ()
        own = [cohort.name for cohort in held if own_samples(original, cohort).any()]
        sources = [*original.derived_on, *own, *setting.pool.derived_on, *setting.discovery.names]
        self.sources = tuple(dict.fromkeys(sources))
        self.derived = list(dict.fromkeys([*derivation_cohorts(self.sources, held), *own]))
        self.lockable = {*setting.complete, *(setting.panel if options.allow_missing else ())}

    def repairs(self) -> dict[str, Roles]:
        """The panels without the failed genes."""
        table = self.stand_ins
        offers = {
            gene: table.loc[table["gene"] == gene, "substitute"].tolist() for gene in self.setting.failed
        }
        return self.named("replace", self.proposer.replace(offers)) if offers else {}

    def named(self, procedure: str, proposals: Iterable[Roles]) -> dict[str, Roles]:
        """The distinct panels that are not the original, less any failed gene."""
        kept = ({g: role for g, role in roles.items() if g not in self.setting.failed} for roles in proposals)
        distinct = {frozenset(roles): roles for roles in kept if roles}
        distinct.pop(frozenset(self.setting.panel), None)
        return {f"{procedure}_{number}": roles for number, roles in enumerate(distinct.values(), 1)}

    def result(self, panels: pd.DataFrame, **fields: Any) -> Substitution:
        substitutes = with_costs(self.stand_ins, panels, self.setting.failed)
        notes = (*self._notes(panels), *fields.pop("notes", ()))
        return Substitution(
            panels=panels, substitutes=substitutes, categories=self.categories, notes=notes, **fields
        )

    def _notes(self, panels: pd.DataFrame) -> list[str]:
        setting = self.setting
        notes = [*setting.notes, *setting.discovery.design.shared_patient_notes(setting.discovery.names)]
        if setting.validation is None:
            notes.append(
                "The discovery AUC of a chosen panel is optimistic. "
                "Test it on other cohorts with `validation`."
            )
        if self.derived:
            notes.append(
                f"The genes were chosen on {listing(self.derived)}, which the pooled validation leaves out."
            )
        if len(orphans := self.stand_ins.loc[self.stand_ins["basis"] == "correlation", "gene"].unique()):
            notes.append(
                f"No category offers a substitute for {listing(orphans)}, so these rest on correlation alone."
            )
        if partial := sorted({gene for genes in panels["added"] for gene in genes.split()} - self.lockable):
            scored = "without it" if self.options.allow_missing else "only in the other cohorts"
            notes.append(
                f"Some cohorts lack {listing(partial)}. A panel with such a gene is scored {scored}, "
                "and is never locked."
            )
        if sampled := dict.fromkeys(self.proposer.sampled):
            notes.append(
                f"There are more than {self.options.max_panels:,} panels for {listing(sampled)}, so a random "
                "sample was tried. Raise `max_panels` to try more."
            )
        return notes


def substitute(study: Study, signature: Signature, sets: GeneSets | None) -> Substitution:
    """`sets` names the terms of the random panels; it is None when there are no controls."""
    setting, options, proposer = study.setting, study.options, study.proposer
    roles = study.repairs()
    for procedure in options.procedures:
        if procedure != "add_back":
            roles |= study.named(procedure, getattr(proposer, procedure)())
    others: dict[str, Any] = {}
    pairs = None
    if sets is not None:
        correlated, others["correlated"] = most_correlated(setting)
        learned, pairs = learned_panels(setting, options.repeats, options.seed)
        roles |= (
            {"correlated": correlated}
            | learned
            | study.named("one_process", proposer.one_process(setting.signs))
        )
        others["random"] = random_panels(
            setting, signature, sets, options.random_panels, options.allow_missing, options.seed
        )
        others["pairs"] = tuple(f"{high} > {low}" for high, low in pairs.pairs) if pairs else ()

    def signatures(roles: dict[str, Roles]) -> dict[str, Any]:
        whole = {name: own for name, own in roles.items() if is_whole(signature, own.values())}
        return {ORIGINAL: signature} | {name: recast(signature, own, name) for name, own in whole.items()}

    genes = list(dict.fromkeys([*setting.panel, *(gene for own in roles.values() for gene in own)]))
    optional, margin = genes if options.allow_missing else setting.failed, options.selection.margin
    discovery = Scorer(setting.discovery, genes, optional)
    panels: dict[str, Any] = signatures(roles) | ({"ktsp": pairs} if pairs else {})
    lacking = discovery.lacking(setting.panel)
    seen = assess(setting.discovery, discovery, panels, margin, (), lacking)
    if "add_back" in options.procedures:
        verdicts = options.selection.verdicts(seen)
        passed = verdicts.index[verdicts.any(axis=1) & verdicts.index.str.startswith("one_per_category")]
        larger = signatures(study.named("add_back", proposer.add_back([roles[name] for name in passed])))
        seen, panels = (
            seen + assess(setting.discovery, discovery, larger, margin, (), lacking),
            panels | larger,
        )

    described = describe(setting.panel, {name: panel.genes for name, panel in panels.items()}, study.lockable)
    described["eligible"] &= ~described["procedure"].isin(CONTROLS)
    table = discovery_table(described, seen, options.selection)
    locked = replace(panels[table["locked"].idxmax()], name=f"{signature.name}_substituted")
    locked = replace(locked, derived_on=study.sources, citation="", evidence=f"derived from {signature.name}")

    unseen = None
    if setting.validation is not None:
        validation = Scorer(setting.validation, genes, optional)
        lacking |= validation.lacking(setting.panel)
        unseen = assess(setting.validation, validation, panels, margin, study.derived, lacking)
        calls = {
            name: signature_calls(panel, discovery, validation, options.sensitivity)
            for name, panel in ((ORIGINAL, signature), ("locked", locked))
        }
        others["calls"], others["reclassification"] = call_tables(setting.validation, calls)
    table, by_cohort = with_validation(table, seen, unseen)
    gaps = listing(f"{name} (no {listing(missing)})" for name, missing in lacking.items())
    return study.result(
        table,
        original=signature.name,
        model=PanelModel.fit(locked, setting.discovery, options.outcome, options.sensitivity),
        cohort_aucs=by_cohort,
        notes=[f"The original is scored without some of its genes in {gaps}."] if lacking else [],
        **others,
    )
