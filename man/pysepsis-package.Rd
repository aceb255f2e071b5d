\name{pysepsis-package}
\alias{pysepsis}
\alias{pysepsis-package}
\docType{package}
\title{Small sepsis gene panels whose published numbers hold}
\description{
Every function has the name and the arguments that it has in Python, and with the same seed gives the
same numbers. Start with \code{\link{discover_panel}} and \code{vignette("pysepsis")}.
}
\section{What you can pass}{
A cohort is any of: an \code{ExpressionSet}, \code{SummarizedExperiment}, \code{DGEList} or
\code{EList}; a matrix with genes in rows; a
data frame with a row a sample; the path of a file or folder; or what \code{\link{read_cohort}} or
\code{\link{as_cohort}} returned. Several cohorts are a list, whose names become theirs. Labels may be
factors, characters, logicals or numbers.
}
\section{What you get back}{
Data frames, named vectors, and lists with the methods of \link{pysepsis-methods}. They hold no pointer to
Python, so \code{saveRDS} keeps them.
}
\section{Conditions}{
Errors inherit from \code{pysepsis_error}. Input that cannot be used is a \code{pysepsis_input_error}, a
failure inside pROC, limma or affy a \code{pysepsis_r_error}, and a Python that cannot be set up a
\code{pysepsis_setup_error}. Warnings are of class \code{pysepsis_warning}.
}
\section{Python}{
The package carries its Python source, and starts Python at the first call; see
\code{\link{install_pysepsis}}. pROC, limma and affy run in your own R session.
}
