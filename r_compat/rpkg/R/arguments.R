# From the arguments of a public function to a problem and the options for Python.

WHOLE <- c("screen_size", "max_terms", "seed", "pairs", "splits", "n_jobs")

# `call` is the frame of the public function, and `caller` the frame that called it.
read_arguments <- function(call, caller, more = list()) {
  own <- setdiff(ls(call), c("formula", "data", "y", "weights", "offset"))
  options <- read_options(c(mget(own, call), more))
  given <- read_data(call$formula, call$data, call$y, caller)
  weights <- by_row("weights", call, caller, given$data)
  offset <- by_row("offset", call, caller, given$data)

  if (is.null(given$formula)) {
    if (!is.null(options$scope)) {
      refuse("scope goes with a formula; with a matrix, use start and keep", kind = "OptionError")
    }
    problem <- matrix_problem(call$formula, given$y)
  } else {
    if (!is.null(offset$term)) {
      given$formula[[3]] <- call("+", given$formula[[3]], call("offset", offset$term))
      offset$values <- NULL
    }
    used <- rep(TRUE, nrow(given$data))
    if (!is.null(weights$values)) {
      used <- !is.na(weights$values) & weights$values != 0
    }
    if (!is.null(offset$values)) {
      used <- used & !is.na(offset$values)
    }
    reserved <- c(weights$column, offset$column)
    problem <- formula_problem(given$formula, given$data, reserved, used, options)
  }
  problem$needs_offset <- !is.null(offset$values)
  problem$weights <- weights$values
  problem$given_offset <- offset$values

  if (!is.null(problem$start) && !is.null(options$start)) {
    refuse("with an upper scope the formula is the start; leave out start", kind = "OptionError")
  }
  for (name in intersect(c("keep", "start", "drop"), names(options))) {
    options[[name]] <- respelt(options[[name]], problem)
  }
  options$scope <- NULL
  options$start <- c(options$start, problem$start)
  options$keep <- if (length(c(options$keep, problem$keep))) c(options$keep, problem$keep)
  options$weights <- as_numbers(weights$values)
  options$offset <- as_numbers(Reduce(`+`, without_null(list(problem[["offset"]], offset$values))))
  if ("seed" %in% own && is.null(options$seed)) {
    options$seed <- sample.int(.Machine$integer.max, 1)
  }
  list(problem = problem, options = read_covariance(options, problem))
}

# reticulate would send NA as TRUE, as a huge negative number or as the text "NA".
read_options <- function(options) {
  options <- without_null(options)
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

family_name <- function(family) {
  if (is.function(family)) {
    family <- family()
  }
  if (!inherits(family, "family")) {
    return(family)
  }
  links <- c(gaussian = "identity", binomial = "logit", poisson = "log")
  if (!identical(unname(links[family$family]), family$link)) {
    refuse(
      "family must be gaussian, binomial or poisson with its default link; got ",
      family$family,
      " with the ",
      family$link,
      " link",
      kind = "OptionError"
    )
  }
  family$family
}

# A formula with its table, or the response that goes with a matrix.
read_data <- function(first, data, y, caller) {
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
    return(list(
      formula = first,
      data = as_table(if (is.null(data)) workspace_table(first) else data)
    ))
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
  if (is.data.frame(y) && length(y) == 1) {
    y <- y[[1]]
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
  list(formula = as_formula(as.name(y), quote(.)), data = data)
}

# weights and offset may be a vector, a column's name, or as in lm() an expression in columns.
by_row <- function(argument, call, caller, data) {
  if (!exists(argument, call, inherits = FALSE)) {
    return(list())
  }
  written <- do.call(substitute, list(as.name(argument), call))
  is_column <- all.vars(written) %in% names(data)
  values <- if (any(is_column)) eval(written, data, caller) else get(argument, call)
  if (is.character(values) && length(values) == 1 && !is.null(data)) {
    require_columns(values, data)
    written <- as.name(values)
    values <- data[[values]]
    is_column <- TRUE
  }
  if (is.null(values)) {
    return(list())
  }
  if (
    !(is.numeric(values) || is.logical(values)) || (!is.null(data) && length(values) != nrow(data))
  ) {
    refuse(argument, " must be a number for each row", kind = "DataError")
  }
  term <- if (length(is_column) && all(is_column)) written
  list(values = as.double(values), term = term, column = if (is.name(term)) as.character(term))
}

# An array crosses to Python in one piece, where a vector would become a list.
as_numbers <- function(values) if (!is.null(values)) as.array(as.double(values))

read_covariance <- function(options, problem) {
  covariance <- options$covariance
  if (is.data.frame(covariance)) {
    options$covariance <- NULL
    options$extra_rows <- encode(recipe(problem, seq_along(problem$plain), TRUE), covariance)$x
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

# What Python needs of a problem. A response that is not numeric goes as codes and levels.
columns_for_python <- function(problem) {
  y <- problem$y
  if (!is.atomic(y) || NCOL(y) != 1) {
    refuse("the response must be a single column", kind = "DataError")
  }
  if (is.character(y) || is.logical(y)) {
    y <- factor(y)
  }
  list(
    x = problem$x,
    y = as_numbers(y),
    levels = if (is.factor(y)) as.list(levels(y)),
    response = deparse1(problem$left, backtick = TRUE),
    intercept = problem$intercept,
    terms = problem$names,
    requires = if (length(problem$requires)) problem$requires,
    assign = if (!all(problem$plain)) as.array(problem$assign),
    labels = if (!all(problem$plain)) colnames(problem$x)
  )
}
