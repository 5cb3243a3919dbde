# The arguments that say which rows are used, as in lm().

# The numbers of the rows that `subset` picks, in its order.
read_subset <- function(subset, data, n) {
  if (is.null(subset)) {
    return(NULL)
  }
  rows <- if (is.logical(subset)) {
    if (length(subset) == n) which(subset)
  } else if (is.character(subset)) {
    match(subset, rownames(data))
  } else if (is.numeric(subset)) {
    seq_len(n)[subset]
  }
  if (is.null(rows) || anyNA(rows) || anyDuplicated(rows)) {
    refuse(
      "subset must flag each of the ",
      n,
      " rows, or give numbers or names of rows, once each; ",
      "to repeat rows, index the data",
      kind = "OptionError"
    )
  }
  unname(rows)
}

# Python's option `missing`, and whether results are padded for the rows that were dropped.
read_na_action <- function(na.action, missing) {
  given <- !is.null(na.action)
  action <- if (given) na.action else getOption("na.action", "na.omit")
  known <- list(na.omit = na.omit, na.exclude = na.exclude, na.fail = na.fail)
  name <- if (is.function(action)) {
    names(Filter(function(f) identical(f, action), known))
  } else {
    action
  }
  if (!isTRUE(name %in% names(known))) {
    refuse("na.action must be na.omit, na.exclude or na.fail", kind = "OptionError")
  }
  fails <- name == "na.fail"
  if (given && !is.null(missing) && fails != identical(missing, "raise")) {
    refuse(name, " contradicts missing = ", quoted(missing), kind = "OptionError")
  }
  if (is.null(missing)) {
    missing <- if (fails) {
      "raise"
    } else if (given) {
      "drop"
    }
  }
  list(missing = missing, padded = name == "na.exclude")
}

# `all` the rows of a fit as lm() would list them, and as its na.action those of them that were
# `lost`. A row that any candidate lacked counts as missing.
rows_of <- function(fit) {
  inputs <- fit$inputs
  rows <- if (is.null(inputs$subset)) seq_along(fit$rows) else inputs$subset
  padded <- isTRUE(inputs$padded)
  rows <- if (padded) rows else setdiff(rows, which(inputs$weights == 0))
  lost <- which(!fit$rows[rows])
  names(lost) <- rownames(inputs$data)[rows[lost]]
  list(all = rows, lost = structure(lost, class = if (padded) "exclude" else "omit"))
}

# Python's `values` for the rows that were used, named and in R's order; under na.exclude, with NA
# for the others.
in_rows <- function(fit, values, padded = isTRUE(fit$inputs$padded)) {
  rows <- rows_of(fit)$all
  rows <- rows[padded | fit$rows[rows]]
  places <- match(rows, which(fit$rows))
  names <- rownames(fit$inputs$data)[rows]
  if (is.null(dim(values))) {
    return(setNames(values[places], names))
  }
  `rownames<-`(values[places, , drop = FALSE], names)
}
