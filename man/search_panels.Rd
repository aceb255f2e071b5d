% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{search_panels}
\alias{search_panels}
\encoding{UTF-8}
\title{Search a pool for the panel of highest mean AUC, each cohort weighted by its size}
\description{
Search a pool for the panel of highest mean AUC, each cohort weighted by its size.

The winner flatters itself, so the search is repeated with each cohort left out, or in five folds
of patients if there is only one.
}
\usage{
search_panels(
    cohorts, pool = NULL, case, control = NULL, outcome = "group", patient = NULL,
    validation = NULL, method = "forward", max_genes = NULL, keep = c(), min_gain = 0.0,
    pool_size = 100, formula = "metascore", arithmetic = FALSE, sensitivity = NULL,
    seed = 0, jobs = NULL, scheduler = NULL)
}
\arguments{
\item{cohorts}{The discovery cohorts.}
\item{pool}{Genes with their directions: a mapping, a table or file, a meta-analysis, or a signature such as "stanford82". By default the strongest genes of a meta-analysis, which each fold repeats.}
\item{case}{The level or levels of the cases.}
\item{control}{The level or levels of the controls, if more than one other remains.}
\item{outcome}{The column of the labels.}
\item{patient}{The column of patient ids, if it has no usual name.}
\item{validation}{Cohorts on which to test the panel. The search sees only which genes they measure.}
\item{method}{"forward", "backward" or "exhaustive".}
\item{max_genes}{The largest panel. By default 3 for the exhaustive search, and no limit for the others.}
\item{keep}{Genes of the pool that every panel must have.}
\item{min_gain}{A gene must add more than this to the mean AUC to earn its place.}
\item{pool_size}{How many genes the default pool has.}
\item{formula}{"metascore", "unweighted" or "sum", as in \code{Signature}.}
\item{arithmetic}{Use arithmetic means, which ΔCt and centred values need.}
\item{sensitivity}{The sensitivity that the model's cut-off must reach. By default it is Youden's.}
\item{seed}{Seeds the folds of a single cohort.}
\item{jobs}{Threads to use; by default, every core.}
\item{scheduler}{The address of a Dask scheduler to send the work to.}
}
\value{With \code{genes}, \code{model}, and the \code{held_out}, \code{apparent} and \code{validation} AUCs.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
found <- search_panels(example_cohort(), case = "sepsis", arithmetic = TRUE, max_genes = 3)
found$genes
found$held_out$auc
}
