\name{install_pysepsis}
\alias{install_pysepsis}
\title{Build the Python environment}
\description{
Builds a virtual environment with the libraries that pysepsis needs, under
\code{tools::R_user_dir("pysepsis", "cache")}. The first call of any function does this by itself where it
is needed.
}
\usage{install_pysepsis(python = NULL)}
\arguments{
\item{python}{The Python, 3.14 or later, to build it anew from. By default, the first on the path
that has a shared library.}
}
\details{
The first call uses, in this order: a Python that reticulate has started already; the one that
\env{RETICULATE_PYTHON} names; the environment built here; and one that reticulate 1.41 or later provides
through \code{py_require}. With an older reticulate, it builds the environment here.
}
\value{The path of the environment's Python, invisibly.}
\examples{
\dontrun{
install_pysepsis()
}
}
