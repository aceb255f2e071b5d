# Written by scripts/build_r_exports.py from the Python source. Do not edit.

Cohort <- function(name, expression, samples, scale = "log2", offset = 0.0, notes = c()) {
  forward("Cohort")
}

Signature <- function(
    name, up = c(), down = c(), formula = "metascore", mean = "geometric", weights = NULL,
    denominator = c(), modules = NULL, contrast = "", citation = "", derived_on = c(), evidence = "",
    samples = c()) {
  forward("Signature")
}

analyze_network <- function(
    genes, network = "string", measured = NULL, min_score = 0.4, simulations = 9999, degree_cutoff = 2,
    node_cutoff = 0.2, k_core = 2, haircut = TRUE, seed = 0) {
  forward("analyze_network")
}

analyze_survival <- function(
    cohort, by = c(), time = "time", event = "event", case = NULL, control = NULL, signatures = NULL,
    models = c(), join = NULL, percentiles = c(30.0, 70.0), reference_group = NULL, covariates = c(),
    strata = NULL, horizon = NULL, level = 0.95, patient = NULL, complete_cases = FALSE,
    allow_missing = FALSE) {
  forward("analyze_survival")
}

assign_endotypes <- function(
    cohort, model = "endotypes/sweeney", reference = NULL, case = NULL, control = NULL,
    outcome = "group", patient = NULL, allow_missing = FALSE, arithmetic = FALSE, clinical = NULL,
    covariates = NULL, labellings = c()) {
  forward("assign_endotypes")
}

auc_power <- function(auc = NULL, n_case = NULL, power = NULL, controls_per_case = 1.0, alpha = 0.05) {
  forward("auc_power")
}

auc_sample_size <- function(auc, margin, prevalence, level = 0.95, formula = NULL) {
  forward("auc_sample_size")
}

check_quality <- function(cohorts, outcome = "group") {
  forward("check_quality")
}

compare_auc <- function(
    truth, scores, case = NULL, control = NULL, engine = NULL, reference = NULL, adjust = "holm",
    margin = NULL, paired = TRUE, between = NULL, cohort = NULL, derived_on = NULL, patient = NULL,
    covariates = NULL, added_value = FALSE, method = NULL, interval = "delong", level = 0.95,
    partial = NULL, focus = "specificity", smooth = NULL, power = NULL, youden = FALSE,
    sensitivity = NULL, specificity = NULL, threshold = NULL, prevalence = NULL, complete_cases = FALSE,
    resamples = 2000, seed = 0) {
  forward("compare_auc")
}

compare_signatures <- function(
    cohorts, signatures = NULL, case, control = NULL, outcome = "group", columns = c(), models = c(),
    negate = c(), reference = NULL, allow_missing = FALSE, arithmetic = FALSE, engine = NULL,
    adjust = "holm", margin = NULL, patient = NULL, cohort_column = NULL, between = NULL,
    covariates = c(), added_value = FALSE, method = NULL, interval = "delong", level = 0.95,
    partial = NULL, focus = "specificity", smooth = NULL, power = NULL, youden = TRUE,
    sensitivity = NULL, specificity = NULL, threshold = NULL, prevalence = NULL, complete_cases = FALSE,
    resamples = 2000, seed = 0) {
  forward("compare_signatures")
}

conormalize <- function(
    cohorts, control = NULL, outcome = "group", parametric = TRUE, model = NULL, batch = NULL,
    jobs = NULL, scheduler = NULL) {
  forward("conormalize")
}

consensus_cluster <- function(
    data, k = c(2, 3, 4, 5, 6), algorithm = "kmeans", resamples = 500, seed = 0, fraction = 0.8,
    jobs = NULL, scheduler = NULL) {
  forward("consensus_cluster")
}

delta_ct <- function(wells, reference_genes, undetermined = "limit", max_ct = 40.0) {
  forward("delta_ct")
}

differential_expression <- function(
    cohort, case, control = NULL, outcome = "group", covariates = c(), patient = NULL, fdr = 0.05,
    min_log2_change = 0.0, trend = FALSE) {
  forward("differential_expression")
}

discover_endotypes <- function(
    cohorts, control = NULL, case = NULL, outcome = "group", validation = NULL, correction = "coconut",
    patient = NULL, k = NULL, n_genes = NULL, max_k = 8, gene_counts = NULL, measures = NULL,
    keep_sex_genes = FALSE, resamples = 500, simulations = 499, max_genes = 15, clinical = NULL,
    covariates = NULL, labellings = c(), gene_sets = NULL, ontology = NULL, branch = "BP", seed = 0,
    jobs = NULL, scheduler = NULL) {
  forward("discover_endotypes")
}

discover_panel <- function(
    cohorts, case, control = NULL, outcome = "group", patient = NULL, max_genes = 6, max_factors = 3,
    max_factor_genes = NULL, include = c(), exclude = c(), pool = NULL, selection = "cv", search = NULL,
    beam_width = 2, model_scale = "log2", folds = 5, permutations = 99, prevalence = NULL,
    rules = FALSE, thresholds = NULL, seed = 0, jobs = NULL, scheduler = NULL) {
  forward("discover_panel")
}

doctor <- function() {
  forward("doctor")
}

enrich_genes <- function(
    genes, measured, gene_sets = NULL, ontology = NULL, branch = "BP", fdr = 0.05, min_size = 10,
    max_size = 500, allow_missing = FALSE) {
  forward("enrich_genes")
}

estimate_auc <- function(
    truth, score, case = NULL, control = NULL, engine = NULL, patient = NULL, covariates = NULL,
    method = NULL, interval = "delong", level = 0.95, partial = NULL, focus = "specificity",
    smooth = NULL, power = NULL, youden = FALSE, sensitivity = NULL, specificity = NULL,
    threshold = NULL, prevalence = NULL, complete_cases = FALSE, resamples = 2000, seed = 0) {
  forward("estimate_auc")
}

example_cohort <- function() {
  forward("example_cohort")
}

extract_risk_features <- function(records, index = NULL, mapping = "immunoscore", day_first = NULL) {
  forward("extract_risk_features")
}

fit_risk_score <- function(
    table, outcome = "sepsis", features = NULL, case = NULL, control = NULL, required = NULL,
    patient = NULL, trees = 500, rules = c("entropy", "extra", "gini"),
    imputations = c("bagged", "median"), folds = 5, repeats = 3, quantiles = c(0.33, 0.56, 0.95),
    cutoffs = NULL, compare = TRUE, seed = 0, jobs = NULL, scheduler = NULL) {
  forward("fit_risk_score")
}

fold_change <- function(delta_cts, calibrators) {
  forward("fold_change")
}

get_signature <- function(name) {
  forward("get_signature")
}

label_sepsis <- function(
    records, index = NULL, mapping = "immunoscore", horizon = 24, day_first = NULL) {
  forward("label_sepsis")
}

list_signatures <- function(signatures = NULL) {
  forward("list_signatures")
}

load_model <- function(path) {
  forward("load_model")
}

meta_analyze <- function(
    cohorts, case, control = NULL, outcome = "group", patient = NULL, genes = NULL, method = "dl",
    fdr = 0.05, min_effect = 0.0, min_cohorts = NULL, heterogeneity = 0.0, leave_one_out = TRUE,
    jobs = NULL, scheduler = NULL) {
  forward("meta_analyze")
}

normalize_cel <- function(files, cdf = NULL, method = "rma") {
  forward("normalize_cel")
}

normalize_counts <- function(counts, min_count = 10.0, min_samples = NULL, tmm = FALSE) {
  forward("normalize_counts")
}

normalize_intensities <- function(
    intensities, background = "normexp", offset = NULL, detection = NULL, negative_controls = NULL) {
  forward("normalize_intensities")
}

normalize_quantiles <- function(expression) {
  forward("normalize_quantiles")
}

published_classifiers <- function() {
  forward("published_classifiers")
}

read_annotation <- function(source) {
  forward("read_annotation")
}

read_cohort <- function(
    path, scale = NULL, offset = NULL, name = NULL, genes = NULL, samples = NULL, select = NULL,
    group = NULL, patient = NULL, platform = NULL, annotation = NULL, probes = "mean",
    shared_probes = "drop", normalize = NULL, cdf = NULL, controls = NULL, reference_genes = NULL,
    plate_map = NULL, undetermined = "limit", max_ct = 40.0) {
  forward("read_cohort")
}

read_qpcr <- function(paths, plate_map = NULL) {
  forward("read_qpcr")
}

read_samples <- function(source) {
  forward("read_samples")
}

read_signatures <- function(source) {
  forward("read_signatures")
}

refit_model <- function(
    model, cohorts, replacements = NULL, case = NULL, control = NULL, outcome = NULL, patient = NULL,
    seed = 0) {
  forward("refit_model")
}

save_anndata <- function(cohort, path, force = FALSE) {
  forward("save_anndata")
}

save_cohort <- function(cohort, folder, force = FALSE) {
  forward("save_cohort")
}

save_model <- function(model, path, force = FALSE) {
  forward("save_model")
}

save_result <- function(result, folder, force = FALSE) {
  forward("save_result")
}

score_signature <- function(
    cohort, signature = "sepsis_metascore", allow_missing = FALSE, arithmetic = FALSE) {
  forward("score_signature")
}

score_signatures <- function(cohort, signatures = NULL, allow_missing = FALSE, arithmetic = FALSE) {
  forward("score_signatures")
}

screen_panels <- function(
    cohorts, panels, directions, case, control = NULL, outcome = "group", patient = NULL,
    formula = "metascore", arithmetic = FALSE, allow_missing = FALSE, delong = FALSE, reference = NULL,
    top = NULL, jobs = NULL, scheduler = NULL) {
  forward("screen_panels")
}

search_panels <- function(
    cohorts, pool = NULL, case, control = NULL, outcome = "group", patient = NULL, validation = NULL,
    method = "forward", max_genes = NULL, keep = c(), min_gain = 0.0, pool_size = 100,
    formula = "metascore", arithmetic = FALSE, sensitivity = NULL, seed = 0, jobs = NULL,
    scheduler = NULL) {
  forward("search_panels")
}

select_genes <- function(
    cohort, outcome = "group", levels = NULL, case = NULL, control = NULL, method = "lasso", mix = 0.5,
    family = "logistic", rule = "min", penalty = NULL, max_genes = NULL, pool = NULL, exclude = c(),
    balance = "none", strata = c(), age_cut = 65.0, folds = 5, inner_folds = 10, repeats = 3,
    compare = TRUE, permutations = 0, validation = NULL, enrich = TRUE, gene_sets = c(), network = NULL,
    min_score = 0.4, patient = NULL, seed = 0, jobs = NULL, scheduler = NULL) {
  forward("select_genes")
}

substitute_genes <- function(
    cohorts, signature = "sepsis_metascore", case, control = NULL, outcome = "group", patient = NULL,
    validation = NULL, exclude = c(), pool = NULL, pool_size = 100, categories = NULL, gene_sets = NULL,
    ontology = NULL, similarity = "combined", cutoff = NULL, linkage = "average", procedures = NULL,
    max_panels = 5000, margin = 0.05, rule = "both", max_genes = NULL, sensitivity = NULL,
    controls = NULL, random_panels = 100000, repeats = 100, allow_missing = FALSE, arithmetic = FALSE,
    seed = 0, jobs = NULL, scheduler = NULL) {
  forward("substitute_genes")
}

validate_model <- function(
    model, cohort, case, control = NULL, outcome = "group", patient = NULL, reference = NULL,
    controls_only = FALSE, prevalence = NULL, allow_missing = FALSE, folds = 5, seed = 0) {
  forward("validate_model")
}

validate_risk_score <- function(
    table, model = NULL, score = NULL, outcome = NULL, case = NULL, control = NULL, score_type = NULL,
    cutoffs = NULL, site = NULL, subgroups = c(), comparators = c(), secondary = c(),
    length_of_stay = NULL, died = NULL, time_to_event = NULL, baseline = NULL, patient = NULL,
    level = 0.95) {
  forward("validate_risk_score")
}
