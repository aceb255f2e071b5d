% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{screen_panels}
\alias{screen_panels}
\encoding{UTF-8}
\title{The AUC of each panel in each cohort}
\description{
The AUC of each panel in each cohort.

The best of many panels flatters itself: test it on other cohorts, or use \code{search_panels}.
}
\usage{
screen_panels(
    cohorts, panels, directions, case, control = NULL, outcome = "group",
    patient = NULL, formula = "metascore", arithmetic = FALSE, allow_missing = FALSE,
    delong = FALSE, reference = NULL, top = NULL, jobs = NULL, scheduler = NULL)
}
\arguments{
\item{cohorts}{The cohorts.}
\item{panels}{Lists of genes, from a list or a generator; a mapping from names to them; or a table or a file with a panel in each row.}
\item{directions}{Whether each gene is "up" or "down" in cases: a mapping, a table or file with \code{gene} and \code{direction}, a meta-analysis, or a signature such as "stanford82".}
\item{case}{The level or levels of the cases.}
\item{control}{The level or levels of the controls, if more than one other remains.}
\item{outcome}{The column of the labels.}
\item{patient}{The column of patient ids, if it has no usual name. Variances allow for repeated samples.}
\item{formula}{"metascore", "unweighted" or "sum", as in \code{Signature}.}
\item{arithmetic}{Use arithmetic means, which ΔCt and centred values need.}
\item{allow_missing}{Score a panel without the genes that a cohort lacks. They are listed in \code{attrs["missing_genes"]}.}
\item{delong}{Add DeLong's standard error of each AUC, in the columns "COHORT se".}
\item{reference}{The genes of a panel to test each one against. Adds the standard errors, and DeLong's unadjusted p-values in the columns "COHORT p_value".}
\item{top}{Keep only this many panels, those of highest \code{mean_auc} over the cohorts, with their \code{genes}.}
\item{jobs}{Threads to use; by default, every core.}
\item{scheduler}{The address of a Dask scheduler to send the work to.}
}
\value{Panels × cohorts, in the order given or, with \code{top}, best first.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
directions <- c(RNF4 = "up", FCAR = "up", NONO = "down", PLEKHO1 = "down")
panels <- combn(names(directions), 2, simplify = FALSE)
screen_panels(example_cohort(), panels, directions = directions, case = "sepsis", arithmetic = TRUE, top = 3)
}
