% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{select_genes}
\alias{select_genes}
\encoding{UTF-8}
\title{Choose the genes that tell two or more classes apart, and fit a logistic model on them}
\description{
Choose the genes that tell two or more classes apart, and fit a logistic model on them.

Held-out numbers come from nested cross-validation: balancing, the penalty, the genes and the model are
all found anew in each training fold.
}
\usage{
select_genes(
    cohort, outcome = "group", levels = NULL, case = NULL, control = NULL,
    method = "lasso", mix = 0.5, family = "logistic", rule = "min", penalty = NULL,
    max_genes = NULL, pool = NULL, exclude = c(), balance = "none", strata = c(),
    age_cut = 65.0, folds = 5, inner_folds = 10, repeats = 3, compare = TRUE,
    permutations = 0, validation = NULL, enrich = TRUE, gene_sets = c(), network = NULL,
    min_score = 0.4, patient = NULL, seed = 0, jobs = NULL, scheduler = NULL)
}
\arguments{
\item{cohort}{The training cohort.}
\item{outcome}{The column of the labels.}
\item{levels}{The classes to tell apart, in order. By default, every level.}
\item{case}{In place of \code{levels}: the level, or levels, of the cases in a two-class model. Add those that \code{validation} cohorts use, if they differ.}
\item{control}{The levels of the controls, if several others remain.}
\item{method}{What chooses the genes: "lasso" or "elastic_net".}
\item{mix}{The lasso's share of the elastic net's penalty: glmnet's alpha.}
\item{family}{"logistic", which is multinomial for over two classes; or "linear", least squares on the classes coded 0, 1, 2 in their order.}
\item{rule}{"min" takes the penalty with the least cross-validated loss, and "1se" the largest within a standard error of that.}
\item{penalty}{A fixed penalty, on glmnet's scale, in place of the rule.}
\item{max_genes}{Consider only penalties that leave at most this many genes.}
\item{pool}{The genes to choose from. By default, all.}
\item{exclude}{Genes that may not be chosen.}
\item{balance}{How to even out the classes in training: "none", "weights", "upsample" (at random) or "smote".}
\item{strata}{Columns, such as age and sex, that \code{balance} also evens out within each class.}
\item{age_cut}{Among \code{strata}, age is cut here, and any other number at its median.}
\item{folds}{Outer folds, which give the held-out numbers.}
\item{inner_folds}{Inner folds, which choose the penalty.}
\item{repeats}{Repeats of the outer folds, and of the inner folds of the final fit.}
\item{compare}{Also cross-validate ridge and the other method on the same folds.}
\item{permutations}{Shuffles of the labels for a p-value. Each costs a whole nested run.}
\item{validation}{Other cohorts with the same \code{outcome}, from any platform, to test the genes on.}
\item{enrich}{Test the genes for over-represented GO terms.}
\item{gene_sets}{GMT files of further sets to test, such as Reactome's.}
\item{network}{An edge file, or "string", for the genes' protein network: see \code{analyze_network}.}
\item{min_score}{The least confidence of an edge of that network.}
\item{patient}{The column of patient ids, if it has no usual name.}
\item{seed}{The same seed gives the same numbers.}
\item{jobs}{Threads to use. By default, every core.}
\item{scheduler}{The address of a Dask scheduler to send the folds to.}
}
\value{\code{genes} and their \code{model}; \code{held_out} and \code{apparent}, each with \code{auc} by class, \code{classes}, \code{confusion} and \code{accuracy}; \code{gene_table} with stability and flags; \code{comparison} of the penalties; \code{diagnostics}; and \code{validation}, \code{enrichment} and \code{network}.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
result <- select_genes(example_cohort(), case = "sepsis", repeats = 1, compare = FALSE, enrich = FALSE)
result$genes
result$held_out$auc
coef(result$model)
}
