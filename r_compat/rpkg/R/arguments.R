# From the arguments of a public function to a problem and the options for Python.

WHOLE <- c("screen_size", "max_terms", "seed", "pairs", "splits", "n_jobs")
BY_ROW <- c("weights", "offset", "cluster", "subset", "na.action")

# `call` is the frame of the public function, and `caller` the frame that called it. A matrix in a
# formula is `spread` into its columns, and terms are coded `as_candidates` or else as by lm().
read_arguments <- function(call, caller, more = list(), spread = TRUE, as_candidates = TRUE) {
  own <- setdiff(ls(call), c("formula", "data", "y", BY_ROW))
  options <- read_options(c(mget(own, call), more))
  gaps <- read_na_action(call$na.action, options$missing)
  options$missing <- gaps$missing
  given <- read_data(call$formula, call$data, call$y, options$scope, caller)
  weights <- by_row("weights", call, caller, given$data)
  offset <- by_row("offset", call, caller, given$data)
  subset <- evaluated("subset", call, caller, given$data)
  table <- if (is.null(given$formula)) call$formula else given$data
  rows <- read_subset(subset$values, table, NROW(table))
  groups <- without_groups(given$formula[[3]])
  cluster <- read_cluster(call, caller, given, groups$cluster, NROW(table))
  y <- if (is.null(given$formula)) given$y else response_of(given$formula, given$data)
  options$family <- family_of(y, options$family)

  if (is.null(given$formula)) {
    if (!is.null(options$scope)) {
      refuse("scope goes with a formula; with a matrix, use start and keep", kind = "OptionError")
    }
    problem <- matrix_problem(call$formula, read_response(y, options$family))
  } else {
    given$formula[[3]] <- groups$rest
    if (!is.null(offset$term)) {
      given$formula[[3]] <- call("+", given$formula[[3]], call("offset", offset$term))
      offset[c("values", "written")] <- NULL
    }
    used <- is.null(rows) | seq_len(nrow(table)) %in% rows
    if (!is.null(weights$values)) {
      used <- used & !is.na(weights$values) & weights$values != 0
    }
    stratum_codes <- strata_of(groups$strata, given$data, environment(given$formula))
    for (values in c(without_null(list(offset$values, cluster$values)), stratum_codes)) {
      used <- used & !is.na(values)
    }
    reserved <- c(weights$column, offset$column, cluster$columns)
    problem <- formula_problem(
      given$formula,
      given$data,
      c(reserved, unlist(lapply(groups$strata, all.vars))),
      used,
      options,
      spread,
      as_candidates,
      y,
      groups$strata
    )
    problem$stratum_codes <- stratum_codes
  }
  problem$family <- options$family
  problem$needs_offset <- !is.null(offset$values)
  problem$inputs <- list(weights = weights$values, offset = offset$values, subset = rows)
  problem$inputs$padded <- gaps$padded
  problem$inputs$cluster <- cluster$values
  if (isTRUE(given$as_written)) {
    problem$inputs$written <- as_written(list(
      data = substitute(data, call),
      subset = subset$written,
      weights = weights$written,
      na.action = if (!is.null(call$na.action)) substitute(na.action, call),
      offset = offset$written,
      cluster = if (identical(options$family, "cox")) cluster$written
    ))
  }

  if (!is.null(problem$start) && !is.null(options$start)) {
    refuse("with an upper scope the formula is the start; leave out start", kind = "OptionError")
  }
  for (name in intersect(c("keep", "start", "drop", "treatment"), names(options))) {
    options[[name]] <- respelt(options[[name]], problem)
  }
  options$scope <- NULL
  options$start <- c(options$start, problem$start)
  options$keep <- if (length(c(options$keep, problem$keep))) c(options$keep, problem$keep)
  options$weights <- as_numbers(weights$values)
  options$cluster <- as_numbers(cluster$values)
  options$offset <- as_numbers(Reduce(`+`, without_null(list(problem[["offset"]], offset$values))))
  if ("seed" %in% own && is.null(options$seed)) {
    options$seed <- sample.int(.Machine$integer.max, 1)
  }
  list(problem = problem, options = read_covariance(options, problem))
}

# The arguments as lm() would record them. Values, as from do.call(), would be too large to keep.
as_written <- function(arguments) {
  arguments <- without_null(arguments)
  is_short <- function(x) is.language(x) || is.character(x) && length(x) == 1
  if (all(vapply(arguments, is_short, NA))) arguments
}

# reticulate would send NA as TRUE, as a huge negative number or as the text "NA".
read_options <- function(options) {
  options <- from_glmnet(without_null(options))
  if (!is.null(options$family)) {
    options$family <- family_name(options$family)
  }
  if (length(options$folds) > 1) {
    options$folds <- as_numbers(factor(options$folds))
  }
  for (name in setdiff(names(options), c("covariance", "scope", "family"))) {
    value <- options[[name]]
    if (name == "folds" && length(value) > 1) {
      next
    }
    if (!is.atomic(value) || anyNA(value)) {
      refuse(name, " must be a number, text or a flag, and not NA", kind = "OptionError")
    }
    if (name %in% WHOLE && is.numeric(value) && any(value != round(value))) {
      refuse(name, " must be a whole number; got ", toString(value), kind = "OptionError")
    }
    if (is.factor(value)) options[[name]] <- as.character(value)
  }
  options
}

# A formula with its table, or the response that goes with a matrix. The table is `closed` unless
# it was gathered from the workspace.
read_data <- function(first, data, y, scope, caller) {
  if (is.character(first) && length(first) == 1) {
    sides <- str2lang(first) # as.formula() overflows on thousands of names
    if (!is.call(sides) || operator(sides) != "~") {
      refuse("a formula needs a ~", kind = "FormulaError")
    }
    first <- structure(sides, class = "formula", .Environment = caller)
  }
  if (inherits(first, "formula")) {
    if (length(first) != 3 || !is.null(y)) {
      refuse("a formula has the response on its left, and goes without y", kind = "FormulaError")
    }
    as_written <- is.null(data) || is.list(data) # lm() takes no matrix
    first <- with_survival(first)
    table <- if (is.null(data)) workspace_table(first, scope) else as_table(data)
    return(list(formula = first, data = table, as_written = as_written, closed = !is.null(data)))
  }
  if (inherits(data, "formula")) {
    refuse("the formula comes first, and the data second")
  }
  if (is.null(data) == is.null(y)) {
    refuse("give a formula and its data, or a matrix and one response")
  }
  if (is.null(y)) {
    y <- data
  }
  if (is.data.frame(y)) {
    y <- if (length(y) == 1) y[[1]] else as.matrix(y)
  }
  if (!is.data.frame(first)) {
    return(list(y = y))
  }

  data <- as_table(first)
  if (!is.character(y) || length(y) != 1) {
    if (NROW(y) != nrow(data)) {
      refuse("y must have one value for each of the ", nrow(data), " rows; got ", NROW(y))
    }
    name <- unused_name("y", names(data))
    data[[name]] <- y
    y <- name
  }
  list(formula = as_formula(as.name(y), quote(.)), data = data, closed = TRUE)
}

# As in lm(), an argument may be an expression in the columns.
evaluated <- function(argument, call, caller, data) {
  if (!exists(argument, call, inherits = FALSE)) {
    return(list())
  }
  written <- do.call(substitute, list(as.name(argument), call))
  in_data <- any(all.vars(written) %in% names(data))
  values <- if (in_data) eval(written, data, caller) else get(argument, call)
  if (!is.null(values)) list(values = values, written = written)
}

# weights and offset may also be a column's name.
by_row <- function(argument, call, caller, data) {
  given <- evaluated(argument, call, caller, data)
  values <- given$values
  written <- given$written
  if (is.character(values) && length(values) == 1 && !is.null(data)) {
    require_columns(values, data)
    written <- as.name(values)
    values <- data[[values]]
  }
  if (is.null(values)) {
    return(list())
  }
  if (
    !(is.numeric(values) || is.logical(values)) || (!is.null(data) && length(values) != nrow(data))
  ) {
    refuse(argument, " must be a number for each row", kind = "DataError")
  }
  is_column <- all.vars(written) %in% names(data)
  term <- if (length(is_column) && all(is_column)) written
  list(
    values = as.double(values),
    written = written,
    term = term,
    column = if (is.name(term)) as.character(term)
  )
}

# An array crosses to Python in one piece, where a vector would become a list.
as_numbers <- function(values) if (!is.null(values)) as.array(as.double(values))

read_covariance <- function(options, problem) {
  covariance <- options$covariance
  if (is.data.frame(covariance)) {
    options$covariance <- NULL
    every <- recipe(problem, seq_along(problem$plain), as_candidates = TRUE)
    options$extra_rows <- as.matrix(encode(every, new_table(every, covariance))$x)
  } else if (is.matrix(covariance)) {
    storage.mode(covariance) <- "double"
    labels <- colnames(problem$x)
    if (!is.null(labels) && !is.null(colnames(covariance))) {
      require_columns(labels, as.data.frame(covariance[0, , drop = FALSE]), "covariance")
      square <- identical(rownames(covariance), colnames(covariance)) ||
        is.null(rownames(covariance)) && nrow(covariance) == ncol(covariance)
      order <- match(labels, colnames(covariance))
      covariance <- covariance[if (square) order else TRUE, order, drop = FALSE]
    }
    options$covariance <- covariance
  }
  options
}

# What Python needs of a problem.
columns_for_python <- function(problem) {
  rows <- problem$inputs$subset
  c(
    response_for_python(problem$y, problem$family),
    list(
      x = problem$x,
      response = deparse1(problem$left, backtick = TRUE),
      intercept = problem$intercept,
      terms = problem$names,
      subset = if (!is.null(rows)) as_numbers(seq_len(nrow(problem$x)) %in% rows),
      strata = if (length(problem$stratum_codes)) lapply(problem$stratum_codes, as_numbers),
      requires = if (length(problem$requires)) problem$requires,
      assign = if (!all(problem$plain)) as.array(problem$assign),
      labels = if (!all(problem$plain)) colnames(problem$x)
    )
  )
}
