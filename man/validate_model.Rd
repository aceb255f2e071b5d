% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{validate_model}
\alias{validate_model}
\encoding{UTF-8}
\title{Measure a frozen model on a labelled cohort; then recalibrate it and refit it there}
\description{
Measure a frozen model on a labelled cohort; then recalibrate it and refit it there.

The frozen numbers use nothing of the cohort's labels. The others are cross-validated, and describe
new models for this cohort's site, which need a validation of their own.
}
\usage{
validate_model(
    model, cohort, case, control = NULL, outcome = "group", patient = NULL,
    reference = NULL, controls_only = FALSE, prevalence = NULL, allow_missing = FALSE,
    folds = 5, seed = 0)
}
\arguments{
\item{model}{A max-logistic model, a result that has one, its path, or a name such as "maxlogistic/plasma".}
\item{cohort}{The labelled samples, on any scale.}
\item{case}{The level or levels that are cases.}
\item{control}{The level or levels that are controls. Needed when more than one other level remains.}
\item{outcome}{The column of the labels.}
\item{patient}{The column of patient ids, if it has no usual name.}
\item{reference}{Other samples from the cohort's site, best of all controls, which put its values on the model's scale. Without one, values within the model's range are taken as they are, and others are centred on the cohort itself.}
\item{controls_only}{Say that the reference holds controls alone, where its labels do not.}
\item{prevalence}{The share of cases where the model will be used, for predictive values and the new models' \code{probability}. By default, that of the cohort.}
\item{allow_missing}{Go on without genes that the cohort lacks. That voids the frozen cut-off and calibration.}
\item{folds}{Folds of the cross-validation.}
\item{seed}{Seeds the folds.}
}
\value{With \code{frozen}, \code{recalibrated}, \code{refitted}, \code{calibration}, \code{reversed_genes} and the new \code{model}.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
plasma <- example_cohort()
checked <- validate_model("maxlogistic/plasma", plasma, case = "sepsis")
checked
checked$directions
}
