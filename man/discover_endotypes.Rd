% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{discover_endotypes}
\alias{discover_endotypes}
\encoding{UTF-8}
\title{Find endotypes across cohorts, test whether they are real, and build and validate a classifier of them}
\description{
Find endotypes across cohorts, test whether they are real, and build and validate a classifier of them.

Cohorts with controls are pooled by COCONUT and their patients clustered by consensus k-means and PAM, on
nested sets of the most variable genes. COMMUNAL's optimality map chooses K. The answer may be that there
are no endotypes. Cohorts without controls validate the classifier.
}
\usage{
discover_endotypes(
    cohorts, control = NULL, case = NULL, outcome = "group", validation = NULL,
    correction = "coconut", patient = NULL, k = NULL, n_genes = NULL, max_k = 8,
    gene_counts = NULL, measures = NULL, keep_sex_genes = FALSE, resamples = 500,
    simulations = 499, max_genes = 15, clinical = NULL, covariates = NULL,
    labellings = c(), gene_sets = NULL, ontology = NULL, branch = "BP", seed = 0,
    jobs = NULL, scheduler = NULL)
}
\arguments{
\item{cohorts}{One cohort or several, on any scales.}
\item{control}{The level or levels of the controls. By default, levels such as "healthy" and "control".}
\item{case}{The level or levels of the patients. By default, every sample that is not a control.}
\item{outcome}{The column of those levels. A cohort without it is all patients.}
\item{validation}{Further cohorts to keep out of discovery, whether or not they have controls.}
\item{correction}{"coconut"; "center", which needs no controls and removes each cohort's mean, real differences in case mix included; or "none", for cohorts that already share a scale.}
\item{patient}{The column of patient ids, if it has no usual name. Each patient's first sample is used, and one who is in discovery is left out of validation.}
\item{k}{Fix the number of clusters. They are then followed up whatever the evidence for them.}
\item{n_genes}{Fix the number of genes that are clustered.}
\item{max_k}{The map runs from 2 to this many clusters.}
\item{gene_counts}{The sizes of the nested gene sets. By default, eleven from 100 to 5,000.}
\item{measures}{The validity measures that the map averages. By default, COMMUNAL's eight: silhouette, dunn, pearson_gamma, g2, separation_index, connectivity, within_between and g3.}
\item{keep_sex_genes}{Let XIST and the Y genes take part. They vary so much that they can divide the patients by sex.}
\item{resamples}{Resamples in each consensus clustering.}
\item{simulations}{Draws from the null of no clusters.}
\item{max_genes}{The most genes in each endotype's score.}
\item{clinical}{The sample columns to tabulate by endotype. By default, all.}
\item{covariates}{The columns to regress each endotype on. By default, those named age, shock and severity.}
\item{labellings}{Columns that hold other labellings of the patients, to measure agreement with.}
\item{gene_sets}{A GMT or GAF file for the enrichment. By default, the packaged Gene Ontology.}
\item{ontology}{The OBO file that goes with a GAF.}
\item{branch}{Of the Gene Ontology: "BP", "MF" or "CC".}
\item{seed}{The same seed gives the same numbers.}
\item{jobs}{Threads to use; by default, every core.}
\item{scheduler}{The address of a Dask scheduler to send the work to.}
}
\value{\code{verdict}, \code{k}, \code{samples} with their clusters, \code{optimality} and \code{evidence}; and, if there are endotypes, \code{model}, \code{accuracy}, \code{validation}, \code{replication} and \code{clinical}.}
\references{Sweeney et al., Critical Care Medicine, 2018.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
set.seed(1)
x <- matrix(rnorm(60 * 60, mean = 8), 60, dimnames = list(paste0("gene", 1:60), paste0("patient", 1:60)))
x[1:15, 1:25] <- x[1:15, 1:25] + 3
found <- discover_endotypes(x, max_k = 4, resamples = 20, simulations = 99)
found$verdict
table(found$samples$cluster)
}
