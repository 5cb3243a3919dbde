# What a result keeps of its problem: enough to code new rows, and nothing of the other columns.

term_names <- function(problem, positions) {
  if (is.null(problem$names)) sprintf("V%d", positions) else problem$names[positions]
}

# A Cox model codes its factors as if it had an intercept, but has no column for one.
has_ones <- function(problem) problem$intercept && !identical(problem$family, "cox")

# Formulas are put together from names and calls, so no column's name is ever parsed.
# The recipe codes `positions` as lm() codes their formula, or else as they were as candidates.
recipe <- function(problem, positions, as_candidates, means = NULL) {
  plain <- problem$plain[positions]
  columns <- term_names(problem, positions[plain])
  parts <- vector("list", length(positions))
  parts[plain] <- lapply(columns, as.name)
  kept <- list(plain = plain, columns = columns, needs = columns, intercept = has_ones(problem))
  kept$needs_offset <- problem$needs_offset
  kept$means <- means
  left <- problem$left
  if (identical(problem$family, "cox")) {
    left <- as_surv_call(left, problem$y)
  }
  if (is.null(problem$frame)) {
    kept$width <- problem$width
    kept$positions <- positions
    kept$formula <- as_formula(left, joined(parts), env = globalenv())
    return(kept)
  }

  kept$spread <- problem$spread[intersect(columns, names(problem$spread))]
  parts[plain][match(names(kept$spread), columns)] <- kept$spread
  whole <- attr(problem$frame, "terms")
  built <- match(positions[!plain], which(!problem$plain))
  variables <- term_variables(whole)[built]
  first_seen <- unique(as.character(do.call(c, variables)))
  parts[!plain] <- lapply(variables, function(v) {
    joined(v[order(match(as.character(v), first_seen))], c("+", rep(":", length(v))))
  })
  offsets <- variables_of(whole)[attr(whole, "offset")]
  right <- function(parts, intercept = problem$intercept) {
    if (intercept) joined(c(parts, offsets)) else call("-", joined(c(parts, offsets)), 1)
  }
  mentioned <- unique(unlist(lapply(c(left, parts[!plain], offsets, problem$strata), all.names)))
  env <- borrowed(setdiff(mentioned, names(problem$data)), mentioned, problem$env)
  kept$formula <- as_formula(left, right(c(parts, problem$strata)), env = env)

  if (as_candidates && length(built)) {
    codes <- problem$codes[, built, drop = FALSE]
    # Adding and removing the variables fixes their order, and so that of an interaction's columns.
    all <- call("(", joined(variables_of(whole)[rowSums(codes) > 0]))
    model <- terms(as_formula(right(c(call("-", all, all), parts[!plain]), TRUE), env = env))
    attr(model, "factors")[] <- codes[rownames(attr(model, "factors")), ]
  } else {
    model <- terms(as_formula(right(parts[!plain]), env = env))
  }
  among <- match(as.character(variables_of(model)), as.character(variables_of(whole)))
  frame <- problem$frame[among]
  calls <- Map(for_new_rows, variables_of(model), frame, list(problem$data), list(problem$env))
  attr(model, "predvars") <- as.call(c(quote(list), calls))
  kept$model <- model
  kept$classes <- attr(whole, "dataClasses")[among]
  kept$levels <- lapply(Filter(is.factor, frame), levels)
  kept$contrasts <- problem$contrasts[intersect(names(problem$contrasts), names(frame))]
  kept$needs <- c(columns, intersect(all.vars(attr(model, "variables")), names(problem$data)))
  kept$from_text <- intersect(problem$from_text, kept$needs)
  kept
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

# The recipe's model matrix without the intercept, and its offset, on a `new_table` or on `frame`.
# Rows with a new level are refused, or else flagged as `unknown`.
encode <- function(recipe, data, frame = NULL, unseen = "raise") {
  plain <- number_matrix(data, recipe$columns)
  if (is.null(recipe$model)) {
    return(list(x = plain, assign = seq_along(recipe$columns)))
  }
  unknown <- NULL
  if (is.null(frame)) {
    frame <- model.frame(recipe$model, data, na.action = na.pass)
    before <- is.na(frame[names(recipe$levels)])
    frame[names(recipe$levels)] <- lapply(names(recipe$levels), known_levels, frame, recipe, unseen)
    unknown <- rowSums(is.na(frame[names(recipe$levels)]) > before) > 0
    .checkMFClasses(recipe$classes, frame)
  } else {
    frame <- structure(frame[names(recipe$classes)], terms = recipe$model)
  }
  built <- model_matrix(recipe$model, frame, if (length(recipe$contrasts)) recipe$contrasts)
  c(interleave(plain, built, recipe$plain), list(offset = model.offset(frame), unknown = unknown))
}

known_levels <- function(name, frame, recipe, unseen) {
  given <- frame[[name]]
  if (!is.character(given) && !is.factor(given) && !all(is.na(given))) {
    return(given)
  }
  is_ordered <- recipe$classes[[name]] == "ordered"
  known <- factor(as.character(given), recipe$levels[[name]], exclude = NULL, ordered = is_ordered)
  if (unseen == "raise" && any(new <- is.na(known) & !is.na(given))) {
    refuse(
      quoted(name),
      " has the new level ",
      toString(unique(given[new]), width = 200),
      '; unseen = "nan" gives NA for such rows',
      kind = "DataError"
    )
  }
  known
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
  spread <- recipe$spread[setdiff(names(recipe$spread), names(data))]
  require_columns(unlist(lapply(spread, all.vars)), data, "the new data")
  data <- with_columns(data, spread)
  require_columns(recipe$needs, data, "the new data")
  data <- as_fitted(data, recipe)
  for (name in recipe$columns) {
    counts <- is.logical(data[[name]]) ||
      inherits(data[[name]], "Date") && name %in% recipe$from_text
    if (!is_number_column(data[[name]], nrow(data)) && !counts) {
      refuse(
        quoted(name),
        " must be numeric in the new data, as it was in the fit",
        kind = "DataError"
      )
    }
  }
  data
}

# Python knows plain columns by their names, and lm() labels some of those with backticks.
coefficient_labels <- function(columns, terms, assign) {
  labels <- as.character(columns)
  own <- terms$plain[assign] & !labels %in% names(terms$spread)
  labels[own] <- vapply(labels[own], function(name) deparse1(as.name(name), backtick = TRUE), "")
  c(if (terms$intercept) "(Intercept)", labels)
}
