% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{assign_endotypes}
\alias{assign_endotypes}
\encoding{UTF-8}
\title{Assign each patient to an endotype: by default Inflammopathic, Adaptive or Coagulopathic}
\description{
Assign each patient to an endotype: by default Inflammopathic, Adaptive or Coagulopathic.

Scores are standardised among the patients, as published, so a label depends on who else is in the
cohort, and fewer than 15 patients are refused. With a \code{reference} it does not, and one patient will do.
}
\usage{
assign_endotypes(
    cohort, model = "endotypes/sweeney", reference = NULL, case = NULL, control = NULL,
    outcome = "group", patient = NULL, allow_missing = FALSE, arithmetic = FALSE,
    clinical = NULL, covariates = NULL, labellings = c())
}
\arguments{
\item{cohort}{The patients, with or without controls.}
\item{model}{The published 33-gene classifier, whose coefficients were back-solved; or what \code{discover_endotypes} returned, its model, or the path of its \code{model.json}.}
\item{reference}{At least 15 patients who were measured and processed as the cohort was, to standardise by.}
\item{case}{The level or levels of the patients. By default, every sample that is not a control.}
\item{control}{The level or levels of the controls, who get no endotype. Levels such as "healthy" and "control" need not be named.}
\item{outcome}{The column of those levels. Without one, every sample is a patient.}
\item{patient}{The column of patient ids, if it has no usual name. Every sample gets an endotype, but the clinical tables take each patient's first.}
\item{allow_missing}{Go on without genes that the cohort lacks, if each score keeps half of its own.}
\item{arithmetic}{Take arithmetic means in place of the published geometric ones, which negative log2 values do not have. Counts and delta Ct values always get them.}
\item{clinical}{The sample columns to tabulate by endotype. By default, all.}
\item{covariates}{The columns to regress each endotype on. By default, those named age, shock and severity.}
\item{labellings}{Columns that hold other labellings of the patients, to measure agreement with.}
}
\value{\code{assignments}, a row for each patient; \code{coverage}, each score's genes; and \code{clinical}.}
\references{Sweeney et al., Critical Care Medicine, 2018.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
set.seed(1)
genes <- load_model("endotypes/sweeney")$genes
x <- matrix(rnorm(33 * 40, mean = 8), 33, dimnames = list(genes, paste0("patient", 1:40)))
assign_endotypes(x)$counts

# One patient, against the others.
assign_endotypes(x[, 1, drop = FALSE], reference = x[, -1])
}
