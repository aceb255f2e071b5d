"""The report of `discover_panel`."""

from collections.abc import Iterator

import pandas as pd

from pysepsis.errors import listing
from pysepsis.io.output import file_name
from pysepsis.maxlogistic.assessment import WIDENING
from pysepsis.maxlogistic.results import Discovery
from pysepsis.report import maxlogistic_figures as figures
from pysepsis.report.comparison import baseline_section
from pysepsis.report.document import Report, Section, Table
from pysepsis.report.maxlogistic_tables import coefficient_table, headed, performance_table
from pysepsis.report.style import number
from pysepsis.report.typeset import to_latex

_VARIANTS = (
    "Centring a cohort on itself makes sensitivity and specificity depend on its share of cases. “With a "
    "reference” centres it on its controls instead, which is how the model makes calls at a new site. "
    "“Refitted there” is the paper's variant: the genes come from the other cohorts, and the coefficients "
    "are fitted and cross-validated in the one left out. Both use some of that cohort's labels."
)


def discovery_report(result: Discovery) -> Report:
    classifiers = _classifier_table(result)
    files = {"classifiers.tex": to_latex(classifiers.shown, classifiers.caption)}
    if len(result.cohort_models) > 1:
        for k, (name, model) in enumerate(result.cohort_models.items(), 1):
            files[f"cohort_models/{k}_{file_name(name)}.json"] = model.to_json().decode()
    sections = [
        _performance(result),
        _panel(result, classifiers),
        _chance(result),
        _cohorts(result),
        baseline_section(result.metascore),
        _alternatives(result),
        _rules(result),
        _next_steps(result),
    ]
    title = "Gene panel discovery" + (
        "" if result.signal else ": no signal" if result.tested else ": inconclusive"
    )
    return Report(title, sections, " ".join(_methods(result)), _headlines(result), dict(files))


def _headlines(result: Discovery) -> list[tuple[str, str, str]]:
    held_out, apparent, chance = result.held_out, result.apparent, result.chance
    headlines = [
        (
            "Held-out AUC",
            f"{held_out.auc:.3f}",
            f"approximate 95% CI {held_out.ci_low:.3f} to {held_out.ci_high:.3f}",
        ),
        *(
            (
                label,
                f"{found.accuracy:.0%}",
                f"sensitivity {found.sensitivity:.0%}, specificity {found.specificity:.0%}",
            )
            for label, found in (("Held-out accuracy", held_out), ("Apparent accuracy", apparent))
        ),
    ]
    if result.tested:
        small = f"p = {chance.p_value:.2g} for the real labels, from {chance.permutations} shuffles"
        headlines.append(("AUC by chance", f"{chance.auc:.3f}", small))
    return headlines


def _performance(result: Discovery) -> Section:
    if result.by_cohort:
        meaning = (
            "Held-out numbers leave out one cohort at a time and repeat the whole search on the others. The "
            "cohort left out is centred on its own samples, and nothing is learned from its labels."
        )
    else:
        meaning = (
            f"Held-out numbers repeat the whole search without each of {len(result.folds)} folds, and score "
            "the samples left out. They are what to expect of new patients from the same source."
        )
    performances = {
        "Held out": result.held_out,
        "Held out, shared coefficients": result.portable,
        "With a reference": result.anchored,
        "Refitted there": result.refitted,
        "Apparent": result.apparent,
    }
    caption = "Estimates with approximate 95% intervals. Apparent numbers have none, since none would hold."
    return Section(
        "How well it holds",
        [
            f"{meaning} Apparent numbers score the samples that the panel was chosen and fitted on, and "
            "flatter it.",
            performance_table("performance", performances, caption, result.run.settings["prevalence"]),
            _VARIANTS * result.by_cohort,
            figures.roc_figure(result),
            figures.risk_figure(result),
        ],
    )


def _panel(result: Discovery, classifiers: Table) -> Section:
    model, several = result.model, len(result.cohort_models) > 1
    counts = pd.crosstab([result.samples["cohort"], result.samples["subtype"]], result.samples["case"])
    subtypes = counts.set_axis(["controls", "cases"], axis=1).reset_index()
    totals = subtypes.groupby("subtype")[["cases", "controls"]].sum()
    shared = ". The cohorts share these coefficients, which are for an average of their scales" * several
    return Section(
        "The panel",
        [
            "A sample's score is its largest competing factor (CF), and it is called a case when that is "
            "positive.",
            coefficient_table(
                "coefficients", model, f"The model in model.json, on {model.scale} values{shared}."
            ),
            classifiers,
            figures.factor_figure(result),
            Table(
                "subtypes",
                subtypes,
                "Subtypes: which factors are positive. Each patient's is in samples.csv.",
                headed(totals),
                rows=30 * (len(model.factors) > 1),
            ),
        ],
    )


def _classifier_table(result: Discovery) -> Table:
    frame = result.classifiers
    names = frame.iloc[:, 0].mask(frame.iloc[:, 0].duplicated(), "")
    terms, rates = frame.iloc[:, 4:-3].map(number).replace("–", ""), frame.iloc[:, -3:].map("{:.0%}".format)
    shown = pd.concat([names, frame.iloc[:, 3], terms, rates], axis=1)
    shown.columns = ["Cohort", "Factor", "Intercept", *result.genes, "Acc.", "Sens.", "Spec."]
    caption = (
        "Each cohort's own coefficients, and each factor's apparent accuracy, sensitivity and specificity."
    )
    return Table("classifiers", frame, caption, shown, rows=60)


def _chance(result: Discovery) -> Section | None:
    chance = result.chance
    if not chance.permutations:
        return None
    above = round(chance.p_value * (chance.permutations + 1)) - 1
    text = (
        f"With the labels shuffled there is nothing to find. The same analysis then has a held-out AUC of "
        f"{chance.auc:.3f} on average, and {above or 'none'} of {chance.permutations} shuffles did as well "
        f"as the real labels (p = {chance.p_value:.2g}). Its apparent accuracy still averages "
        f"{chance.accuracy:.0%}, and {chance.largest_accuracy:.0%} with the largest panel allowed."
    )
    shuffles = Table("chance", chance.shuffles, "Each shuffle's numbers.", rows=0)
    return Section("What chance reaches", [text, figures.chance_figure(result), shuffles])


def _cohorts(result: Discovery) -> Section | None:
    if len(result.cohort_models) == 1:
        return None
    kinds = {
        "held out": result.held_out,
        "anchored": result.anchored,
        "refitted": result.refitted,
        "apparent": result.apparent,
    }
    tables = {kind: found.cohorts for kind, found in kinds.items() if found}
    own = result.held_out.cohorts
    shown = own[["n_case", "n_control"]].set_axis(["Cases", "Controls"], axis=1).rename_axis("Cohort")
    shown[["Sensitivity", "Specificity"]] = own[["sensitivity", "specificity"]].map("{:.0%}".format)
    for kind in (kind for kind in tables if kind != "anchored"):
        shown[f"AUC, {kind}"] = tables[kind]["auc"]
    signs = result.signs
    terms = signs["gene"] + (" in " + signs["factor"] if len(result.model.factors) > 1 else "")
    by_term = signs.assign(term=terms).pivot(index="cohort", columns="term", values="coefficient")
    agreement = result.sign_agreement
    agreeing = listing(agreement.index[agreement["agrees"]], 30)
    return Section(
        "Cohort by cohort",
        [
            figures.forest_figure(result),
            Table(
                "cohorts",
                pd.concat(tables, names=["kind"]).reset_index(),
                "Each cohort's held-out sensitivity and specificity, and its AUCs.",
                shown,
            ),
            f"Genes whose coefficients keep their sign in every cohort: {agreeing or 'none'}.",
            Table(
                "sign_agreement",
                agreement,
                "How many cohorts give each gene's coefficient each sign, and find it up or down by itself. "
                "Among genes that move together, a coefficient's sign is often unstable.",
                headed(agreement),
            ),
            Table(
                "signs",
                signs,
                "Each cohort's own coefficients, on standardised values.",
                by_term.loc[own.index, terms.unique()].rename_axis("Cohort"),
            ),
        ],
    )


def _alternatives(result: Discovery) -> Section:
    stable = result.stability[result.stability["in_panel"] & (result.stability["share"] > 0.5)].index
    text = (
        "Each fold chooses its own genes. Of those in the panel, most folds chose "
        f"{listing(stable, 30) or 'none'}. Genes that move together can stand in for each other, so the "
        "held-out numbers describe the search, and not one list of genes."
    )
    stability = headed(result.stability.assign(share=result.stability["share"].map("{:.0%}".format)))
    others = result.alternatives
    return Section(
        "Size, stability and other panels",
        [
            figures.size_figure(result),
            Table("sizes", result.sizes, "The numbers of that figure.", rows=0),
            text,
            Table("stability", result.stability, "How often each gene was chosen.", stability, rows=15),
            Table("folds", result.folds, "What each fold chose.", headed(result.folds)),
            Table("alternatives", others, "The next-best panels, in the search's order.", headed(others))
            if len(others)
            else None,
        ],
    )


def _rules(result: Discovery) -> Section | None:
    if result.rules is None:
        return None
    met = result.rules[["apparent", "held_out"]].sum()
    text = (
        f"The panel meets {met['apparent']} of the 7 rules on apparent numbers, and {met['held_out']} on "
        "held-out ones."
    )
    return Section(
        "Critical-gene rules",
        [text, Table("rules", result.rules, "Whether each rule is met.", headed(result.rules))],
    )


def _next_steps(result: Discovery) -> Section:
    use = (
        "To score new samples, run “pysepsis predict model.json COHORT”. For calls, add --reference with "
        "their site's controls or, if they share a training cohort's laboratory and assay, --site with its "
        "name. To test the model on a labelled cohort, and adapt it there, run “pysepsis validate "
        "model.json COHORT --case LEVEL”. The model is for research use only."
    )
    samples = pd.concat([result.samples, result.expression], axis=1)
    table = Table("samples", samples, "Every sample's scores, subtype and gene values.", rows=0)
    return Section("Using the model" if result.signal else "Data", [use * result.signal, table])


def _methods(result: Discovery) -> Iterator[str]:
    settings, model, cases = result.run.settings, result.model, int(result.samples["case"].sum())
    yield (
        f"We searched {result.genes_searched:,} genes in {cases:,} cases ({listing(model.case)}) and "
        f"{len(result.samples) - cases:,} controls ({listing(model.control)}) from "
        f"{listing(result.cohort_models, 30)} for a max-logistic classifier, whose risk is the logistic "
        f"function of the largest of up to {settings['max_factors']} linear factors of up to "
        f"{settings['max_genes']} genes in all, on {model.scale} values."
    )
    yield "Genes were found by a floating beam search, and coefficients by ridge-penalised maximum likelihood"
    yield {
        "cv": "with the classes balanced. Inner cross-validation of the Brier score chose the size, and "
        "whether the search fitted the labels from all genes, or from those significant alone (FDR 5%), "
        "or was guided by a ridge regression on the latter.",
        "paper": "with a vanishing penalty. We took the fewest training errors, then genes, then factors.",
        "fixed": "with the classes balanced. We took the best fit within those limits.",
    }[settings["selection"]]
    if len(result.cohort_models) > 1:
        yield (
            f"Cohorts were centred separately, and genes were chosen under {settings['search']} coefficients."
        )
        yield (
            "AUCs were found within cohorts and pooled as logits by REML, with a modified Hartung-Knapp "
            "interval."
        )
    if result.by_cohort:
        yield "Held-out performance repeated the whole procedure without each cohort."
    else:
        yield (
            f"Held-out performance repeated the whole procedure without each of {len(result.folds)} "
            "stratified folds of patients. Within a cohort its intervals are DeLong's, on the logit scale, "
            f"and Wilson's, widened {WIDENING:g} times for the dependence between folds."
        )
    if result.chance.permutations:
        yield (
            f"The p-value compares the held-out AUC with {result.chance.permutations} repeats of the whole "
            "analysis on labels permuted by patient within cohorts."
        )
    if result.chance.permutations < settings["permutations"]:
        yield (
            f"Of the {settings['permutations']:,} planned, the rest were not run, since the p-value was sure "
            "to exceed 0.1 (the sequential test of Besag and Clifford, 1991)."
        )
