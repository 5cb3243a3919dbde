# From a formula to its terms. R's terms() fails on many thousands of variables, so numeric
# columns that stand alone ("plain" ones) go around it. All others are "built" by model.matrix().

MAX_BUILT_TERMS <- 10000

# The operands of the outermost + and -, found without recursion.
operands <- function(side) {
  parts <- list()
  signs <- character()
  while (is.call(side) && length(side) == 3 && operator(side) %in% c("+", "-")) {
    parts[[length(parts) + 1]] <- side[[3]]
    signs[length(parts)] <- operator(side)
    side <- side[[2]]
  }
  list(parts = rev(c(parts, side)), signs = rev(c(signs, "+")))
}

operator <- function(call) if (is.name(call[[1]])) as.character(call[[1]]) else ""

joined <- function(parts, signs = rep("+", length(parts))) {
  if (!length(parts)) {
    return(1)
  }
  side <- if (signs[1] == "+") parts[[1]] else call("-", parts[[1]])
  for (i in seq_along(parts)[-1]) {
    side <- call(signs[i], side, parts[[i]])
  }
  side
}

as_formula <- function(..., env = baseenv()) {
  structure(as.call(list(as.name("~"), ...)), class = "formula", .Environment = env)
}

with_dot <- function(part, meaning) do.call(substitute, list(part, list(. = call("(", meaning))))

# At most how many terms `part` expands to, if a dot stands for `dots` of them.
count_terms <- function(part, dots) {
  if (!is.call(part)) {
    return(if (identical(part, quote(.))) dots else 1)
  }
  count <- function(i) count_terms(part[[i]], dots)
  switch(
    operator(part),
    "(" = count(2),
    "+" = ,
    "-" = if (length(part) == 2) count(2) else sum(sapply(operands(part)$parts, count_terms, dots)),
    ":" = count(2) * count(3),
    "*" = (count(2) + 1) * (count(3) + 1) - 1,
    "/" = ,
    "%in%" = count(2) + count(3),
    "^" = sum(choose(count(2), seq_len(min(count(2), if (is.numeric(part[[3]])) part[[3]])))),
    1
  )
}

# The terms of `left ~ right` in R's order, where a dot stands for the columns `dot`.
# The name of a matrix stands for its columns in `spread`.
# Each term has a name, and a key that is the same for a:b and b:a.
expand <- function(left, right, data, dot, spread = list()) {
  sum <- operands(right)
  is_dot <- vapply(sum$parts, identical, NA, quote(.))
  groups <- lapply(sum$parts, list)
  groups[is_dot] <- list(lapply(dot, as.name))
  parts <- as.list(do.call(c, groups))
  signs <- rep(sum$signs, lengths(groups))
  if (length(spread)) {
    groups <- lapply(parts, function(part) {
      columns <- if (is.name(part)) names(spread[[as.character(part)]])
      if (is.null(columns)) list(part) else lapply(columns, as.name)
    })
    parts <- do.call(c, groups)
    signs <- rep(signs, lengths(groups))
  }
  bare <- vapply(parts, is.name, NA)
  name <- replace(character(length(parts)), bare, as.character(lapply(parts[bare], as.character)))
  require_columns(name[bare], data)

  inside <- unlist(lapply(c(left, parts[!bare]), all.vars))
  lone <- names(data)[vapply(data, is_number_column, NA, nrow(data), USE.NAMES = FALSE)]
  last <- !duplicated(name, fromLast = TRUE)
  removed <- name[last & signs == "-"]
  plain <- name %in% setdiff(c(lone, removed), c(inside, if ("." %in% inside) dot, ""))
  columns <- name[plain & last & signs == "+"]

  others <- parts[!plain]
  if (sum(vapply(others, count_terms, 0, length(dot))) > MAX_BUILT_TERMS) {
    refuse(
      "a formula may have at most ",
      MAX_BUILT_TERMS,
      " terms beside its plain numeric columns; ",
      "select among the main effects first, or pass a matrix",
      kind = "LimitError"
    )
  }
  if ("." %in% inside) {
    others <- lapply(others, with_dot, joined(lapply(dot, as.name)))
  }
  rest <- joined(others, signs[!plain])
  model <- terms(as_formula(left, rest))
  if (deparse1(left, backtick = TRUE) %in% labels(model)) {
    model <- terms(as_formula(left, call("-", rest, left)))
  }
  built <- names_of_terms(model)

  written <- as.list(name)
  written[!plain & !bare] <- lapply(others[!bare[!plain]], function(part) {
    names_of_terms(terms(as_formula(part)))
  })
  removed_at <- rev(which(signs == "-"))[match(name, rev(name[signs == "-"]))]
  written[which(bare & seq_along(parts) < removed_at)] <- ""
  degree <- c(rep(1, length(columns)), attr(model, "order"))
  place <- match(c(columns, built), unlist(written[signs == "+"]))
  order <- order(degree, ifelse(degree == 1, place, 0))
  keys <- vapply(term_variables(model), term_key, "")
  list(
    model = model,
    names = c(columns, built)[order],
    keys = c(columns, keys)[order],
    plain = order <= length(columns),
    degrees = degree[order]
  )
}

# The names that stand in formulas as terms or parts of terms, and not within a function.
term_columns <- function(...) {
  within <- function(part) {
    if (!is.call(part)) {
      return(if (is.name(part)) as.character(part))
    }
    is_sum <- length(part) == 3 && operator(part) %in% c("+", "-")
    joins <- operator(part) %in% c("~", "(", "+", "-", ":", "*", "/", "^", "%in%")
    unlist(lapply(
      if (is_sum) {
        operands(part)$parts
      } else if (joins) {
        as.list(part)[-1]
      },
      within
    ))
  }
  unlist(lapply(unlist(list(...)), function(x) within(if (is.character(x)) str2lang(x) else x)))
}

term_key <- function(variables) paste(sort(as.character(variables)), collapse = "\r")

# `given` with b:a spelt a:b, if that is the name of the term, and a matrix as its columns.
respelt <- function(given, terms) {
  if (!is.character(given) || !length(given)) {
    return(given)
  }
  if (any(whole <- given %in% names(terms$matrices))) {
    given <- c(
      given[!whole],
      unlist(lapply(terms$matrices[given[whole]], names), use.names = FALSE)
    )
  }
  found <- match(vapply(strsplit(valid_text(given), ":", fixed = TRUE), term_key, ""), terms$keys)
  ifelse(given %in% terms$names | is.na(found), given, terms$names[found])
}

is_number_column <- function(column, n) {
  is.numeric(column) && length(column) == n && NCOL(column) == 1
}

variables_of <- function(model) as.list(attr(model, "variables"))[-1]

term_variables <- function(model) {
  variables <- variables_of(model)
  factors <- attr(model, "factors")
  lapply(seq_along(labels(model)), function(t) variables[factors[, t] > 0])
}

# A column goes by its own name, without the backticks of its label.
names_of_terms <- function(model) {
  variables <- term_variables(model)
  bare <- vapply(variables, function(v) length(v) == 1 && is.name(v[[1]]), NA)
  replace(labels(model), bare, vapply(variables[bare], function(v) as.character(v[[1]]), ""))
}

# The numbers of the terms that each interaction contains, among the terms numbered `numbers`.
margins <- function(model, numbers) {
  degree <- attr(model, "order")
  present <- attr(model, "factors") > 0
  lapply(setNames(which(degree > 1), numbers[degree > 1]), function(t) {
    numbers[colSums(present[present[, t], , drop = FALSE]) == degree & degree < degree[t]]
  })
}

# An expression may take constants from the workspace, but not all of its variables.
require_a_column <- function(expression, data) {
  if (!any(all.vars(expression) %in% names(data))) require_columns(all.vars(expression), data)
}

# R would take a misspelt name from the caller's workspace without a word.
require_columns <- function(wanted, data, source = "the data") {
  absent <- setdiff(wanted, names(data))
  if (!length(absent)) {
    return(invisible())
  }
  nearest <- names(data)[which.min(utils::adist(absent[1], names(data), ignore.case = TRUE))]
  hint <- if (length(nearest)) paste("; the nearest is", quoted(nearest))
  refuse(source, " has no column ", quoted(absent[1]), hint, kind = "FormulaError")
}
