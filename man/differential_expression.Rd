% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{differential_expression}
\alias{differential_expression}
\encoding{UTF-8}
\title{Test each gene for a difference between cases and controls, with limma's lmFit and eBayes}
\description{
Test each gene for a difference between cases and controls, with limma's lmFit and eBayes.

Counts are filtered, scaled by TMM and weighted by voom first.
}
\usage{
differential_expression(
    cohort, case, control = NULL, outcome = "group", covariates = c(), patient = NULL,
    fdr = 0.05, min_log2_change = 0.0, trend = FALSE)
}
\arguments{
\item{cohort}{The cohort.}
\item{case}{The level or levels of the cases.}
\item{control}{The level or levels of the controls, if more than one other remains.}
\item{outcome}{The column of the labels.}
\item{covariates}{Columns to adjust for. One of numbers enters as a slope, and one of text as a factor.}
\item{patient}{The column of patient ids, if it has no usual name. A patient's samples in one class are pooled, and patients in both classes are compared with themselves.}
\item{fdr}{The false discovery rate at which a gene is called changed.}
\item{min_log2_change}{The smallest log2 fold change that is called.}
\item{trend}{Let the prior variance depend on a gene's mean, as suits log-CPM or log-TPM values.}
}
\value{\code{genes} has \code{log2_fold_change} with its 95\% interval, \code{mean}, \code{t}, \code{p_value}, \code{fdr} and \code{change}; \code{up} and \code{down} list the changed genes.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
if (requireNamespace("limma", quietly = TRUE)) {
  result <- differential_expression(example_cohort(), case = "sepsis")
  print(result$genes)
}
}
