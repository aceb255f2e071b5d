% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{meta_analyze}
\alias{meta_analyze}
\encoding{UTF-8}
\title{Find the genes that differ between cases and controls across cohorts}
\description{
Find the genes that differ between cases and controls across cohorts.

Each cohort gives Hedges' g on the log2 scale. A gene is selected if both the pooled effect and
Fisher's combination of one-sided t-tests pass the false discovery rate.
}
\usage{
meta_analyze(
    cohorts, case, control = NULL, outcome = "group", patient = NULL, genes = NULL,
    method = "dl", fdr = 0.05, min_effect = 0.0, min_cohorts = NULL,
    heterogeneity = 0.0, leave_one_out = TRUE, jobs = NULL, scheduler = NULL)
}
\arguments{
\item{cohorts}{The cohorts, on any scales and platforms.}
\item{case}{The level or levels of the cases.}
\item{control}{The level or levels of the controls, if more than one other remains.}
\item{outcome}{The column of the labels.}
\item{patient}{The column of patient ids, if it has no usual name. A patient's samples are averaged.}
\item{genes}{The genes to analyse; by default, all.}
\item{method}{"dl" (DerSimonian-Laird), "reml" (with the wider Hartung-Knapp interval) or "fixed".}
\item{fdr}{The false discovery rate.}
\item{min_effect}{The smallest size of g to select.}
\item{min_cohorts}{How many independent cohorts must measure a gene; by default, more than half.}
\item{heterogeneity}{Leave out genes whose p-value for heterogeneity is below this.}
\item{leave_one_out}{With three or more independent cohorts, a gene must also pass with each one left out.}
\item{jobs}{Threads to use; by default, every core.}
\item{scheduler}{The address of a Dask scheduler to send the work to.}
}
\value{With the table \code{genes}, and the \code{pool} that \code{substitute_genes} and \code{search_panels} take.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
result <- meta_analyze(example_cohort(), case = "sepsis")
result$pool
}
