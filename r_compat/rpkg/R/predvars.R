# What a variable learns from the rows of the fit, so that new rows are treated as those were.

# The call that gives `variable` on new rows. If there is none, a call that says why.
for_new_rows <- function(variable, values, data, env) {
  if (!is.call(variable)) {
    return(variable)
  }
  data <- data[intersect(all.vars(variable), names(data))]
  call <- learnt(variable, data, env)
  if (is_row_wise(call, values, data, env)) {
    return(call)
  }
  reason <- paste0(
    "a row's value of ",
    quoted(deparse1(variable)),
    " depends on the other rows, ",
    "so it has none for new rows; compute it as a column first"
  )
  call("stop", errorCondition(reason, class = c("FormulaError", "pyvarsel_error")))
}

# Summaries such as mean(x) become constants. So do knots and centres, at any depth.
learnt <- function(call, data, env) {
  own_scope <- operator(call) %in% c("function", "with")
  value <- if (!own_scope && any(all.vars(call) %in% names(data))) attempt(call, data, env)
  if (is.null(value)) {
    return(call)
  }
  if (is.atomic(value) && NROW(value) != nrow(data)) {
    return(value)
  }
  for (i in seq_along(call)[-1]) {
    if (is.call(call[[i]])) call[[i]] <- learnt(call[[i]], data, env)
  }
  if (operator(call) %in% c("as.numeric", "as.double", "as.integer")) {
    levels <- levels(attempt(call[[2]], data, env))
    return(if (is.null(levels)) call else bquote(match(.(call[[2]]), .(levels))))
  }
  if (operator(call) == "cut") with_breaks(call, data, env) else makepredictcall(value, call)
}

# A number of intervals stands for equal ones, over a range that is 0.1% wider at each end.
with_breaks <- function(call, data, env) {
  call <- match.call(cut.default, call)
  count <- attempt(call$breaks, data, env)
  if (is.numeric(count) && length(count) == 1 && is.numeric(x <- attempt(call$x, data, env))) {
    ends <- range(x, na.rm = TRUE)
    call$breaks <- seq(ends[1], ends[2], length.out = count + 1) +
      c(-1, rep(0, count - 1), 1) * diff(ends) / 1000
  }
  call
}

# A call that looks along its column, as rank() does, gives other values on a part of the rows.
is_row_wise <- function(call, values, data, env) {
  cells <- function(x) as.matrix(if (is.factor(x)) as.character(x) else unclass(x))
  agrees <- function(rows) {
    part <- attempt(call, data[rows, , drop = FALSE], env)
    is.null(part) || isTRUE(all.equal(as.vector(cells(part)), as.vector(cells(values)[rows, ])))
  }
  n <- nrow(data)
  all(vapply(list(seq_len(n) %% 2 == 0, seq_len(n) %% 2 == 1, n), agrees, NA))
}

attempt <- function(call, data, env) {
  tryCatch(suppressWarnings(eval(call, data, env)), error = function(e) NULL)
}
