# What a result keeps of its problem: enough to code new rows, and nothing of the other columns.

term_names <- function(problem, positions) {
  if (is.null(problem$names)) sprintf("V%d", positions) else problem$names[positions]
}

# Formulas are put together from names and calls, so no column's name is ever parsed.
# The recipe codes `positions` as lm() codes their formula, or else as they were as candidates.
recipe <- function(problem, positions, as_candidates) {
  plain <- problem$plain[positions]
  columns <- term_names(problem, positions[plain])
  parts <- vector("list", length(positions))
  parts[plain] <- lapply(columns, as.name)
  kept <- list(plain = plain, columns = columns, needs = columns, intercept = problem$intercept)
  kept$needs_offset <- problem$needs_offset
  if (is.null(problem$frame)) {
    kept$width <- problem$width
    kept$positions <- positions
    kept$formula <- as_formula(problem$left, joined(parts), env = globalenv())
    return(kept)
  }

  whole <- attr(problem$frame, "terms")
  built <- match(positions[!plain], which(!problem$plain))
  variables <- term_variables(whole)[built]
  parts[!plain] <- lapply(variables, function(v) joined(v, c("+", rep(":", length(v)))))
  offsets <- variables_of(whole)[attr(whole, "offset")]
  right <- function(parts, intercept = problem$intercept) {
    if (intercept) joined(c(parts, offsets)) else call("-", joined(c(parts, offsets)), 1)
  }
  mentioned <- unique(unlist(lapply(c(problem$left, parts[!plain], offsets), all.names)))
  env <- borrowed(setdiff(mentioned, names(problem$data)), mentioned, problem$env)
  kept$formula <- as_formula(problem$left, right(parts), env = env)

  if (as_candidates && length(built)) {
    codes <- explicit_codes(whole, problem$frame)[, built, drop = FALSE]
    # Adding and removing the variables fixes their order, and so that of an interaction's columns.
    all <- call("(", joined(variables_of(whole)[rowSums(codes) > 0]))
    model <- terms(as_formula(right(c(call("-", all, all), parts[!plain]), TRUE), env = env))
    attr(model, "factors")[] <- codes[rownames(attr(model, "factors")), ]
  } else {
    model <- terms(as_formula(right(parts[!plain]), env = env))
  }
  among <- match(as.character(variables_of(model)), as.character(variables_of(whole)))
  attr(model, "predvars") <- attr(whole, "predvars")[c(1, among + 1)]
  frame <- problem$frame[among]
  kept$model <- model
  kept$classes <- attr(whole, "dataClasses")[among]
  kept$levels <- lapply(Filter(is.factor, frame), levels)
  kept$contrasts <- problem$contrasts[intersect(names(problem$contrasts), names(frame))]
  kept$needs <- c(columns, intersect(all.vars(attr(model, "variables")), names(problem$data)))
  kept
}

# Without an intercept, model.matrix() gives the first factor a column for every level.
explicit_codes <- function(model, frame) {
  codes <- attr(model, "factors")
  if (attr(model, "intercept")) {
    return(codes)
  }
  levelled <- vapply(frame, function(v) is.factor(v) || is.logical(v), NA)
  replace(codes, utils::head(which(codes > 0 & levelled), 1), 2L)
}

# A formula's own environment may hold all the data. This one has just what the formula uses,
# so a saved result is small, and finds its functions and constants in another session.
borrowed <- function(values, functions, env) {
  found <- mget(functions, env, mode = "function", inherits = TRUE, ifnotfound = list(NULL))
  constants <- without_null(mget(values, env, inherits = TRUE, ifnotfound = list(NULL)))
  found <- without_null(c(found[setdiff(functions, values)], constants))
  from_base <- vapply(names(found), function(name) identical(found[[name]], baseenv()[[name]]), NA)
  if (all(from_base)) globalenv() else list2env(found[!from_base], parent = globalenv())
}

# The recipe's model matrix without the intercept, and its offset, on new rows or on `frame`.
encode <- function(recipe, data, frame = NULL) {
  data <- if (is.null(frame)) new_table(recipe, data) else data
  plain <- number_matrix(data, recipe$columns)
  if (is.null(recipe$model)) {
    return(list(x = plain, assign = seq_along(recipe$columns)))
  }
  if (is.null(frame)) {
    frame <- model.frame(recipe$model, data, na.action = na.pass, xlev = recipe$levels)
    .checkMFClasses(recipe$classes, frame)
  } else {
    frame <- structure(frame[names(recipe$classes)], terms = recipe$model)
  }
  built <- model.matrix(recipe$model, frame, if (length(recipe$contrasts)) recipe$contrasts)
  c(interleave(plain, built, recipe$plain), list(offset = model.offset(frame)))
}

# New rows by name. After a matrix, rows without names go by position.
new_table <- function(recipe, data) {
  if (is.atomic(data) && is.null(dim(data))) {
    data <- if (identical(recipe$width, 1L)) matrix(data) else t(data)
  }
  if (!is.list(data)) {
    names <- column_names(colnames(data))
    if (is.null(names) && !identical(ncol(data), recipe$width)) {
      width <- if (!is.null(recipe$width)) paste(", or the", recipe$width, "columns of the matrix")
      refuse("the new data must have column names", width, kind = "DataError")
    }
    wanted <- if (is.null(names)) recipe$positions else which(names %in% recipe$needs)
    data <- as.data.frame(as.matrix(data[, wanted, drop = FALSE]))
    names(data) <- if (is.null(names)) recipe$columns else names[wanted]
  }
  data <- as_table(data)
  require_columns(recipe$needs, data, "the new data")
  for (name in recipe$columns) {
    if (!is_number_column(data[[name]], nrow(data)) && !is.logical(data[[name]])) {
      refuse(
        quoted(name),
        " must be numeric in the new data, as it was in the fit",
        kind = "DataError"
      )
    }
  }
  data
}

# One column of predictions for each column of `coef`.
predictions <- function(recipe, coef, family, newdata, offset, type) {
  if (recipe$needs_offset && is.null(offset)) {
    refuse(
      "the fit was given its offset as a vector, so new data needs offset =",
      kind = "DataError"
    )
  }
  new <- encode(recipe, newdata)
  if (!is.null(offset) && !length(offset) %in% c(1, nrow(new$x))) {
    refuse("offset must have one value for each new row", kind = "DataError")
  }
  # As in Python, an offset given here stands in for the kind that the fit had.
  shift <- if (is.null(offset) || recipe$needs_offset) new$offset
  x <- if (recipe$intercept) cbind(rep(1, nrow(new$x)), new$x) else new$x
  on_scale(
    x %*% coef + (if (is.null(shift)) 0 else shift) + (if (is.null(offset)) 0 else c(offset)),
    family,
    type
  )
}

on_scale <- function(linear, family, type) {
  if (type == "response" && length(linear)) {
    linear[] <- getExportedValue("stats", family)()$linkinv(linear)
  }
  linear
}

# Python knows plain columns by their names, and lm() labels some of those with backticks.
coefficient_labels <- function(x, assign, plain, intercept) {
  labels <- as.character(colnames(x))
  own <- plain[assign]
  labels[own] <- vapply(labels[own], function(name) deparse1(as.name(name), backtick = TRUE), "")
  c(if (intercept) "(Intercept)", labels)
}
