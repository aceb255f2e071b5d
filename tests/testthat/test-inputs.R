plasma <- example_cohort()
values <- log2(t(plasma$expression))
signature <- Signature(
  "trio",
  up = c("FCAR", "RNF4"), down = "NONO", formula = "unweighted", mean = "arithmetic"
)
expected <- colMeans(values[c("FCAR", "RNF4"), ]) - values["NONO", ]

test_that("a cohort, a matrix, a data frame and a path score alike", {
  folder <- save_cohort(plasma, tempfile())
  for (cohort in list(plasma, values, t(values), cbind(plasma$samples, t(values)), folder)) {
    expect_equal(score_signature(cohort, signature), expected)
  }
})

test_that("Bioconductor's containers are cohorts, named after their variable", {
  skip_if_not_installed("SummarizedExperiment")
  study <- Biobase::ExpressionSet(values, Biobase::AnnotatedDataFrame(plasma$samples))
  experiment <- SummarizedExperiment::SummarizedExperiment(list(values), colData = plasma$samples)
  expect_equal(score_signature(study, signature), expected)
  expect_equal(score_signature(experiment, signature), expected)
  expect_identical(as_cohort(experiment)$samples, plasma$samples)
  expect_named(compare_signatures(list(study), signature, case = "sepsis")$run$inputs, "study")
  counted <- SummarizedExperiment::SummarizedExperiment(list(counts = round(2^values)))
  expect_identical(as_cohort(counted)$scale, "counts")
})

test_that("edgeR's and limma's containers are cohorts too", {
  skip_if_not_installed("edgeR")
  counted <- edgeR::DGEList(round(2^values * 1000), group = plasma$samples$group)
  expect_identical(as_cohort(counted)$scale, "counts")
  expect_identical(as.character(as_cohort(counted)$samples$group), plasma$samples$group)
  logged <- methods::new("EList", list(E = values, targets = data.frame(group = plasma$samples$group)))
  expect_equal(score_signature(logged, signature), expected)
  expect_identical(as_cohort(logged)$samples$group, plasma$samples$group)
})

test_that("64-bit integers keep their values", {
  skip_if_not_installed("bit64")
  samples <- data.frame(row.names = colnames(values))
  samples$reads <- bit64::as.integer64(c(NA, 3e9, 3:50))
  samples$id <- bit64::as.integer64("9007199254740992") + 1:50
  back <- as_cohort(values, samples)$samples
  expect_identical(back$reads, c(NA, 3e9, 3:50))
  expect_identical(back$id, as.character(samples$id))
})

test_that("a matrix takes a sample table by id, or else in order", {
  by_id <- as_cohort(values, plasma$samples[50:1, ])
  in_order <- as_cohort(values, data.frame(group = plasma$samples$group))
  expect_identical(by_id$samples$group, plasma$samples$group)
  expect_identical(in_order$samples$group, plasma$samples$group)
})

test_that("labels may be text, a factor, logical or numbers", {
  group <- plasma$samples$group
  auc <- function(truth, case) estimate_auc(truth, expected, case = case, engine = "native")$auc
  wilcoxon <- mean(outer(expected[group == "sepsis"], expected[group == "healthy"], ">"))
  expect_equal(auc(group, "sepsis"), wilcoxon)
  expect_equal(auc(factor(group), "sepsis"), wilcoxon)
  expect_equal(auc(plasma$samples["group"], "sepsis"), wilcoxon)
  expect_equal(auc(group == "sepsis", TRUE), wilcoxon)
  expect_equal(auc(as.numeric(group == "sepsis"), 1), wilcoxon)
})

test_that("a change to a cohort counts, and a change to a result is refused", {
  plasma$expression$NONO <- plasma$expression$NONO * 2
  expect_equal(score_signature(plasma, signature), expected - 1)
  expect_error(signature$up <- "BMP6", "cannot be changed", class = "pysepsis_input_error")
  expect_error(signature["up"] <- "BMP6", "cannot be changed")
})

test_that("a cohort is cut down by its samples' columns", {
  old <- which(plasma$samples$age > 60)
  expect_equal(score_signature(subset(plasma, age > 60), signature), expected[old])
  expect_error(subset(plasma, 1:5), "TRUE or FALSE")
  expect_error(plasma$subset(1:5), "sample ids", class = "pysepsis_input_error")
})

test_that("a difference of dates is follow-up in days", {
  patients <- data.frame(time = 1:50, event = 0:1, marker = expected)
  in_days <- analyze_survival(patients, "marker", horizon = 28)$cox
  patients$time <- as.difftime(24 * patients$time, units = "hours")
  expect_identical(analyze_survival(patients, "marker", horizon = 28)$cox, in_days)
})

test_that("errors are classed, with Python's message and no traceback", {
  error <- expect_error(score_signature(plasma, "sepsis_metascore"), class = "pysepsis_input_error")
  expect_match(conditionMessage(error), "^plasma lacks CEACAM1")
  expect_null(conditionCall(error))
  expect_error(discover_panel(plasma), "case", class = "pysepsis_input_error")
  expect_error(discover_panel(plasma, case = "sepsis", seed = 1.5), "`seed` must be a whole number")
  expect_error(score_signature(unname(values), signature), "row and column names")
})

test_that("a failure inside limma has a class of its own", {
  skip_if_not_installed("limma")
  expect_error(normalize_intensities(matrix(c(100, 200), 1)), class = "pysepsis_r_error")
})

test_that("Python's warnings are R's", {
  expect_warning(as_cohort(values, plasma$samples[-1, ]), "P01", class = "pysepsis_warning")
})
