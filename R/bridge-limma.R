# Every call into limma. Matrices have features in rows and samples in columns, and no names.

limma_quantiles <- function(x) {
  limma::normalizeBetweenArrays(x, method = "quantile")
}

# Background correction, quantiles and log2. `negatives` are the negative control probes, for "neqc".
limma_intensities <- function(x, background, offset, detection = NULL, negatives = NULL) {
  corrected <- switch(background,
    none = x + offset,
    normexp = limma::backgroundCorrect.matrix(x, method = "normexp", offset = offset, verbose = FALSE),
    affy = affy_background(x) + offset,
    neqc = if (is.null(negatives)) {
      limma::nec(x, detection.p = detection, offset = offset)
    } else {
      status <- rep(c("regular", "negative"), c(nrow(x), nrow(negatives)))
      limma::nec(rbind(x, negatives), status = status, offset = offset)
    }
  )
  normalized <- limma_quantiles(corrected)
  if (!is.null(negatives)) normalized <- normalized[seq_len(nrow(x)), , drop = FALSE]
  log2(normalized)
}

limma_log_cpm <- function(counts, library_sizes) {
  # voom warns that one sample cannot give weights, which are not wanted here.
  suppressWarnings(limma::voom(counts, lib.size = library_sizes)$E)
}

# Each row's estimate of the design's first column. `library_sizes` marks `x` as counts. The correlation
# within each `block` of samples is estimated from the rows `sampled`.
limma_fit <- function(x, design, library_sizes = NULL, block = NULL, sampled = NULL) {
  if (!is.null(library_sizes)) x <- limma::voom(x, design, lib.size = library_sizes)
  correlation <- if (!is.null(block)) {
    limma::duplicateCorrelation(x[sampled, , drop = FALSE], design, block = block)$consensus.correlation
  }
  fit <- limma::lmFit(x, design, block = block, correlation = correlation)
  unname(cbind(fit$coefficients[, 1], fit$stdev.unscaled[, 1], fit$sigma, fit$df.residual, fit$Amean))
}

# The moderated tests of the rows that limma_fit() gave.
limma_moderate <- function(rows, trend) {
  fit <- list(
    coefficients = rows[, 1, drop = FALSE], stdev.unscaled = rows[, 2, drop = FALSE],
    sigma = rows[, 3], df.residual = rows[, 4], Amean = rows[, 5]
  )
  fit <- limma::eBayes(methods::new("MArrayLM", fit), trend = trend)
  table <- limma::topTable(fit, coef = 1, number = Inf, sort.by = "none", confint = TRUE)
  rownames(table) <- NULL
  list(table = table, prior_df = fit$df.prior[[1]])
}
