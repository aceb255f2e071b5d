\name{as_cohort}
\alias{as_cohort}
\alias{print.pysepsis_cohort}
\alias{summary.pysepsis_cohort}
\alias{subset.pysepsis_cohort}
\alias{as.data.frame.pysepsis_cohort}
\title{A cohort from R's own objects}
\description{
Every function takes these objects as they are, as log2 values. Use this to declare another scale, or to
give a matrix its sample table.
}
\usage{as_cohort(x, samples = NULL, scale = NULL, name = NULL)}
\arguments{
\item{x}{A matrix with genes in rows, a data frame with a row a sample, an \code{ExpressionSet}, a
\code{SummarizedExperiment} (its \code{logcounts} assay, or else its first), a \code{DGEList}, an
\code{EList} or a path.}
\item{samples}{A data frame that describes the samples, matched by its row names or by a column of ids. If
it has neither, its rows are the matrix's columns in order.}
\item{scale}{\code{"log2"}, \code{"linear"}, \code{"counts"} or \code{"delta_ct"}. By default
\code{"log2"}, or \code{"counts"} for an assay of that name.}
\item{name}{What reports call the cohort. By default, the name of \code{x}.}
}
\value{A list with \code{name}, \code{expression} (a data frame, samples by genes), \code{samples} and
\code{scale}. You may change it, as in \code{cohort$samples$group <- labels}, and cut it down with
\code{subset(cohort, age >= 18)}.}
\examples{
plasma <- example_cohort()
copies <- t(plasma$expression)
as_cohort(copies, plasma$samples, scale = "linear")
}
