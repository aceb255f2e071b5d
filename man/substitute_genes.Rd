% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{substitute_genes}
\alias{substitute_genes}
\encoding{UTF-8}
\title{Find which genes can stand in for those of a panel, and which smaller panels are no worse}
\description{
Find which genes can stand in for those of a panel, and which smaller panels are no worse.

A substitute shares a functional category and its direction with the gene that it replaces. Panels
are selected, and one is locked, on the discovery cohorts alone.
}
\usage{
substitute_genes(
    cohorts, signature = "sepsis_metascore", case, control = NULL, outcome = "group",
    patient = NULL, validation = NULL, exclude = c(), pool = NULL, pool_size = 100,
    categories = NULL, gene_sets = NULL, ontology = NULL, similarity = "combined",
    cutoff = NULL, linkage = "average", procedures = NULL, max_panels = 5000,
    margin = 0.05, rule = "both", max_genes = NULL, sensitivity = NULL, controls = NULL,
    random_panels = 100000, repeats = 100, allow_missing = FALSE, arithmetic = FALSE,
    seed = 0, jobs = NULL, scheduler = NULL)
}
\arguments{
\item{cohorts}{The discovery cohorts.}
\item{signature}{A name from \code{list_signatures}, a signature or its file, or a saved panel. With \code{exclude} it may be a max-logistic model, which is refitted.}
\item{case}{The level or levels of the cases.}
\item{control}{The level or levels of the controls, if more than one other remains.}
\item{outcome}{The column of the labels.}
\item{patient}{The column of patient ids, if it has no usual name.}
\item{validation}{Cohorts on which to test the panels. Selection sees only which genes they measure.}
\item{exclude}{Genes whose assays failed. Each is dropped, and replaced by each of its substitutes or, if it has none, by correlated genes of its direction.}
\item{pool}{Genes with their directions: a mapping, a table or file, a meta-analysis, or a signature such as "stanford82". By default, the strongest genes of a meta-analysis of the discovery cohorts.}
\item{pool_size}{The most genes that the default pool has.}
\item{categories}{"lee" for Table 1 of Lee et al. and its pool, or a table or file of \code{category}, \code{gene} and \code{candidate}. By default they are made from direct Gene Ontology processes.}
\item{gene_sets}{A GMT file, or a GAF file, to use in place of the packaged Gene Ontology.}
\item{ontology}{The OBO file that goes with a GAF.}
\item{similarity}{How alike two terms' genes are: "overlap", "jaccard" or "combined".}
\item{cutoff}{The similarity at which terms merge. By default Enrichment Map's: 0.5, 0.25 or 0.375.}
\item{linkage}{Merge groups of terms by their "average" similarity, or by any "single" link.}
\item{procedures}{Any of "one_gene", "all_categories", "keep_one", "one_per_category", "drop" and "add_back". By default all, or none with \code{exclude}.}
\item{max_panels}{The most panels that one procedure tries.}
\item{margin}{The loss of AUC that the non-inferiority test must rule out.}
\item{rule}{What selects a panel: "non_inferior", "paper" (above the original's lower confidence limit in every discovery cohort) or "both".}
\item{max_genes}{The most genes that the locked panel may have. It is the selected panel whose difference has the highest lower limit among those that the \code{procedures} made smaller, if any was selected.}
\item{sensitivity}{The sensitivity that the new cut-off must reach in discovery. By default it is Youden's.}
\item{controls}{Whether to run the paper's controls. By default yes, unless \code{exclude} is given.}
\item{random_panels}{How many random panels the controls draw.}
\item{repeats}{How often SVM-RFE and the lasso repeat their cross-validation.}
\item{allow_missing}{Score panels without the genes that a cohort lacks.}
\item{arithmetic}{Use arithmetic means, which ΔCt and centred values need.}
\item{seed}{Seeds the random panels and the folds.}
\item{jobs}{Threads to use; by default, every core.}
\item{scheduler}{The address of a Dask scheduler to send the work to.}
}
\value{With \code{substitutes}, \code{panels}, \code{cohort_aucs}, and the locked panel as \code{genes} and \code{model}.}
\references{Lee et al., A biological function based biomarker panel optimization process. Scientific Reports, 2019.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
panel <- Signature("mine", up = "FCAR", down = c("NONO", "PLEKHO1"), mean = "arithmetic")
result <- substitute_genes(example_cohort(), panel, case = "sepsis", exclude = "FCAR")
result$substitutes
result$genes
}
