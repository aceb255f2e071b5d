% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{read_cohort}
\alias{read_cohort}
\encoding{UTF-8}
\title{Read a cohort from a file, a folder or a GEO accession}
\description{Read a cohort from a file, a folder or a GEO accession.}
\usage{
read_cohort(
    path, scale = NULL, offset = NULL, name = NULL, genes = NULL, samples = NULL,
    select = NULL, group = NULL, patient = NULL, platform = NULL, annotation = NULL,
    probes = "mean", shared_probes = "drop", normalize = NULL, cdf = NULL,
    controls = NULL, reference_genes = NULL, plate_map = NULL, undetermined = "limit",
    max_ct = 40.0)
}
\arguments{
\item{path}{A folder with \code{expression.*} and \code{samples.*}; one table; a GEO accession, series matrix or SOFT file; an Illumina probe profile; featureCounts output; an .h5ad file; or CEL, Agilent, htseq-count or qPCR files, alone or in a folder or an archive.}
\item{scale}{"log2", "linear", "counts" or "delta_ct". By default what the source records, or else "log2".}
\item{offset}{Added to linear values before their logarithm is taken.}
\item{name}{What reports call the cohort. By default, the name of the file or folder.}
\item{genes}{The gene columns of one table, where their names do not tell them from the clinical ones.}
\item{samples}{A sample sheet: a table, an SDRF file, or a GEO series. Any column may hold the ids or file names.}
\item{select}{Conditions that each sample must meet, such as "tissue=whole blood", "day=0|1", "title!=*repeat*" or "age>=18". Samples are selected before they are normalised.}
\item{group}{The column that becomes \code{group}, or rules such as "sepsis:diagnosis=*shock*|sepsis".}
\item{patient}{The column that becomes \code{patient}.}
\item{platform}{Which platform of a GEO series that has several.}
\item{annotation}{The genes of the probes: a GPL accession or file, or a table of probes and symbols. "ensembl" or "entrez" says that the features are such ids. An accession fetches its own.}
\item{probes}{How a gene's probes become one value: "mean", "median", or "highest" (the probe with the highest mean). "keep" leaves them as probes.}
\item{shared_probes}{A probe that matches several genes is left out ("drop"), or counts for the "first" or for "each".}
\item{normalize}{"rma" or "gcrma" for CEL files; "neqc", "normexp", "affy" or "quantile" for intensities; "voom" for counts; or "none". By default raw arrays get RMA, neqc or normexp, and other values stay as they are.}
\item{cdf}{The layout of an Affymetrix chip: a CDF file, or the name of an installed CDF package.}
\item{controls}{Illumina's control probe profile, for neqc.}
\item{reference_genes}{The reference genes of qPCR data. With these, a plain table is read as Ct values.}
\item{plate_map}{A table of \code{well}, \code{sample} and \code{gene}, for a qPCR export that does not name them.}
\item{undetermined}{A gene of which no replicate amplified gets \code{max_ct} ("limit"), or is "missing".}
\item{max_ct}{The last qPCR cycle that counts.}
}
\value{Its \code{notes} say what the reader did.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
file <- tempfile(fileext = ".csv")
writeLines(c("gene_id,a,b,c", "ENSG00000079385,12,340,95", "ENSG00000111640,900,1100,1010"), file)
sheet <- data.frame(sample = c("a", "b", "c"), diagnosis = c("Healthy", "Septic shock", "Severe sepsis"))
cohort <- read_cohort(file, "counts", samples = sheet,
                      group = c("sepsis:diagnosis=*sep*", "healthy:diagnosis=healthy"))
cohort
cohort$samples
}
