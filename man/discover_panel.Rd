% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{discover_panel}
\alias{discover_panel}
\encoding{UTF-8}
\title{Find the smallest max-logistic gene panel that separates the cases, and measure how it will hold}
\description{
Find the smallest max-logistic gene panel that separates the cases, and measure how it will hold.

Held-out numbers repeat the whole search, with its choice of size, without each fold. With three or
more independent cohorts, each fold is a cohort.
}
\usage{
discover_panel(
    cohorts, case, control = NULL, outcome = "group", patient = NULL, max_genes = 6,
    max_factors = 3, max_factor_genes = NULL, include = c(), exclude = c(), pool = NULL,
    selection = "cv", search = NULL, beam_width = 2, model_scale = "log2", folds = 5,
    permutations = 99, prevalence = NULL, rules = FALSE, thresholds = NULL, seed = 0,
    jobs = NULL, scheduler = NULL)
}
\arguments{
\item{cohorts}{One labelled cohort or several. The genes that all of them measure are searched.}
\item{case}{The level or levels that are cases.}
\item{control}{The level or levels that are controls. Needed when more than one other level remains.}
\item{outcome}{The column of the labels.}
\item{patient}{The column of patient ids, if it has no usual name.}
\item{max_genes}{The most genes in the panel, up to 30.}
\item{max_factors}{The most competing factors, up to 6.}
\item{max_factor_genes}{The most genes in one factor.}
\item{include}{Genes that must be in the panel. Here and below, a name such as "maxlogistic/GSE65682" stands for the genes of that row of \code{published_classifiers}.}
\item{exclude}{Genes that must not be in the panel.}
\item{pool}{The only genes to search. Those that are not measured are noted and passed over.}
\item{selection}{How the size is chosen: "cv", by inner cross-validation; "paper", by the fewest training errors, then genes, then factors; or "fixed", the best fit within the limits.}
\item{search}{With several cohorts, look for genes under "pooled" coefficients or "separate" ones, which lets a gene go opposite ways. By default "pooled" where cohorts are left out, unless \code{selection} is "paper".}
\item{beam_width}{How many models of each size the search keeps.}
\item{model_scale}{The values that the factors take: "log2" or, for one cohort, "linear".}
\item{folds}{Folds of the cross-validation, where they are not cohorts; from 3 to 20.}
\item{permutations}{How many times to repeat the whole analysis on shuffled labels. A p-value of 0.05 takes 19. Fewer are run once the p-value is sure to exceed 0.1.}
\item{prevalence}{The share of cases where the panel will be used, for predictive values and the model's \code{probability}.}
\item{rules}{Check the seven critical-gene rules.}
\item{thresholds}{Changes to those rules' thresholds, by name, such as \code{subjects}.}
\item{seed}{Seeds the folds and the shuffles.}
\item{jobs}{Threads to use; by default, every core. The numbers do not depend on it.}
\item{scheduler}{The address of a Dask scheduler to send the work to.}
}
\value{With \code{genes}, \code{model}, \code{apparent}, \code{held_out} and \code{chance}, and the tables of the report.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
found <- discover_panel(example_cohort(), case = "sepsis", max_genes = 3, permutations = 19)
found$genes
found$held_out$auc
found$chance$p_value
coef(found$model)
}
