% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{save_result}
\alias{save_result}
\encoding{UTF-8}
\title{Write a result's report, tables, figures, numbers and model}
\description{Write a result's report, tables, figures, numbers and model. They appear together or not at all.}
\usage{save_result(result, folder, force = FALSE)}
\arguments{
\item{result}{What an analysis returned.}
\item{folder}{A new or empty folder.}
\item{force}{Write into a folder that is not empty. This replaces an earlier result and any file of the same name, and leaves other files alone. It never replaces a cohort.}
}
\value{The folder's \code{report.html}.}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{
plasma <- example_cohort()
result <- estimate_auc(plasma$samples$group, plasma$expression$RNF4, case = "sepsis")
report <- save_result(result, tempfile())
list.files(dirname(report), recursive = TRUE)
}
