# Finding Python, and the one call into it that every export makes.

session <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  if (has_py_require() && !reticulate::py_available()) {
    getExportedValue("reticulate", "py_require")(python_requirements(), python_version = ">=3.14")
  }
}

has_py_require <- function() "py_require" %in% getNamespaceExports("reticulate")

python_source <- function(...) system.file("python", ..., package = "pysepsis", mustWork = TRUE)

python_requirements <- function() readLines(python_source("requirements.txt"))

own_environment <- function(...) file.path(tools::R_user_dir("pysepsis", "cache"), "python", ...)

own_python <- function() {
  own_environment(if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python")
}

install_pysepsis <- function(python = NULL) {
  # R puts the system's libraries first, where a Python from pyenv or conda would find another's libpython.
  search_path <- Sys.getenv("LD_LIBRARY_PATH")
  on.exit(Sys.setenv(LD_LIBRARY_PATH = search_path))
  Sys.setenv(LD_LIBRARY_PATH = gsub("(?<![^:])/usr/lib[^:]*:?", "", search_path, perl = TRUE))
  if (!is_usable(own_python()) || !is.null(python)) {
    python <- if (is.null(python)) find_python() else python
    message("Building a Python environment for pysepsis in ", own_environment(), ". This happens once.")
    run_step(python, c("-m", "venv", "--clear", own_environment()))
  }
  run_step(own_python(), c("-m", "pip", "install", "--quiet", "-r", python_source("requirements.txt")))
  writeLines(python_requirements(), own_environment("requirements.txt"))
  invisible(own_python())
}

# reticulate loads Python as a shared library, which some builds for Linux leave out.
is_usable <- function(python) {
  check <- paste(
    "import glob, sys, sysconfig; assert sys.version_info >= (3, 14);",
    "assert sys.platform != 'linux' or",
    "glob.glob('%(LIBDIR)s/libpython%(LDVERSION)s.so*' % sysconfig.get_config_vars())"
  )
  file.exists(python) && system2(python, c("-c", shQuote(check)), stderr = FALSE) == 0
}

find_python <- function() {
  python <- Find(is_usable, Sys.which(c("python3", "python", "python3.15", "python3.14")))
  if (is.null(python)) {
    abort("setup", paste(
      "pysepsis needs Python 3.14 or later, with its shared library.",
      'Install one, then call install_pysepsis("/path/to/python").'
    ))
  }
  unname(python)
}

run_step <- function(command, arguments) {
  if (system2(command, shQuote(arguments)) != 0) {
    abort("setup", paste("This failed, for the reason above:", command, paste(arguments, collapse = " ")))
  }
}

# The user's choice comes first, then an environment that install_pysepsis() built, then py_require().
choose_python <- function() {
  if (reticulate::py_available() || nzchar(Sys.getenv("RETICULATE_PYTHON"))) {
    return(invisible())
  }
  stamp <- own_environment("requirements.txt")
  if (file.exists(stamp) || !has_py_require()) {
    current <- all(file.exists(stamp, own_python())) && identical(readLines(stamp), python_requirements())
    reticulate::use_python(if (current) own_python() else install_pysepsis(), required = TRUE)
  }
}

# Debian 12's reticulate takes "3.14" to be before "3.4", and so imports the module imp, which is gone.
# An empty one will do. The function that is returned takes it away again.
lend_imp <- function() {
  dir.create(folder <- tempfile())
  file.create(file.path(folder, "imp.py"))
  before <- Sys.getenv("PYTHONPATH")
  Sys.setenv(PYTHONPATH = paste(c(folder, before[nzchar(before)]), collapse = .Platform$path.sep))
  function() {
    unlink(folder, recursive = TRUE)
    Sys.setenv(PYTHONPATH = before)
  }
}

python_server <- function() {
  if (is.null(session$serve)) {
    if (!has_py_require()) {
      undo <- lend_imp()
      on.exit(undo())
    }
    choose_python()
    module <- tryCatch(
      reticulate::import_from_path("pysepsis.rsession.server", python_source()),
      error = function(condition) {
        abort("setup", paste0(
          "pysepsis cannot run in this Python: ", one_line(condition), "\nInstall the packages of ",
          python_source("requirements.txt"), " there, or restart R without RETICULATE_PYTHON and call ",
          "install_pysepsis()."
        ))
      }
    )
    module$connect(bridge_dispatch)
    session$serve <- module$serve
  }
  session$serve
}

# The body of every export. Only the arguments that were given are sent, so Python's defaults apply.
forward <- function(name) {
  frame <- parent.frame()
  is_given <- function(argument) !eval(call("missing", as.name(argument)), frame)
  given <- Filter(is_given, as.character(names(formals(sys.function(sys.parent())))))
  labels <- lapply(given, function(argument) eval(call("substitute", as.name(argument)), frame))
  call_python(name, mget(given, frame), labels)
}

# Calls the public function `name`, or that method of `self`. A cohort that has no name of its own takes
# the variable's, from `labels`.
call_python <- function(name, args, labels = vector("list", length(args)), self = NULL) {
  keywords <- if (is.null(names(args))) rep("", length(args)) else names(args)
  values <- unname(Map(from_bioconductor, args, labels))
  request <- list(name = name, self = self, keywords = as.list(keywords), values = values)
  reply <- decode_value(python_server()(encode_value(request)))
  for (text in reply$warnings) {
    warning(warningCondition(text, class = "pysepsis_warning"))
  }
  if (isTRUE(reply$interrupted)) {
    signalCondition(structure(list(), class = c("interrupt", "condition")))
    invokeRestart("abort")
  }
  if (!is.null(reply$error)) abort(reply$kind, reply$error)
  if (reply$visible) reply$value else invisible(reply$value)
}

abort <- function(kind, message) {
  stop(errorCondition(message, class = c(paste0("pysepsis_", kind, "_error"), "pysepsis_error")))
}
