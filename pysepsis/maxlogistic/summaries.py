"""The tables that describe a discovered panel."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from pysepsis.maxlogistic.assessment import mean_auc
from pysepsis.maxlogistic.dataset import Dataset
from pysepsis.maxlogistic.model import MaxLogisticModel, subtypes
from pysepsis.maxlogistic.refit import refitted
from pysepsis.maxlogistic.training import Panel
from pysepsis.maxlogistic.tuning import Nested, Study
from pysepsis.stats.auc import auc

_ALTERNATIVES = 10


def sample_table(data: Dataset, own: Panel, nested: Nested) -> pd.DataFrame:
    """Each sample's apparent factors, risk and subtype, and its held-out score."""
    factors = own.factor_scores(data.values[own.genes], data.design.cohort)
    score, fold = factors.max(axis=1), np.empty(len(factors), int)
    for number, held_out in enumerate(nested.folds, 1):
        fold[held_out.test] = number
    table = {
        "cohort": np.array(data.names, object)[data.design.cohort],
        "sample": data.samples,
        "case": data.design.truth,
        "score": score,
        "risk": expit(score),
        "subtype": subtypes(factors),
        "fold": fold,
        "held_out_score": nested.score,
    }
    return pd.DataFrame(table | {f"CF{k}": column for k, column in enumerate(factors.T, 1)})


def classifier_table(models: dict[str, MaxLogisticModel], samples: pd.DataFrame) -> pd.DataFrame:
    """The form of the paper's Table 4: each cohort's factors, and what each achieves there alone."""
    rows = []
    for name, model in models.items():
        own = samples[samples["cohort"] == name]
        truth = own["case"].to_numpy()
        terms = {
            f"CF{k}": {"intercept": f.intercept, **f.coefficients} for k, f in enumerate(model.factors, 1)
        }
        if len(terms) > 1:
            terms["Max"] = {}
        for label, coefficients in terms.items():
            right = (own["score" if label == "Max" else label].to_numpy() > 0) == truth
            numbers = [coefficients.get(term, np.nan) for term in ("intercept", *model.genes)]
            rates = right.mean(), right[truth].mean(), right[~truth].mean()
            rows.append([name, truth.sum(), (~truth).sum(), label, *numbers, *rates])
    head, tail = (
        ["cohort", "cases", "controls", "classifier", "intercept"],
        ["accuracy", "sensitivity", "specificity"],
    )
    return pd.DataFrame(rows, columns=[*head, *model.genes, *tail])


def sign_table(data: Dataset, own: Panel) -> pd.DataFrame:
    """Each term's coefficient per SD in each cohort, beside the AUC of its gene alone."""
    rows = []
    for term, (factor, place) in enumerate(own.terms.tolist()):
        if place == len(own.genes):
            continue
        for code, name in enumerate(data.names):
            values, truth = data.values[own.genes[place], data.rows(code)], data.design.truth[data.rows(code)]
            alone = auc(truth[~np.isnan(values)], values[~np.isnan(values)])
            rows.append((data.genes[own.genes[place]], f"CF{factor + 1}", name, own.beta[code, term], alone))
    return pd.DataFrame(rows, columns=["gene", "factor", "cohort", "coefficient", "gene_auc"])


def agreement_table(signs: pd.DataFrame) -> pd.DataFrame:
    """For each gene, in how many cohorts its coefficients have each sign, and it is up or down alone."""
    by_cohort = signs.groupby(["gene", "cohort"], sort=False)["coefficient"].agg(["min", "max"])
    counts = pd.DataFrame({"positive": by_cohort["min"] > 0, "negative": by_cohort["max"] < 0})
    counts = counts.groupby("gene", sort=False).sum()
    alone = signs.drop_duplicates(["gene", "cohort"]).set_index("gene")["gene_auc"]
    return counts.assign(
        agrees=counts.max(axis=1) == signs["cohort"].nunique(),
        up_alone=(alone > 0.5).groupby("gene").sum(),
        down_alone=(alone < 0.5).groupby("gene").sum(),
    )


def stability_table(data: Dataset, nested: Nested) -> pd.DataFrame:
    """How many folds chose each gene; the panel's own genes come first."""
    panel = data.genes[nested.panel.genes].tolist()
    counts = Counter(gene for fold in nested.folds for gene in data.genes[fold.panel.genes])
    genes = sorted({*panel, *counts}, key=lambda gene: (gene not in panel, -counts[gene], gene))
    table = pd.DataFrame({"folds": [counts[gene] for gene in genes]}, pd.Index(genes, name="gene"))
    return table.assign(share=table["folds"] / len(nested.folds), in_panel=table.index.isin(panel))


def fold_table(data: Dataset, nested: Nested, by_cohort: bool) -> pd.DataFrame:
    rows = []
    for number, fold in enumerate(nested.folds, 1):
        cohorts = ", ".join(data.names[code] for code in np.unique(data.design.cohort[fold.test]))
        left_out = cohorts if by_cohort else f"{len(fold.test)} samples"
        genes = ", ".join(data.genes[fold.panel.genes])
        rows.append((number, left_out, genes, fold.panel.size[1], fold.cell.search))
    return pd.DataFrame(rows, columns=["fold", "left_out", "genes", "factors", "search"])


def size_table(study: Study, nested: Nested) -> pd.DataFrame:
    """The mean AUC, apparent and held out, of the search within each budget."""
    cells = list(nested.path)
    held_out = np.empty((len(cells), len(nested.score)))
    for fold in nested.folds:
        held_out[:, fold.test] = study.score([fold.path[cell] for cell in cells], fold.test)
    return pd.DataFrame(
        {
            "max_genes": [cell.genes for cell in cells],
            "max_factors": [cell.factors for cell in cells],
            "search": [cell.search for cell in cells],
            "apparent_auc": [mean_auc(study.design, study.apparent(p)) for p in nested.path.values()],
            "held_out_auc": [mean_auc(study.design, score) for score in held_out],
            "chosen": [cell == nested.cell for cell in cells],
        }
    )


def alternative_table(data: Dataset, study: Study, nested: Nested) -> pd.DataFrame:
    """The next-best sets of as many genes or fewer, from a wider search, with their apparent numbers."""
    limits = study.recipe.limits
    wide = replace(limits, max_genes=len(nested.panel.genes), beam=max(limits.beam, _ALTERNATIVES + 1))
    study = replace(study, recipe=replace(study.recipe, limits=wide))
    training, panels = study.training(), {frozenset(nested.panel.genes): nested.panel}
    for kind in dict.fromkeys([nested.cell.search, "direct"]):
        for candidate in training.candidates(kind):
            if len(panels) > _ALTERNATIVES:
                break
            if candidate.size[1] <= nested.cell.factors:
                panel = training.finish(candidate, kind)
                panels.setdefault(frozenset(panel.genes), panel)
    rows = []
    for genes, panel in list(panels.items())[1:]:
        score = study.apparent(refitted(study, panel, shared=False))
        names = ", ".join(data.genes[panel.genes])
        shared, accuracy = len(genes & set(nested.panel.genes)), np.mean((score > 0) == study.design.truth)
        rows.append((names, panel.size[1], shared, mean_auc(study.design, score), accuracy))
    return pd.DataFrame(
        rows, columns=["genes", "factors", "shared_genes", "apparent_auc", "apparent_accuracy"]
    )
