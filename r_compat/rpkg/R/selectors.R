# The five selectors.

isis_ael <- function(
  formula,
  data = NULL,
  y = NULL,
  criterion = "bic",
  algorithm = "default",
  screen_size = NULL,
  robust = TRUE,
  family = "gaussian",
  likelihood = "adjusted",
  offset = NULL,
  keep = NULL,
  weights = NULL,
  max_terms = NULL,
  missing = "drop"
) {
  select("isis_ael", environment(), parent.frame())
}

sis_ael <- function(
  formula,
  data = NULL,
  y = NULL,
  criterion = "bic",
  algorithm = "default",
  screen_size = NULL,
  robust = TRUE,
  family = "gaussian",
  likelihood = "adjusted",
  offset = NULL,
  keep = NULL,
  weights = NULL,
  max_terms = NULL,
  missing = "drop"
) {
  select("sis_ael", environment(), parent.frame())
}

r2_select <- function(
  formula,
  data = NULL,
  y = NULL,
  penalty = "auto",
  covariance = "auto",
  keep = NULL,
  weights = NULL,
  max_terms = NULL,
  missing = "drop"
) {
  select("r2_select", environment(), parent.frame())
}

stepwise <- function(
  formula,
  data = NULL,
  y = NULL,
  direction = NULL,
  scope = NULL,
  start = NULL,
  k = 2,
  trace = FALSE,
  family = "gaussian",
  offset = NULL,
  keep = NULL,
  weights = NULL,
  max_terms = NULL,
  missing = "drop"
) {
  if (is.numeric(trace)) {
    trace <- trace > 0
  }
  select("step", environment(), parent.frame())
}

lasso <- function(
  formula,
  data = NULL,
  y = NULL,
  lam = "1se",
  alpha = 1,
  folds = 10,
  seed = NULL,
  exact = NULL,
  family = "gaussian",
  offset = NULL,
  keep = NULL,
  weights = NULL,
  max_terms = NULL,
  missing = "drop"
) {
  select("lasso", environment(), parent.frame())
}

select <- function(method, call, caller) {
  given <- read_arguments(call, caller)
  problem <- given$problem
  fit <- bridge(method, columns_for_python(problem), given$options)
  kept <- recipe(problem, fit$positions, as_candidates = fit$penalised)
  data <- chosen_data(problem, kept)
  chosen <- encode(kept, data, problem$frame)

  # Without an intercept, a factor's columns depend on which other factors were chosen.
  candidates <- colnames(problem$x)[problem$assign %in% fit$positions]
  if (!all(kept$plain) && !identical(colnames(chosen$x), candidates)) {
    x <- chosen$x[fit$rows, , drop = FALSE]
    replaced <- c("tidy", "glance", "aliased", "separated", "converged", "refit")
    fit[replaced] <- on_refit("refit", fit, x, list(missing = given$options$missing))[replaced]
  }

  labels <- coefficient_labels(chosen$x, chosen$assign, kept$plain, problem$intercept)
  fit$aliased <- labels[fit$tidy$term %in% fit$aliased]
  fit$tidy$term <- labels
  fit$coef <- setNames(fit$tidy$estimate, labels)
  fit$formula <- deparse1(kept$formula)
  fit$notes <- c(problem$notes, fit$notes)
  fit$imputed <- anyNA(chosen$x[fit$rows, ])
  fit$recipe <- kept
  fit$inputs <- list(data = data, weights = problem$weights, offset = problem$given_offset)
  structure(fit, class = "pyvarsel_selection")
}

# The caller's columns that the chosen model reads, on all rows.
chosen_data <- function(problem, recipe) {
  if (!is.null(problem$frame)) {
    return(problem$data[intersect(names(problem$data), c(all.vars(problem$left), recipe$needs))])
  }
  data <- as.data.frame(as.matrix(problem$x[, recipe$positions, drop = FALSE]))
  names(data) <- recipe$columns
  data[[as.character(problem$left)]] <- drop(problem$y)
  data
}

# Have Python fit the columns `x` to the rows of `fit`.
on_refit <- function(name, fit, x, options) {
  columns <- list(
    x = x,
    y = as_numbers(fit$refit$y),
    response = fit$response,
    intercept = fit$intercept
  )
  shared <- lapply(fit$refit[c("weights", "offset")], as_numbers)
  bridge(name, columns, c(options, shared, family = fit$family))
}
