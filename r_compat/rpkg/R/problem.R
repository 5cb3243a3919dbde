# From the caller's data to the columns that Python selects among.

# Nothing here reads or copies a numeric matrix: Python works on R's own memory.
matrix_problem <- function(x, y) {
  x <- as_dense(x)
  if (inherits(x, "sparseMatrix")) {
    x <- x * 1 # logical and pattern matrices become numeric
  } else if (!(is.numeric(x) || is.logical(x)) || length(dim(x)) > 2) {
    refuse("give a formula, a data frame or a numeric matrix first; got ", class(x)[1])
  } else if (!is.matrix(x) || is.object(x) || is.logical(x)) {
    x <- matrix(as.double(x), NROW(x), dimnames = if (is.matrix(x)) dimnames(x))
  }
  if (!ncol(x)) {
    refuse("the matrix has no columns", kind = "DataError")
  }
  names <- column_names(colnames(x))
  list(
    x = x,
    y = y,
    left = as.name(unused_name("y", names)),
    names = names,
    intercept = TRUE,
    plain = rep(TRUE, ncol(x)),
    width = ncol(x),
    env = baseenv()
  )
}

as_dense <- function(x) if (inherits(x, "denseMatrix")) as.matrix(x) else x

# cbind() leaves some names empty. They become V1, V2, ..., as in as.data.frame().
column_names <- function(names) {
  if (is.null(names)) {
    return(NULL)
  }
  invalid <- !validEnc(names) # R cannot put such a name in a formula
  names[invalid] <- valid_text(names[invalid])
  empty <- which(is.na(names) | !nzchar(names))
  if (length(empty)) {
    names[empty] <- paste0("V", empty)
  }
  if (anyDuplicated(names)) {
    refuse("duplicate column names: ", quoted(unique(names[duplicated(names)])), kind = "DataError")
  }
  names
}

unused_name <- function(name, taken) {
  while (name %in% taken) {
    name <- paste0(name, "_")
  }
  name
}

# A plain data frame, also from a tibble, a matrix or a list.
as_table <- function(data) {
  if (is.matrix(data <- as_dense(data))) {
    data <- as.data.frame(data)
  }
  n <- if (is.data.frame(data)) {
    nrow(data)
  } else if (is.list(data)) {
    unique(vapply(data, NROW, 0L))
  }
  if (length(n) != 1 || is.null(names(data))) {
    refuse(
      "data must be a data frame, or a list of named columns of one length",
      kind = "DataError"
    )
  }
  rows <- if (is.data.frame(data)) .row_names_info(data, 0L) else .set_row_names(n)
  structure(
    lapply(data, as_dense),
    names = column_names(names(data)),
    row.names = rows,
    class = "data.frame"
  )
}

# The variables of a formula and a scope that are not in `data`, taken from the workspace.
workspace_table <- function(formula, scope = NULL, data = NULL) {
  env <- environment(formula)
  scope <- lapply(unlist(list(scope)), as.formula)
  wanted <- setdiff(c(all.vars(formula), unlist(lapply(scope, all.vars))), names(data))
  found <- mget(wanted, env, inherits = TRUE, ifnotfound = list(NULL))
  found <- found[vapply(found, NROW, 0L) == NROW(eval(formula[[2]], data, env))]
  if (is.null(data)) as_table(found) else replace(data, names(found), found)
}

# `reserved` names the columns that hold weights, offsets, strata or clusters, and `used` flags the
# rows that those and the subset leave in use. `y` is the response, and `strata` are calls.
formula_problem <- function(
  formula,
  data,
  reserved,
  used,
  options,
  spread,
  as_candidates,
  y,
  strata
) {
  left <- formula[[2]]
  dot <- setdiff(names(data), c(all.vars(left), reserved))
  repeats <- if ("." %in% all.vars(formula)) repeats_of(y, data, dot)
  dot <- setdiff(dot, repeats)
  expanded <- function(data, dot, matrices = list()) {
    read <- function(right) expand(left, right, data, dot, matrices)
    bounds <- read_scope(options$scope, formula[[3]], read, strata)
    if (identical(options$family, "cox")) {
      refuse_penalties(bounds$right)
    }
    c(read(bounds$right), bounds)
  }
  # The columns are read once it is known which are candidates, and that may change the terms.
  terms <- expanded(data, dot)
  found <- read_table(data, formula, terms, used, options)
  matrices <- if (spread) matrix_columns(terms$model, data) else list()
  calls <- do.call(c, unname(matrices))
  data <- with_columns(found$data, calls)
  if (length(c(found$identifiers, found$changed, calls))) {
    terms <- expanded(data, setdiff(dot, found$identifiers), matrices)
  }

  model <- terms$model
  frame <- model_frame(model, data, environment(formula))
  plain <- number_matrix(data, terms$names[terms$plain])
  shift <- model.offset(frame)
  known <- complete.cases(if (identical(options$missing, "mean")) frame[1] else frame, shift)
  if (anyNA(plain) && !identical(options$missing, "mean")) {
    known <- known & complete.cases(plain)
  }
  if (NCOL(y) == 2 && is.numeric(y) && !identical(options$family, "cox")) {
    known <- known & rowSums(unclass(y)) != 0 # a row needs a trial
  }
  frame[-1] <- lapply(frame[-1], with_used_levels, used & known)
  codes <- if (length(labels(model))) {
    if (as_candidates) candidate_codes(model, frame) else model_codes(model, frame, options$drop)
  }
  c(
    interleave(plain, built_matrix(model, frame, codes), terms$plain),
    terms[c("names", "keys", "plain", "degrees")],
    list(
      y = frame[[1]],
      left = left,
      intercept = attr(model, "intercept") == 1,
      offset = shift,
      requires = margins(model, which(!terms$plain)),
      frame = frame,
      codes = codes,
      data = data,
      matrices = matrices,
      spread = calls,
      from_text = Filter(function(name) is.numeric(data[[name]]), found$changed),
      env = environment(formula),
      start = if (!is.null(terms$start)) terms$names[match(terms$start, terms$keys)],
      keep = lower_terms(terms$lower, terms),
      strata = strata,
      notes = c(
        found$notes,
        sprintf("%s is part of a response, and no candidate.", sQuote(repeats, FALSE))
      )
    )
  )
}

# The largest model that stepwise() may reach, with the keys of its first and its least terms.
read_scope <- function(scope, right, read, strata) {
  if (is.null(scope)) {
    return(list(right = right))
  }
  if (!is.list(scope)) {
    scope <- list(upper = scope)
  }
  if (is.null(names(scope)) || !all(names(scope) %in% c("lower", "upper"))) {
    refuse("scope must be a formula, or a list of lower and upper formulas", kind = "OptionError")
  }
  sides <- lapply(without_null(scope), function(bound) {
    bound <- as.formula(bound)
    groups <- without_groups(bound[[length(bound)]])
    if (length(groups$cluster) || !all(groups$strata %in% strata)) {
      refuse(
        "strata() and cluster() belong in the formula, not only in a scope",
        kind = "OptionError"
      )
    }
    with_dot(groups$rest, right)
  })
  bounds <- list(right = right, lower = if (!is.null(sides$lower)) read(sides$lower)$keys)
  if (!is.null(sides$upper)) {
    first <- read(right)
    bounds$start <- first$keys
    bounds$right <- joined(list(sides$upper, call("(", right), attr(first$model, "intercept")))
  }
  bounds
}

lower_terms <- function(keys, terms) {
  if (!all(keys %in% terms$keys)) {
    refuse("the lower scope has a term that the upper model lacks", kind = "OptionError")
  }
  terms$names[terms$keys %in% keys]
}

# Rows with NA stay: Python drops, refuses or fills them, and counts them for the notes.
model_frame <- function(model, data, env) {
  for (variable in variables_of(model)) {
    require_a_column(variable, data)
  }
  environment(model) <- env
  frame <- model.frame(model, data, na.action = na.pass)
  # A variable that was only subtracted, as in `(. - id)^2`, must cost no rows and need no coding.
  idle <- rowSums(matrix(attr(model, "factors"), length(frame))) == 0
  frame[setdiff(which(idle %in% c(TRUE, NA)), c(1, attr(model, "offset")))] <- list(0)
  frame
}

# Like lm(), ignore the levels that occur in none of the rows that are used.
with_used_levels <- function(variable, used) {
  if (is.character(variable)) {
    variable <- factor(variable)
  }
  if (!is.factor(variable)) {
    return(variable)
  }
  present <- which(tabulate(variable[used], nlevels(variable)) > 0)
  if (length(present) == nlevels(variable) && length(present) > 1) {
    return(variable)
  }
  codes <- match(as.integer(variable), present, nomatch = 1L)
  codes[is.na(variable)] <- NA
  # model.matrix() needs two levels. An empty second one makes the term constant.
  levels <- make.unique(c(levels(variable)[present], "(other)", "(other)"))
  structure(codes, levels = levels[seq_len(max(length(present), 2))], class = class(variable))
}

number_matrix <- function(data, names) {
  x <- vapply(.subset(data, names), as.double, numeric(nrow(data)), USE.NAMES = FALSE)
  dim(x) <- c(nrow(data), length(names))
  colnames(x) <- names
  x
}

# The plain and the built columns in the order of their terms, less the intercept.
interleave <- function(plain, built, is_plain) {
  inner <- attr(built, "assign")
  assign <- c(which(is_plain), which(!is_plain)[inner])
  x <- plain
  if (any(inner > 0)) {
    x <- cbind(plain, built[, inner > 0, drop = FALSE])[, order(assign), drop = FALSE]
  }
  list(x = x, assign = sort(assign), contrasts = attr(built, "contrasts"))
}
