# The one form in which values cross between R and Python; pysepsis/rbridge/encoding.py describes it.
# Parts are numbered from 0, as in Python.

encode_value <- function(x) {
  message <- new.env(parent = emptyenv())
  message$parts <- list(raw())
  node <- encode_node(x, message)
  header <- jsonlite::toJSON(node, auto_unbox = TRUE, digits = NA, null = "null")
  message$parts[[1]] <- charToRaw(enc2utf8(as.character(header)))
  message$parts
}

add_parts <- function(message, parts) {
  force(parts)
  first <- length(message$parts)
  message$parts <- c(message$parts, parts)
  first
}

encode_node <- function(x, message) {
  if (is.null(x)) {
    list(type = "null")
  } else if (inherits(x, "pysepsis_record")) {
    encode_record(x, message)
  } else if (is.data.frame(x) || (is.matrix(x) && !is.null(colnames(x)))) {
    encode_frame(x, message)
  } else if (is.list(x) && !inherits(x, "POSIXlt")) {
    node <- list(type = "list", items = unname(lapply(x, encode_node, message)))
    if (!is.null(names(x))) node$names <- as.list(names(x))
    node
  } else if (length(dim(x)) > 1) {
    c(encode_vector(x, message), list(dim = dim(x)))
  } else if (!is.null(names(x))) {
    c(encode_vector(x, message), list(form = "series", index = encode_vector(names(x), message)))
  } else {
    c(encode_vector(x, message), if (length(x) == 1 && !inherits(x, "AsIs")) list(form = "scalar"))
  }
}

# A cohort is rebuilt from what the user sees, so that edits count. Anything else is frozen, and goes
# back as the bytes that it came from.
encode_record <- function(x, message) {
  state <- attr(x, "state")
  parts <- if (is.null(state$parts)) encode_value(unclass(x)[names(x)]) else state$parts
  first <- add_parts(message, parts)
  node <- list(type = "record", module = state$module, classes = list(state$class), first = first)
  c(node, list(last = first + length(parts) - 1), if (inherits(x, "pysepsis_model")) list(model = first))
}

encode_frame <- function(x, message) {
  node <- list(type = "frame", rows = nrow(x), columns = encode_vector(as.character(colnames(x)), message))
  if (is.matrix(x)) {
    node <- c(node, list(block = encode_vector(x, message), matrix = TRUE))
  } else if (ncol(x) > 1 && all(vapply(x, function(v) is.double(v) && is.null(attributes(v)), NA))) {
    node$block <- encode_vector(unlist(x, use.names = FALSE), message)
  } else {
    node$items <- unname(lapply(x, encode_column, message))
  }
  named <- if (is.matrix(x)) !is.null(rownames(x)) else is.character(.row_names_info(x, 0L))
  if (named) node$index <- encode_vector(rownames(x), message)
  node
}

encode_column <- function(x, message) {
  if (is.list(x) && !inherits(x, "POSIXlt")) encode_node(unname(x), message) else encode_vector(x, message)
}

encode_vector <- function(x, message) {
  # bit64's integers, as from fread() or a database, are not the doubles that they are stored in.
  if (inherits(x, "integer64")) x <- utils::type.convert(as.character(x), as.is = TRUE, numerals = "no.loss")
  node <- list(type = typeof(x))
  if (is.factor(x)) {
    x <- factor(x, levels(x))
    node <- list(type = "factor", levels = encode_vector(levels(x), message), ordered = is.ordered(x))
  } else if (inherits(x, c("Date", "POSIXt"))) {
    node$type <- "datetime"
    x <- as.double(as.POSIXct(x))
  } else if (inherits(x, "difftime")) {
    node$type <- "duration"
    x <- as.double(x, units = "secs")
  } else if (is.character(x)) {
    if (anyNA(x)) node$missing <- add_parts(message, list(writeBin(which(is.na(x)) - 1L, raw())))
    x <- as_utf8(x)
  } else if (!node$type %in% c("logical", "integer", "double")) {
    stop("A value of type ", node$type, " cannot cross to Python.", call. = FALSE)
  }
  attributes(x) <- NULL
  c(node, list(part = add_parts(message, list(writeBin(x, raw(), useBytes = TRUE)))))
}

# Under the C locale, enc2utf8 would spell out the bytes of text that is UTF-8 already.
as_utf8 <- function(x) {
  foreign <- Encoding(x) == "latin1" | !validUTF8(x)
  x[foreign] <- enc2utf8(x[foreign])
  x
}

decode_value <- function(parts) {
  header <- rawToChar(parts[[1]])
  Encoding(header) <- "UTF-8"
  decode_node(jsonlite::parse_json(header), parts)
}

decode_node <- function(node, parts) {
  switch(node[["type"]],
    null = NULL,
    record = decode_record(node, parts),
    frame = decode_frame(node, parts),
    list = {
      items <- lapply(node[["items"]], decode_node, parts)
      if (!is.null(node[["names"]])) names(items) <- vapply(node[["names"]], paste, "", collapse = ", ")
      items
    },
    {
      x <- decode_vector(node, parts)
      if (!is.null(node[["index"]])) names(x) <- decode_vector(node[["index"]], parts)
      if (!is.null(node[["dim"]])) dim(x) <- unlist(node[["dim"]])
      if (!is.null(node[["attributes"]])) {
        attributes(x) <- c(attributes(x), Filter(length, decode_node(node[["attributes"]], parts)))
      }
      x
    }
  )
}

decode_record <- function(node, parts) {
  own <- parts[seq(node[["first"]], node[["last"]]) + 1]
  classes <- unlist(node[["classes"]])
  state <- list(module = node[["module"]], class = classes[[1]], text = node[["text"]])
  state$methods <- unlist(node[["methods"]])
  if (!is.null(node[["model"]])) {
    state$parts <- parts[node[["model"]] + 1]
  } else if (classes[[1]] != "Cohort") {
    state$parts <- own
  }
  x <- decode_value(own)
  classes <- tolower(gsub("([a-z])([A-Z])", "\\1_\\2", classes))
  structure(x[!startsWith(names(x), "_")], state = state, class = paste0("pysepsis_", c(classes, "record")))
}

decode_frame <- function(node, parts) {
  labels <- as.character(decode_vector(node[["columns"]], parts))
  rows <- node[["rows"]]
  if (is.null(node[["block"]])) {
    columns <- lapply(node[["items"]], decode_node, parts)
  } else {
    block <- decode_vector(node[["block"]], parts)
    dim(block) <- c(rows, length(labels))
    columns <- lapply(seq_along(labels), function(j) block[, j])
  }
  names(columns) <- labels
  row_names <- .set_row_names(rows)
  if (!is.null(node[["index"]])) {
    index <- decode_vector(node[["index"]], parts)
    name <- node[["index_name"]]
    if (!anyDuplicated(index) && !anyNA(index) && (is.character(index) || is.null(name))) {
      row_names <- if (is.integer(index)) row_names else as.character(index)
    } else {
      columns <- c(stats::setNames(list(index), if (is.null(name)) "index" else name), columns)
    }
  }
  structure(columns, row.names = row_names, class = "data.frame")
}

decode_vector <- function(node, parts) {
  read <- function(what) readBin(parts[[node[["part"]] + 1]], what, node[["length"]])
  switch(node[["type"]],
    factor = structure(
      read("integer"),
      levels = as.character(decode_vector(node[["levels"]], parts)),
      class = c(if (node[["ordered"]]) "ordered", "factor")
    ),
    datetime = .POSIXct(read("double"), tz = "UTC"),
    duration = as.difftime(read("double"), units = "secs"),
    character = {
      x <- read("character")
      Encoding(x) <- "UTF-8"
      if (!is.null(node[["missing"]])) {
        x[readBin(parts[[node[["missing"]] + 1]], "integer", length(x)) + 1] <- NA
      }
      x
    },
    read(node[["type"]])
  )
}
