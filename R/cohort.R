# Cohorts from Bioconductor's containers, and how a cohort looks in R.

as_cohort <- function(x, samples = NULL, scale = NULL, name = NULL) {
  if (is.null(name)) name <- label_text(substitute(x))
  call_python("as_cohort", list(source = x, samples = samples, scale = scale, name = name))
}

label_text <- function(label) if (is.name(label)) as.character(label) else "cohort"

# A Bioconductor container, alone or in a list, as the cohort that Python rebuilds.
from_bioconductor <- function(x, label = NULL) {
  if (is.list(x) && !is.object(x)) {
    labels <- if (is.call(label) && length(label) == length(x) + 1) as.list(label)[-1] else list(NULL)
    return(Map(from_bioconductor, x, rep_len(labels, length(x))))
  }
  if (inherits(x, "Matrix")) x <- as.matrix(x)
  if (!isS4(x)) {
    return(x)
  }
  scale <- "log2"
  if (inherits(x, "ExpressionSet")) {
    values <- Biobase::exprs(x)
    samples <- Biobase::pData(x)
  } else if (inherits(x, "SummarizedExperiment")) {
    assays <- SummarizedExperiment::assayNames(x)
    assay <- c(which(assays == "logcounts"), 1)[1]
    if (identical(assays[assay], "counts")) scale <- "counts"
    values <- as.matrix(SummarizedExperiment::assay(x, assay))
    samples <- as.data.frame(SummarizedExperiment::colData(x), optional = TRUE)
  } else if (inherits(x, "DGEList")) {
    values <- x$counts
    samples <- x$samples
    scale <- "counts"
  } else if (inherits(x, "EList")) {
    values <- x$E
    samples <- x$targets
    if (NROW(samples) > 0) rownames(samples) <- colnames(values)
  } else {
    return(as.data.frame(x))
  }
  if (is.null(colnames(values))) colnames(values) <- seq_len(ncol(values))
  list(.expression = values, samples = samples, scale = scale, name = label_text(label))
}

print.pysepsis_cohort <- function(x, ...) {
  size <- format(dim(x$expression), big.mark = ",", trim = TRUE)
  cat(sprintf("Cohort %s: %s samples x %s genes, %s\n", x$name, size[1], size[2], x$scale))
  if (ncol(x$samples) > 0) writeLines(strwrap(paste("Sample columns:", toString(names(x$samples)))))
  writeLines(strwrap(as.character(x$notes)))
  invisible(x)
}

summary.pysepsis_cohort <- function(object, ...) {
  samples <- object$samples
  samples[] <- lapply(samples, function(column) if (is.character(column)) factor(column) else column)
  summary(samples, ...)
}

subset.pysepsis_cohort <- function(x, subset, ...) {
  rows <- eval(substitute(subset), x$samples, parent.frame())
  if (!is.logical(rows) || length(rows) != nrow(x$samples)) {
    abort("input", "`subset` must be TRUE or FALSE for each sample, as in group == \"sepsis\".")
  }
  x$samples <- x$samples[which(rows), , drop = FALSE]
  x$expression <- x$expression[rownames(x$samples), , drop = FALSE]
  x
}

as.data.frame.pysepsis_cohort <- function(x, ...) cbind(x$samples, x$expression)
