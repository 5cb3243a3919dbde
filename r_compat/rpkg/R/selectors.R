# The five selectors.

isis_ael <- function(
  formula,
  data = NULL,
  y = NULL,
  criterion = "bic",
  algorithm = "default",
  screen_size = NULL,
  robust = TRUE,
  family = NULL,
  likelihood = "adjusted",
  offset = NULL,
  keep = NULL,
  weights = NULL,
  max_terms = NULL,
  missing = NULL,
  subset = NULL,
  na.action = NULL,
  cluster = NULL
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
  family = NULL,
  likelihood = "adjusted",
  offset = NULL,
  keep = NULL,
  weights = NULL,
  max_terms = NULL,
  missing = NULL,
  subset = NULL,
  na.action = NULL,
  cluster = NULL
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
  missing = NULL,
  subset = NULL,
  na.action = NULL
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
  family = NULL,
  offset = NULL,
  keep = NULL,
  weights = NULL,
  max_terms = NULL,
  missing = NULL,
  subset = NULL,
  na.action = NULL
) {
  if (is.numeric(trace)) {
    trace <- trace > 0
  }
  if (inherits(formula, c("lm", "coxph", "multinom"))) {
    return(step_from_model(environment(), names(match.call())[-1]))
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
  family = NULL,
  offset = NULL,
  keep = NULL,
  weights = NULL,
  max_terms = NULL,
  missing = NULL,
  subset = NULL,
  na.action = NULL,
  grid = NULL,
  lambda = NULL,
  nfolds = NULL,
  foldid = NULL,
  s = NULL,
  cluster = NULL
) {
  if (base::missing(lam) && (length(lambda) == 1 || !is.null(s))) {
    lam <- NULL
  }
  if (base::missing(folds) && length(c(nfolds, foldid))) {
    folds <- NULL
  }
  select("lasso", environment(), parent.frame())
}

select <- function(method, call, caller) {
  given <- read_arguments(call, caller, spread = method != "step")
  problem <- given$problem
  fit <- bridge(method, columns_for_python(problem), given$options)
  # As in step(), terms of one degree stand in the order in which they entered.
  positions <- if (method == "step") as.integer(fit$details$order) + 1L else fit$positions
  if (!is.null(problem$degrees)) {
    positions <- positions[order(problem$degrees[positions])]
  }
  kept <- recipe(problem, positions, as_candidates = fit$penalised)
  data <- chosen_data(problem, kept)
  chosen <- encode(kept, data, problem$frame)

  # Without an intercept or a margin, a factor's columns depend on what else was chosen.
  candidates <- colnames(problem$x)[problem$assign %in% fit$positions]
  if (is.unsorted(positions) || !all(kept$plain) && !identical(colnames(chosen$x), candidates)) {
    x <- chosen$x[fit$rows, , drop = FALSE]
    replaced <- c("tidy", "glance", "aliased", "separated", "converged", "refit")
    adjusted <- fit$tidy$p.adjusted
    fit[replaced] <- on_refit("refit", fit, x, list(missing = given$options$missing))[replaced]
    if (!is.null(adjusted)) {
      intercept <- if (kept$intercept) 0L
      before <- c(intercept, problem$assign[problem$assign %in% positions])
      adjusted <- adjusted[match(c(intercept, positions[chosen$assign]), before)]
      fit$tidy$p.adjusted <- rep_len(adjusted, nrow(fit$tidy)) # the same for each class
    }
  }

  labels <- by_class(coefficient_labels(colnames(chosen$x), kept, chosen$assign), fit$classes)
  fit$aliased <- labels[fit$tidy$term %in% fit$aliased]
  fit$tidy$term <- labels
  fit$coef <- setNames(fit$tidy$estimate, labels)
  fit$formula <- deparse1(kept$formula)
  fit$notes <- c(problem$notes, fit$notes)
  fit$imputed <- anyNA(chosen$x[fit$rows, ])
  kept$means <- fit$refit$means
  fit$recipe <- kept
  fit$solutions <- if (fit$penalised) solutions(fit$solutions, problem, given$options$grid)
  fit$inputs <- c(list(data = data), problem$inputs)
  structure(fit, class = "pyvarsel_selection")
}

# The caller's columns that the chosen model reads, on all rows.
chosen_data <- function(problem, recipe) {
  if (!is.null(problem$frame)) {
    read <- c(unlist(lapply(c(problem$left, problem$strata), all.vars)), recipe$needs)
    return(problem$data[intersect(names(problem$data), read)])
  }
  data <- as.data.frame(as.matrix(problem$x[, recipe$positions, drop = FALSE]))
  names(data) <- recipe$columns
  data[[as.character(problem$left)]] <- drop(problem$y)
  data
}

# Have Python fit the columns `x` to the rows of `fit`.
on_refit <- function(name, fit, x, options) {
  refit <- without_null(fit$refit[setdiff(names(fit$refit), c("x", "linear", "means", "root"))])
  columns <- list(
    x = x,
    refit = lapply(refit, as.array),
    response = fit$response,
    intercept = fit$intercept || fit$family == "cox"
  )
  bridge(name, columns, c(options, family = fit$family))
}
