# From the caller's data to the columns that Python selects among.

MAX_LEVELS <- 2000
MAX_CELLS <- 2.5e8

# Nothing here reads or copies a numeric matrix: Python works on R's own memory.
matrix_problem <- function(x, y) {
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

# cbind() leaves some names empty. They become V1, V2, ..., as in as.data.frame().
column_names <- function(names) {
  if (is.null(names)) {
    return(NULL)
  }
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
  if (is.matrix(data)) {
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
    as.list(data),
    names = column_names(names(data)),
    row.names = rows,
    class = "data.frame"
  )
}

# The variables of a formula that came without data.
workspace_table <- function(formula) {
  found <- mget(all.vars(formula), environment(formula), inherits = TRUE, ifnotfound = list(NULL))
  found[vapply(found, NROW, 0L) == NROW(eval(formula[[2]], environment(formula)))]
}

# `reserved` names the columns that hold weights or offsets, and `used` flags the rows that
# those leave in use.
formula_problem <- function(formula, data, reserved, used, options) {
  left <- formula[[2]]
  dot <- setdiff(names(data), c(all.vars(left), reserved))
  identifiers <- setdiff(dot[vapply(data[dot], is_identifier, NA)], all.vars(formula))
  dot <- setdiff(dot, identifiers)
  read <- function(right) expand(left, right, data, dot)
  bounds <- read_scope(options$scope, formula[[3]], read)
  terms <- read(bounds$right)
  model <- terms$model
  if ("." %in% all.vars(formula)) {
    for (name in identifiers) {
      refuse_numbers_as_text(data[[name]], name)
    }
  } else {
    identifiers <- NULL
  }

  frame <- model_frame(model, data, environment(formula))
  plain <- number_matrix(data, terms$names[terms$plain])
  shift <- model.offset(frame)
  known <- complete.cases(if (identical(options$missing, "mean")) frame[1] else frame, shift)
  if (anyNA(plain) && !identical(options$missing, "mean")) {
    known <- known & complete.cases(plain)
  }
  frame[-1] <- Map(with_used_levels, frame[-1], names(frame)[-1], list(used & known))
  columns <- interleave(plain, built_matrix(model, frame), terms$plain)
  c(
    columns,
    terms[c("names", "keys", "plain")],
    list(
      y = frame[[1]],
      left = left,
      intercept = attr(model, "intercept") == 1,
      offset = shift,
      requires = margins(model, which(!terms$plain)),
      frame = frame,
      data = data,
      env = environment(formula),
      start = if (!is.null(bounds$start)) terms$names[match(bounds$start, terms$keys)],
      keep = lower_terms(bounds$lower, terms),
      notes = if (length(identifiers)) {
        paste0(
          "Left out as an identifier, with a different value in every row: ",
          quoted(identifiers),
          "."
        )
      }
    )
  )
}

is_identifier <- function(column) {
  (is.character(column) || is.factor(column)) && !anyDuplicated(column[!is.na(column)])
}

# The largest model that stepwise() may reach, with the keys of its first and its least terms.
read_scope <- function(scope, right, read) {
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
    with_dot(bound[[length(bound)]], right)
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
    names <- all.vars(variable)
    if (!any(names %in% names(data))) require_columns(names, data)
  }
  environment(model) <- env
  frame <- model.frame(model, data, na.action = na.pass)
  # A variable that was only subtracted, as in `(. - id)^2`, must cost no rows and need no coding.
  idle <- rowSums(matrix(attr(model, "factors"), length(frame))) == 0
  frame[setdiff(which(idle %in% c(TRUE, NA)), c(1, attr(model, "offset")))] <- list(0)
  frame
}

# Like lm(), ignore the levels that occur in none of the rows that are used.
with_used_levels <- function(variable, name, used) {
  if (is.character(variable)) {
    refuse_numbers_as_text(variable, name)
    variable <- factor(variable)
  }
  if (!is.factor(variable)) {
    return(variable)
  }
  present <- which(tabulate(variable[used], nlevels(variable)) > 0)
  if (length(present) > MAX_LEVELS) {
    refuse(
      quoted(name),
      " has ",
      length(present),
      " levels, and at most ",
      MAX_LEVELS,
      " are allowed; ",
      "merge some, or leave it out",
      kind = "LimitError"
    )
  }
  if (length(present) == nlevels(variable) && length(present) > 1) {
    return(variable)
  }
  codes <- match(as.integer(variable), present, nomatch = 1L)
  codes[is.na(variable)] <- NA
  # model.matrix() needs two levels. An empty second one makes the term constant.
  levels <- make.unique(c(levels(variable)[present], "(other)", "(other)"))
  structure(codes, levels = levels[seq_len(max(length(present), 2))], class = class(variable))
}

# One stray "n/a" makes read.csv() read a column as text, and R would give each number a dummy.
refuse_numbers_as_text <- function(variable, name) {
  if (!is.character(variable)) {
    return(invisible())
  }
  values <- unique(variable[!is.na(variable)])
  number <- !is.na(suppressWarnings(as.numeric(values)))
  if (length(values) <= 10 || mean(number) <= 0.5) {
    return(invisible())
  }
  odd <- values[which.min(number)]
  refuse(
    quoted(name),
    " looks numeric, but has the text ",
    quoted(odd),
    " in row ",
    match(odd, variable),
    "; convert it with as.numeric() or factor(), or leave it out",
    kind = "DataError"
  )
}

number_matrix <- function(data, names) {
  x <- vapply(.subset(data, names), as.double, numeric(nrow(data)), USE.NAMES = FALSE)
  dim(x) <- c(nrow(data), length(names))
  colnames(x) <- names
  x
}

built_matrix <- function(model, frame, contrasts = NULL) {
  widths <- vapply(frame, function(v) if (is.factor(v)) nlevels(v) else NCOL(v), 0L)
  if (length(labels(model))) {
    present <- attr(model, "factors") > 0
    if (nrow(frame) * sum(exp(crossprod(present, log(widths)))) > MAX_CELLS) {
      refuse(
        "the factors and interactions need more than ",
        format(MAX_CELLS, scientific = FALSE),
        " cells; merge levels, or leave some out",
        kind = "LimitError"
      )
    }
  }
  model.matrix(model, frame, contrasts.arg = contrasts)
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
