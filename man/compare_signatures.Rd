% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{compare_signatures}
\alias{compare_signatures}
\encoding{UTF-8}
\title{Score signatures and saved models on cohorts, and compare their AUCs by DeLong's test}
\description{
Score signatures and saved models on cohorts, and compare their AUCs by DeLong's test.

AUCs and differences are found within each cohort and then pooled by random effects. A cohort that
a score was derived on is flagged, and left out of that score's pooling.
}
\usage{
compare_signatures(
    cohorts, signatures = NULL, case, control = NULL, outcome = "group", columns = c(),
    models = c(), negate = c(), reference = NULL, allow_missing = FALSE,
    arithmetic = FALSE, engine = NULL, adjust = "holm", margin = NULL, patient = NULL,
    cohort_column = NULL, between = NULL, covariates = c(), added_value = FALSE,
    method = NULL, interval = "delong", level = 0.95, partial = NULL,
    focus = "specificity", smooth = NULL, power = NULL, youden = TRUE,
    sensitivity = NULL, specificity = NULL, threshold = NULL, prevalence = NULL,
    complete_cases = FALSE, resamples = 2000, seed = 0)
}
\arguments{
\item{cohorts}{One cohort or several, or their paths. When only \code{columns} are compared, any table with a row for each sample will do.}
\item{signatures}{Names from \code{list_signatures}, signatures, saved panels, tables or files. When no signature, column or model is named, every signature of the catalogue that a cohort measures is benchmarked.}
\item{case}{The level or levels that are cases.}
\item{control}{The level or levels that are controls. Needed when more than one other level remains.}
\item{outcome}{The column of the labels.}
\item{columns}{Columns of ready-made scores, such as SOFA or procalcitonin, or single genes.}
\item{models}{Saved models, their paths, or results that have one. A mapping gives them names.}
\item{negate}{The scores in which lower means case. They are compared, and reported, with their sign changed.}
\item{reference}{The score that each of the others is compared with. By default all pairs are compared, except in a benchmark of the catalogue, where it is the MetaScore.}
\item{allow_missing}{Score without the genes that a cohort lacks. A signature that was not named needs 80\% of them.}
\item{arithmetic}{Use the variants with arithmetic means, which ΔCt and centred values need.}
\item{engine}{"pROC" or "native"; they agree to 1e-10. By default pROC, unless R is absent or there are over 2,000 tests.}
\item{adjust}{The adjustment of p-values: "holm", "bh", "bonferroni" or "none".}
\item{margin}{Also test that the first of each pair is no worse than the second by this much AUC.}
\item{patient}{The column of patient ids, if it has no usual name. Where patients repeat, variances are clustered.}
\item{cohort_column}{A column that divides one table into cohorts.}
\item{between}{A column of groups, or "cohort": compare one score between them, unpaired.}
\item{covariates}{Columns such as age and sex. The AUCs become covariate-adjusted: each case is ranked against what controls with its covariates would score.}
\item{added_value}{Test each score on top of \code{reference} and \code{covariates}, by a likelihood ratio.}
\item{method}{"delong", or pROC's "bootstrap" or "venkatraman" (a test of the curves' shapes). By default DeLong, or the bootstrap for a partial or smoothed AUC.}
\item{interval}{For an AUC: "delong", pROC's symmetric interval, or "logit", which covers better in small samples and near 1.}
\item{level}{The confidence level.}
\item{partial}{Two bounds, such as (0.8, 1): measure only the area between them.}
\item{focus}{Whether \code{partial} bounds the "specificity" or the "sensitivity".}
\item{smooth}{Smooth each curve: "binormal" or "density".}
\item{power}{Give the cases and controls that a new study needs to find each effect with this power.}
\item{youden}{Give the operating point with the greatest sum of sensitivity and specificity.}
\item{sensitivity}{Give the most specific operating point that reaches this sensitivity.}
\item{specificity}{Give the most sensitive operating point that reaches this specificity.}
\item{threshold}{Give the operating point at this cut-off, fixed in advance. Scores above it are called cases.}
\item{prevalence}{The share of cases at which predictive values are given. By default, that of the samples.}
\item{complete_cases}{Leave out samples with a missing value, which is otherwise an error.}
\item{resamples}{How many bootstrap resamples or permutations to draw.}
\item{seed}{Seeds those draws.}
}
\value{With \code{aucs} and \code{pairs} (pooled, if there are several cohorts), \code{cohort_aucs}, \code{cohort_pairs}, \code{operating_points} and \code{coverage}.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
mine <- Signature("mine", up = "RNF4", down = c("NONO", "PLEKHO1"), formula = "sum")
compare_signatures(example_cohort(), mine, columns = "FCAR", case = "sepsis")
}
