% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{refit_model}
\alias{refit_model}
\encoding{UTF-8}
\title{Fit a model's factors again, with some of their genes replaced or dropped}
\description{
Fit a model's factors again, with some of their genes replaced or dropped.

The coefficients, the cut-off and the calibration are all new, since none survives a change of gene.
Fit on discovery cohorts, and then measure the result with \code{validate_model} on another.
}
\usage{
refit_model(
    model, cohorts, replacements = NULL, case = NULL, control = NULL, outcome = NULL,
    patient = NULL, seed = 0)
}
\arguments{
\item{model}{A max-logistic model, a result that has one, or its path.}
\item{cohorts}{Labelled cohorts that measure the new set of genes.}
\item{replacements}{For each gene that leaves, the gene that takes its place in the factors, or NULL.}
\item{case, control, outcome}{The levels and their column. By default, those of the model.}
\item{patient}{The column of patient ids, if it has no usual name.}
\item{seed}{Seeds the folds of the calibration.}
}
\value{On log2 values, with coefficients that the cohorts share.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{refit_model("maxlogistic/plasma", example_cohort(), c(PLEKHO1 = "BMP6"))}
