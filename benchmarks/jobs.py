"""Every command with its defaults: at its paper's size, and at ten times that or at 60,000 genes.

Each function is named after the module whose rows it goes with.
"""

import sys
from collections.abc import Iterator

import inputs
from doors import OUT, TABLE, timed, whole
from harness import Measurement, process_cost, reference_data

import pysepsis

SMALL, LARGE = (60, 20_000), (600, 60_000)
CASE = {"case": "sepsis"}
type Rows = Iterator[Measurement]


def one(samples: int, genes: int, controls: float = 0.5) -> tuple[str, str]:
    return f"{samples:,} × {genes:,}", inputs.cohort(0, samples, genes, controls)


def several(count: int, samples: int, genes: int, controls: float = 0.5) -> tuple[str, list[str]]:
    return f"{count} × {samples:,} × {genes:,}", inputs.cohorts(count, samples, genes, controls)


def importing() -> Rows:
    starts = (["-m", "pysepsis", "--help"], ["-c", "import click"])
    ours, bare = (min(process_cost(sys.executable, *words)[0] for _ in range(9)) for words in starts)
    yield Measurement("`--help`", "", None, "a bare `import click`", bare, shell_seconds=ours)
    for samples, genes in (SMALL, LARGE):
        path = inputs.series_matrix(samples, genes)
        code = f"x = read_cohort({path!r}); save_cohort(x, out + '-cohort', True); "
        code += "save_result(check_quality(x), out, True)"
        in_r = code.replace("True", "TRUE").replace("out + '-cohort'", "paste0(out, '-cohort')")
        yield timed("import", f"a series matrix, {samples} × {genes:,}", code, in_r, [path])
    for size in (SMALL, LARGE):
        yield whole("qc", "check_quality", *one(*size))
    for size in (SMALL, LARGE):
        yield whole("differential", "differential_expression", *one(*size), **CASE)


def roc() -> Rows:
    for size in (SMALL, LARGE):
        yield whole("score", "score_signatures", *one(*size))
    for size in (SMALL, LARGE):
        yield whole("compare", "compare_signatures", *several(3, *size), **CASE)


def maxlogistic() -> Rows:
    plasma = str(pysepsis.save_cohort(pysepsis.example_cohort(), inputs.FOLDER / "plasma"))
    yield whole("discover", "discover_panel", "the example, 50 × 6", plasma, **CASE)
    for size in (SMALL, LARGE):
        yield whole("discover", "discover_panel", *one(*size), **CASE)
    model = str(OUT.joinpath("model.json").rename(inputs.FOLDER / "model.json"))
    sites = [
        (f"{samples} × {genes:,}", inputs.cohort(1, samples, genes)) for samples, genes in (SMALL, LARGE)
    ]
    for size, site in sites:
        yield whole("validate", "validate_model", size, model, site, **CASE)
    for size, site in sites:
        python = TABLE[0].format(f"load_model({model!r}).predict({site!r})")
        yield timed(
            "predict",
            size,
            python,
            TABLE[1].format(f"predict(load_model({model!r}), {site!r})"),
            [model, site],
        )


def panels() -> Rows:
    # The paper has 951 samples in 12 cohorts.
    sizes = (several(3, *SMALL), several(3, *LARGE), several(12, 800, 2000))
    for cohorts in sizes:
        yield whole("meta", "meta_analyze", *cohorts, **CASE)
    for cohorts in sizes:
        yield whole("conormalize", "conormalize", *cohorts, control="healthy")
    for cohorts in sizes:
        yield whole("search", "search_panels", *cohorts, **CASE)
    for cohorts in sizes:
        yield whole("substitute", "substitute_genes", *cohorts, exclude="CEACAM1", **CASE)
    for samples in (80, 800):
        size, cohorts = several(12, samples, 2000)
        options = {"panels": inputs.panels(100_000), "directions": "stanford82", **CASE}
        yield whole("screen", "screen_panels", f"100,000 panels, {size}", cohorts, saving=TABLE, **options)


def endotypes() -> Rows:
    # The paper has 700 patients in 14 cohorts, with their controls.
    for size in ((14, 75, 8946), (14, 75, 60_000), (14, 750, 8946)):
        yield whole("endotypes discover", "discover_endotypes", *several(*size, 1 / 3), control="healthy")
    for size in (SMALL, LARGE):
        yield whole("endotypes assign", "assign_endotypes", *one(*size))
    for count, size in ((30, SMALL), (3000, LARGE)):
        genes = inputs.lines("genes.txt", inputs.gene_names(size[1])[:count])
        measured = one(*size)[1]
        yield whole("enrich", "enrich_genes", f"{count:,} of {size[1]:,} genes", genes, measured=measured)


def lasso() -> Rows:
    for size in ((94, 22_277), (940, 22_277), (940, 60_000)):
        yield whole("lasso", "select_genes", *one(*size, 0), outcome="pathogen")


def network() -> Rows:
    edges = str(reference_data() / "annotation" / "string_v10.5_score900.tsv.gz")
    for count in (25, 250, 2000):
        genes = inputs.lines("genes.txt", inputs.gene_names(2000)[:count])
        yield whole("network", "analyze_network", f"{count:,} genes", genes, network=edges)


def survival() -> Rows:
    for size in ((760, 2000), (7600, 2000), LARGE):
        yield whole("survival", "analyze_survival", *one(*size), by="CEACAM1")


def risk() -> Rows:
    sizes = {count: f"{count:,} encounters" for count in (2366, 23_660)}
    for command, function in (("risk features", "extract_risk_features"), ("risk sofa", "label_sepsis")):
        for count, size in sizes.items():
            yield whole(command, function, f"{size} of 100 records", inputs.records(count))
    for count, size in sizes.items():
        yield whole("risk fit", "fit_risk_score", size, inputs.risk_table(count))
    for count, size in sizes.items():
        table = inputs.risk_table(count)
        yield whole("risk validate", "validate_risk_score", size, table, score="probability", site="site")
