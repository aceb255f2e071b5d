"""Features beside data.table, the whole fit beside caret and ranger, and a validation beside pROC and glm."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from harness import Measurement, best_time, r_time, reference_data
from risk_inputs import risk_table, write_records

from pysepsis import extract_risk_features, fit_risk_score, validate_risk_score
from pysepsis.risk.mapping import load_mapping

PAPER_SAMPLES = 2366
# The Vienna columns nearest to the paper's laboratory inputs, made up to its 22.
INPUTS = [
    *("AGE", "WBC", "LYM", "NEU", "PLT", "CREA", "BUN", "POTASS", "SODIUM", "ALB", "GBIL", "CRP"),
    *("HGB", "MCV", "RDW", "MONO", "EOS", "CA", "PHOS", "MG", "AP", "ASAT"),
]
SETUP = "library(caret); library(ranger); table <- read.csv(args[1]); y <- factor(table[[1]]); x <- table[-1]"
# caret's train() would impute again for every setting, so the peer gets a loop that imputes once a fold.
# ranger has no entropy rule, so both sides try the other two.
PIPELINE = """
    grid <- expand.grid(rule = c("extratrees", "gini"), mtry = c(4, 8), size = c(300, 100, 30, 10))
    grow <- function(x, y, i, trees) ranger(
      x = x, y = y, probability = TRUE, num.trees = trees, num.threads = 1,
      splitrule = as.character(grid$rule[i]), mtry = grid$mtry[i], min.node.size = grid$size[i])
    areas <- sapply(createMultiFolds(y, 5, as.integer(args[2])), function(rows) {
      filled <- predict(preProcess(x[rows, ], "bagImpute"), x)
      sapply(seq_len(nrow(grid)), function(i) {
        vote <- predict(grow(filled[rows, ], y[rows], i, 100), filled[-rows, ], num.threads = 1)$predictions
        ModelMetrics::auc(y[-rows], vote[, 2])
      })
    })
    forest <- grow(predict(preProcess(x, "bagImpute"), x), y, which.max(rowMeans(areas)), 500)
    quantile(fitted(glm(y ~ forest$predictions[, 2], binomial)), c(0.33, 0.56, 0.95))
"""
FEATURES_SETUP = "library(data.table); setDTthreads(0); inputs <- fread(args[1])"
LONG_FEATURES = """
    x <- fread(args[2])
    index <- x[code == "blood_culture", .(index = min(time)), patient]
    x[index, on = "patient", hours := (as.numeric(time) - as.numeric(i.index)) / 3600]
    x <- x[hours %between% c(min(inputs$start), max(inputs$end)), .(patient, code, hours, value)]
    x <- x[inputs, on = "code"][hours >= start & hours <= end & value >= low & value <= high]
    x <- x[, .(value = mean(value)), .(patient, code, hours)]
    nearest <- unique(x[order(abs(hours), hours)], by = c("patient", "code"))
    features <- dcast(nearest, patient ~ code)
"""
# With whole hours and windows that end at the index, the nearest value is the last.
WIDE_FEATURES = """
    read <- function(file) fread(cmd = paste("gzip -dc", file),
                                 select = c("patient", "ICULOS", "SepsisLabel", inputs$code))
    x <- rbindlist(lapply(args[-1], read))
    onset <- x[SepsisLabel == 1, .(onset = min(ICULOS) + 6), patient]
    early <- melt(x[ICULOS <= 8], c("patient", "ICULOS"), inputs$code, "code", na.rm = TRUE)
    early <- early[inputs, on = "code"][ICULOS - 8 >= start & value >= low & value <= high]
    features <- dcast(unique(early, by = c("patient", "code"), fromLast = TRUE), patient ~ code)
    features <- onset[features, on = "patient"][, sepsis := !is.na(onset) & onset <= 32]
"""
VALIDATION = """
    table <- fread(args[1])
    table[, band := cut(probability, c(0, quantile(probability, c(0.33, 0.56, 0.95)), 1), right = FALSE)]
    for (rows in c(list(table), split(table, by = "site"))) with(rows, {
      ci.auc(roc(sepsis, probability, direction = "<", quiet = TRUE))
      confint.default(glm(sepsis ~ qlogis(probability), binomial))
      confint.default(glm(sepsis ~ offset(qlogis(probability)), binomial))
      mean((sepsis - probability)^2)
      events <- tapply(sepsis, band, sum); n <- tapply(sepsis, band, length)
      Map(binom.test, events, n); prop.trend.test(events, n)
    })
    with(table, sapply(1:199 / 200, function(t) mean((probability >= t) * (sepsis - t) / (1 - t))))
"""


def beside_r(folder: Path, repeats: int = 1) -> Measurement:
    table = pd.read_csv(folder / "vienna_bacteremia" / "Bacteremia_public_S2.csv.gz").head(PAPER_SAMPLES)
    table = table.dropna(subset=INPUTS, how="all")[["BloodCulture", *INPUTS]]
    settings = {"rules": ("extra", "gini"), "imputations": ("bagged",), "repeats": repeats}
    settings |= {"compare": False, "jobs": 1}
    ours = best_time(lambda: fit_risk_score(table, "BloodCulture", INPUTS, **settings), repeats=2)
    with tempfile.TemporaryDirectory() as temporary:
        table.to_csv(file := Path(temporary, "table.csv"), index=False)
        peer = r_time(SETUP, PIPELINE, file, repeats, repeats=1)
    size = f"{len(table):,} × {len(INPUTS)} inputs, 16 settings, {repeats} × 5 folds, one thread"
    return Measurement("Fit a risk score", size, ours, "caret and ranger", peer)


def features_beside_r(files: list[Path], preset: str, size: str, script: str, scratch: Path) -> Measurement:
    """The peer is told the codes, windows and ranges, and checks no units."""
    rules = load_mapping(preset)
    inputs = [
        ((spec.codes or [name])[0], *rules.window(name), *spec.range)
        for name, spec in rules.inputs.items()
        if name in rules.features
    ]
    inputs = pd.DataFrame(inputs, columns=["code", "start", "end", "low", "high"])
    header = {name.casefold(): name for name in pd.read_csv(files[0], nrows=0)}
    inputs["code"] = [header.get(code, code) for code in inputs["code"]]
    inputs.to_csv(described := scratch / "inputs.csv", index=False)
    ours = best_time(lambda: extract_risk_features(files, mapping=preset))
    peer = r_time(FEATURES_SETUP, script, described, *files)
    return Measurement("Risk features", size, ours, "a data.table script", peer)


def validation_beside_r(encounters: int, scratch: Path) -> Measurement:
    risk_table(encounters).to_csv(file := scratch / "scores.csv", index=False)
    ours = best_time(lambda: validate_risk_score(file, score="probability", site="site"))
    peer = r_time("library(data.table); library(pROC)", VALIDATION, file)
    return Measurement("Validate a risk score", f"{encounters:,} at 3 sites", ours, "pROC and glm", peer)


def measurements() -> Iterator[Measurement]:
    clinical = reference_data() / "clinical"
    with tempfile.TemporaryDirectory() as temporary:
        scratch, large = Path(temporary), 10 * PAPER_SAMPLES
        size = f"{large:,} encounters, {large / 1e4:.2f} million long rows"
        yield features_beside_r([write_records(scratch, large)], "immunoscore", size, LONG_FEATURES, scratch)
        files, size = sorted(clinical.glob("physionet2019/*.csv.gz")), "1.55 million hourly rows, gzipped"
        yield features_beside_r(files, "physionet2019", size, WIDE_FEATURES, scratch)
        yield from (validation_beside_r(encounters, scratch) for encounters in (PAPER_SAMPLES, large))
    yield beside_r(clinical)
