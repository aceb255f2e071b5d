% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{analyze_survival}
\alias{analyze_survival}
\encoding{UTF-8}
\title{Compare survival by genes, scores or groups: Kaplan-Meier curves, log-rank tests and Cox models}
\description{
Compare survival by genes, scores or groups: Kaplan-Meier curves, log-rank tests and Cox models.

A marker that is a number is cut into high and low, and is also modelled per standard deviation on all
patients. Text, or a column of at most five whole numbers, gives the groups as they are.
}
\usage{
analyze_survival(
    cohort, by = c(), time = "time", event = "event", case = NULL, control = NULL,
    signatures = NULL, models = c(), join = NULL, percentiles = c(30.0, 70.0),
    reference_group = NULL, covariates = c(), strata = NULL, horizon = NULL,
    level = 0.95, patient = NULL, complete_cases = FALSE, allow_missing = FALSE)
}
\arguments{
\item{cohort}{A cohort, or any table with a row for each patient.}
\item{by}{The markers: genes, or columns such as a score or an endotype. Each is analysed by itself.}
\item{time}{The column of follow-up times. Differences of dates count in days.}
\item{event}{The column that says how follow-up ended.}
\item{case}{The level of \code{event} that is the event. It may be left out for 0/1, false/true and no/yes.}
\item{control}{The levels of \code{event} that are censored, if several others remain.}
\item{signatures}{Signatures whose scores are further markers.}
\item{models}{Saved models whose scores or endotypes are further markers: one score a class, if there are several.}
\item{join}{One or more tables of further columns by sample id, such as follow-up or predictions.}
\item{percentiles}{Low is below the first and high is above the second. Give 50 for a split at the median.}
\item{reference_group}{The group that the others are compared with. By default the first, or low.}
\item{covariates}{Columns or genes that a second Cox model adjusts for.}
\item{strata}{A column, such as the site, within whose levels the tests and models compare.}
\item{horizon}{Censor everyone at this time, as for 28-day survival.}
\item{level}{The confidence level.}
\item{patient}{The column of patient ids, if it has no usual name. A patient may have only one row.}
\item{complete_cases}{Leave out patients with a missing value, where otherwise that is an error.}
\item{allow_missing}{Score a signature or a model without the genes that the cohort lacks.}
}
\value{\code{log_rank} has each marker's test and cut-offs; \code{groups} each group's median, survival and restricted mean; \code{curves} the Kaplan-Meier estimates; \code{cox} the hazard ratios; \code{fits} each model's likelihood-ratio test of the marker and its concordance; \code{patients} everyone's values and groups.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
set.seed(1)
patients <- data.frame(NONO = rnorm(100, 8), age = round(runif(100, 30, 90)), died = rbinom(100, 1, 0.7))
patients$days <- ceiling(rexp(100, exp(8 - patients$NONO) / 30))
result <- analyze_survival(patients, "NONO", time = "days", event = "died", covariates = "age", horizon = 28)
result
result$groups
}
