% Written by scripts/build_r_exports.py from the Python source. Do not edit.
\name{Signature}
\alias{Signature}
\encoding{UTF-8}
\title{A frozen score on log2 expression}
\description{A frozen score on log2 expression. Higher means case.}
\usage{
Signature(
    name, up = c(), down = c(), formula = "metascore", mean = "geometric",
    weights = NULL, denominator = c(), modules = NULL, contrast = "", citation = "",
    derived_on = c(), evidence = "", samples = c())
}
\arguments{
\item{name}{What tables and figures call the score.}
\item{up}{Genes that raise the score.}
\item{down}{Genes that lower it.}
\item{formula}{"metascore": mean(up) − (n_down / n_up) · mean(down). "unweighted": mean(up) − mean(down). "sum": Σ up − Σ down. "ratio": (Σ up − Σ down) / Σ denominator.}
\item{mean}{"geometric", or "arithmetic" for values that can be negative, such as ΔCt or centred data.}
\item{weights}{For "sum" and "ratio": the size of each gene's weight, by default 1. Its side gives the sign.}
\item{denominator}{The genes below the line of a "ratio".}
\item{modules}{For "sum" and "ratio": named sets of genes on one side, whose mean counts as one term.}
\item{contrast}{What a high score was built to tell from a low one.}
\item{citation}{Where the signature was published.}
\item{derived_on}{Names or accessions of the cohorts that chose the genes. Comparisons pool without them.}
\item{evidence}{How well the genes and the formula have been verified.}
\item{samples}{Digests of the samples that chose the genes, by which a comparison knows them under any name.}
}
\seealso{\link{pysepsis-package} for what R can pass and gets back.}
\examples{Signature("mine", up = c("BATF", "GNA15"), down = "TGFBI")}
