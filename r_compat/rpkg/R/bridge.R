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
bridge <- function(name, columns, options) {
  answer <- python_call()(name, without_null(columns), without_null(options))
  cat(answer$output)
  for (raised in answer$warnings) {
    warning(warningCondition(raised$message, class = c(raised$kind, "pyvarsel_warning")))
  }
  if (!is.null(answer$error)) {
    refuse(answer$error$message, kind = answer$error$kind)
  }
  from_python(answer$value)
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

quoted <- function(text) toString(encodeString(text, quote = "'"), width = 200)
