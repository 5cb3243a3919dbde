# Strata and clusters, which group the rows and are no candidates.

GROUPINGS <- c("strata", "cluster")
PENALTIES <- c("tt", "pspline", "ridge", paste0("frailty", c("", ".gamma", ".gaussian", ".t")))

# The function of a call, with or without survival's prefix.
function_name <- function(call) sub("^survival::", "", deparse1(call[[1]]))

# The functions that are called anywhere in these expressions.
called <- function(...) {
  unlist(lapply(Filter(is.call, list(...)), function(part) {
    is_sum <- length(part) == 3 && operator(part) %in% c("+", "-")
    inner <- Filter(is.call, if (is_sum) operands(part)$parts else as.list(part)[-1])
    c(function_name(part), do.call(called, unname(inner), quote = TRUE))
  }))
}

# The right side of a formula as its calls of strata() and cluster(), and the `rest`.
without_groups <- function(right) {
  if (!any(GROUPINGS %in% all.names(right))) {
    return(list(rest = right))
  }
  sum <- operands(right)
  found <- list()
  for (i in which(sum$signs == "+" & vapply(sum$parts, is.call, NA))) {
    part <- sum$parts[[i]]
    if (operator(part) == "(") {
      inner <- without_groups(part[[2]])
      sum$parts[[i]][[2]] <- inner$rest
      found <- c(found, inner$strata, inner$cluster)
    } else if (function_name(part) %in% GROUPINGS) {
      sum$signs[i] <- ""
      found <- c(found, part)
    }
  }
  rest <- joined(sum$parts[nzchar(sum$signs)], sum$signs[nzchar(sum$signs)])
  if (length(inside <- intersect(GROUPINGS, called(rest)))) {
    refuse(inside[1], "() can only be added, as a term of its own", kind = "FormulaError")
  }
  c(list(rest = rest), split(unique(found), vapply(unique(found), function_name, "")))
}

# coxph() gives these a meaning that a plain column would not have.
refuse_penalties <- function(right) {
  if (
    any(PENALTIES %in% all.names(right)) && length(found <- intersect(PENALTIES, called(right)))
  ) {
    refuse(
      found[1],
      "() is not supported: terms take no penalty, and do not vary with time",
      kind = "FormulaError"
    )
  }
}

# For each of the `calls` of strata(), named by its arguments, the number of each row's stratum.
strata_of <- function(calls, data, env) {
  each <- lapply(calls, function(call) {
    require_a_column(call, data)
    group_codes(eval(call, data, env), "strata()", nrow(data))
  })
  setNames(each, make.unique(sub("^[^(]*[(](.*)[)]$", "\\1", vapply(calls, deparse1, ""))))
}

group_codes <- function(labels, name, n) {
  if (is.data.frame(labels) && length(labels) == 1) {
    labels <- labels[[1]]
  }
  if (!is.atomic(labels) || length(unclass(labels)) != n) {
    refuse(name, " must give one label for each of the ", n, " rows", kind = "DataError")
  }
  labels <- as.vector(unclass(labels))
  match(labels, sort(unique(labels), method = "radix"))
}

# d$stat for d$state is NULL, which would mean no clusters at all.
refuse_absent <- function(written, data_name, data) {
  if (is.call(written) && operator(written) == "$" && identical(written[[2]], data_name)) {
    require_columns(as.character(written[[3]]), data)
  }
}

# The clusters, from the argument or from the formula's `calls`: each row's number as `values`, the
# expression as `written`, and the `columns` that it reads.
read_cluster <- function(call, caller, given, calls, n) {
  found <- evaluated("cluster", call, caller, given$data)
  if (length(calls) && !exists("cluster", call, inherits = FALSE)) {
    refuse("this function takes no clusters; isis_ael does", kind = "OptionError")
  }
  if (length(calls) + (length(found) > 0) > 1 || any(lengths(calls) != 2)) {
    refuse("give the clusters once, and as one variable", kind = "OptionError")
  }
  labels <- if (length(calls)) {
    as_formula(calls[[1]][[2]], env = environment(given$formula))
  } else {
    found$values
  }
  if (is.null(labels)) {
    refuse_absent(substitute(cluster, call), substitute(data, call), given$data)
    return(list())
  }
  written <- found$written
  if (is.character(labels) && length(labels) == 1 && !is.null(given$data)) {
    labels <- as_formula(as.name(labels))
  }
  if (inherits(labels, "formula")) {
    written <- labels[[2]]
    if (
      length(labels) != 2 || is.call(written) && operator(written) %in% c("+", "-", ":", "*", "/")
    ) {
      refuse(
        "cluster takes a formula of one variable, as in ~ state or ~ interaction(state, year)",
        kind = "OptionError"
      )
    }
    if (isTRUE(given$closed)) {
      require_a_column(written, given$data)
    }
    labels <- eval(written, given$data, environment(labels))
  }
  read <- if (is.call(written) && operator(written) %in% c("$", "[[")) {
    as.character(written[[3]])
  } else {
    all.vars(written)
  }
  list(values = group_codes(labels, "cluster", n), written = written, columns = read)
}
