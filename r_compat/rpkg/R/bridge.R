# The only file that talks to Python.

python <- new.env()

# py_require() is never used: it would fetch whatever bears this name in a public registry.
python_call <- function() {
  if (is.null(python$call)) {
    python$call <- tryCatch(import_bridge()$call, error = function(e) {
      refuse(
        "the Python package pyvarsel cannot be loaded. Run `Rscript r_compat/install.R` in a ",
        "clone of it, or set RETICULATE_PYTHON to a Python that has it; then restart R.\n",
        conditionMessage(e)
      )
    })
  }
  python$call
}

# In a folder with any pyproject.toml, such as a clone, reticulate warns that Poetry is missing.
import_bridge <- function() {
  withCallingHandlers(reticulate::import("pyvarsel.interfaces.r"), warning = function(w) {
    if (grepl("Poetry", conditionMessage(w), fixed = TRUE)) invokeRestart("muffleWarning")
  })
}

# Python's errors, warnings and printed output become R's own.
bridge <- function(name, columns = list(), options = list()) {
  answer <- python_call()(name, to_python(columns), to_python(options))
  cat(answer$output)
  for (raised in answer$warnings) {
    warning(warningCondition(raised$message, class = c(raised$kind, "pyvarsel_warning")))
  }
  if (!is.null(answer$error)) {
    refuse(answer$error$message, kind = answer$error$kind)
  }
  from_python(answer$value)
}

# Named arguments. reticulate would crash R on text that is not valid in its encoding.
to_python <- function(arguments) {
  valid <- function(value) {
    if (is.list(value) && length(value) && !is.object(value)) {
      value <- lapply(value, valid)
      names(value) <- if (!is.null(names(value))) valid_text(names(value))
    }
    if (is.character(value)) valid_text(value) else value
  }
  as_dict(valid(without_null(arguments)))
}

# Even an empty list must have names, to reach Python as a dict.
as_dict <- function(values) if (length(values)) values else setNames(list(), character())

# A stray byte is spelt out, as in Z<fc>rich.
valid_text <- function(text) {
  text <- enc2utf8(text)
  invalid <- !validUTF8(text)
  replace(text, invalid, iconv(text[invalid], "UTF-8", "UTF-8", sub = "byte"))
}

from_python <- function(value) {
  if (!is.list(value)) {
    if (length(dim(value)) == 1) {
      dim(value) <- NULL
    }
    if (is.double(value)) {
      value[is.nan(value)] <- NA
    }
    return(value)
  }
  value <- lapply(value, from_python)
  if (!is.null(value[["@table"]])) {
    return(list2DF(value[["@table"]]))
  }
  if (!is.null(value[["@names"]])) {
    return(setNames(value[["@values"]], value[["@names"]]))
  }
  value
}

without_null <- function(values) values[!vapply(values, is.null, NA)]

refuse <- function(..., kind = NULL) {
  stop(errorCondition(paste0(...), class = c(kind, "pyvarsel_error")))
}

# An argument that a method would ignore is an error: glmnet's `newx`, for one, would give the
# fitted values without a word. `...` may hold the `.known` names, and so many `positional` values.
only <- function(.known, ..., positional = min(1, length(.known))) {
  names <- rep_len(c(...names(), if (is.null(...names())) ""), ...length())
  named <- nzchar(names) & !is.na(names)
  unused <- c(setdiff(names[named], .known), if (sum(!named) > positional) "without a name")
  if (length(unused)) {
    refuse("unused argument ", quoted(unused), kind = "OptionError")
  }
}

no_more <- function(...) only(NULL, ...)

quoted <- function(text) toString(encodeString(text, quote = "'"), width = 200)
