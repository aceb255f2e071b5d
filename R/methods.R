# Results and models are lists of plain data. Printing and reading them needs no Python.

print.pysepsis_record <- function(x, ...) {
  text <- attr(x, "state")$text
  if (is.null(text)) utils::str(plain(x), give.attr = FALSE, no.list = TRUE) else cat(text, "\n", sep = "")
  invisible(x)
}

plain <- function(x) unclass(x)[names(x)]

# model$predict(cohort) and the like: Python's methods, under their own names.
`$.pysepsis_record` <- function(x, name) {
  if (name %in% attr(x, "state")$methods) {
    return(function(...) call_python(name, list(...), as.list(substitute(list(...)))[-1], self = x))
  }
  .subset2(x, name)
}

# Python gets these back as they were made, so a change would be lost without a word.
refuse_change <- function(x) {
  if (!inherits(x, "pysepsis_cohort")) {
    abort("input", "Results, models and signatures cannot be changed. Copy the part that you need.")
  }
}

`[[<-.pysepsis_record` <- function(x, i, value) {
  refuse_change(x)
  structure(`[[<-`(unclass(x), i, value), class = class(x))
}

`[<-.pysepsis_record` <- function(x, i, value) {
  refuse_change(x)
  structure(`[<-`(unclass(x), i, value), class = class(x))
}

`$<-.pysepsis_record` <- function(x, name, value) `[[<-.pysepsis_record`(x, name, value)

summary.pysepsis_result <- function(object, ...) {
  is_table <- function(part) is.data.frame(part) && nrow(part) %in% 1:25 && ncol(part) <= 20
  tables <- Filter(is_table, lapply(plain(object)[names(object) != "run"], numbers_as_row))
  structure(
    list(finding = object$finding, tables = tables[!duplicated(tables)], notes = object$notes),
    class = "pysepsis_summary"
  )
}

numbers_as_row <- function(part) {
  if (!inherits(part, "pysepsis_record") || inherits(part, c("pysepsis_model", "pysepsis_cohort"))) {
    return(part)
  }
  as.data.frame(Filter(function(value) is.numeric(value) && length(value) == 1, plain(part)))
}

print.pysepsis_summary <- function(x, digits = 3, ...) {
  writeLines(strwrap(x$finding))
  for (name in names(x$tables)) {
    cat("\n$", name, "\n", sep = "")
    print(x$tables[[name]], digits = digits, ...)
  }
  for (note in x$notes) writeLines(c("", strwrap(paste("Note:", note))))
  invisible(x)
}

as.data.frame.pysepsis_result <- function(x, ...) x$table

as.data.frame.pysepsis_model <- function(x, ...) coef.pysepsis_model(x)

plot.pysepsis_result <- function(x, name = NULL, ...) {
  image <- png::readPNG(as.raw(call_python("figure_png", list(result = x, name = name))))
  before <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(before))
  graphics::plot.new()
  graphics::plot.window(c(0, ncol(image)), c(0, nrow(image)), xaxs = "i", yaxs = "i", asp = 1)
  graphics::rasterImage(image, 0, 0, ncol(image), nrow(image))
  invisible(x)
}

predict.pysepsis_model <- function(object, newdata, ...) {
  call_python("predict", list(newdata, ...), as.list(substitute(list(newdata, ...)))[-1], self = object)
}

predict.pysepsis_result <- function(object, newdata, ...) {
  predict.pysepsis_model(model_of(object), newdata, ...)
}

coef.pysepsis_model <- function(object, ...) {
  if (is.null(object$coefficients)) abort("input", "This model has no coefficients.")
  object$coefficients
}

coef.pysepsis_result <- function(object, ...) coef.pysepsis_model(model_of(object))

model_of <- function(result) {
  if (!inherits(result$model, "pysepsis_model")) abort("input", "This result has no model.")
  result$model
}

as_roc <- function(result) {
  if (!inherits(result, "pysepsis_auc_comparison")) {
    abort("input", "as_roc() takes the result of estimate_auc(), compare_auc() or compare_signatures().")
  }
  cohort <- if (is.null(result$cohort)) rep("", length(result$truth)) else result$cohort
  curves <- list()
  for (site in unique(as.character(cohort))) {
    for (score in names(result$scores)) {
      rows <- cohort == site & !is.na(result$scores[[score]])
      if (any(rows)) {
        name <- if (length(unique(cohort)) > 1) paste0(site, ": ", score) else score
        values <- result$scores[[score]][rows]
        curves[[name]] <- proc_curve(result$truth[rows], values, NULL, "specificity", NULL)
      }
    }
  }
  if (length(curves) == 1) curves[[1]] else curves
}
