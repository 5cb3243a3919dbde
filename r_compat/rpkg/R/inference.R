# Screening, tests, and the two functions that resample a selector.

screen_terms <- function(
  formula,
  data = NULL,
  y = NULL,
  family = NULL,
  offset = NULL,
  keep = NULL,
  weights = NULL,
  missing = NULL,
  subset = NULL,
  na.action = NULL
) {
  as_noted_table(run("screen", read_arguments(environment(), parent.frame())))
}

el_test <- function(
  formula,
  data = NULL,
  y = NULL,
  drop = NULL,
  coef = NULL,
  likelihood = "adjusted",
  family = NULL,
  weights = NULL,
  offset = NULL,
  missing = NULL,
  subset = NULL,
  na.action = NULL,
  calibration = "calibrated",
  cluster = NULL
) {
  given <- read_arguments(environment(), parent.frame(), spread = FALSE, as_candidates = FALSE)
  problem <- given$problem
  if (is.null(problem$frame)) {
    problem$assign <- seq_along(problem$plain)
    colnames(problem$x) <- term_names(problem, problem$assign)
  }
  coding <- replace(problem, "intercept", has_ones(problem))
  labels <- coefficient_labels(colnames(problem$x), coding, problem$assign)
  if (is.matrix(coef) && identical(problem$family, "multinomial")) {
    given$options$coef <- coef <- flat_coefficients(coef)
  }
  if (!is.null(names(coef))) {
    in_python <- c(
      if (coding$intercept) "Intercept",
      sub("^Intercept$", "`Intercept`", colnames(problem$x))
    )
    classes <- if (identical(problem$family, "multinomial")) c("", levels(factor(problem$y)))
    known <- match(names(coef), by_class(labels, classes))
    given$options$coef <- setNames(
      as.list(coef),
      ifelse(is.na(known), names(coef), by_class(in_python, classes)[known])
    )
  }
  test <- run("el_test", given)
  labels <- by_class(labels, test$classes)
  names(test$hypothesis) <- labels[match(names(test$hypothesis), names(test$coef))]
  names(test$coef) <- labels
  test$coefficients <- test$coef

  # The fields that print() and broom expect of a test.
  test$statistic <- c("-2 log likelihood ratio" = test$statistic)
  test$parameter <- c(df = test$df)
  test$p.value <- test$pvalue
  test$method <- paste0("Empirical likelihood ratio test (", test$likelihood, ")")
  test$data.name <- toString(paste(names(test$hypothesis), "=", test$hypothesis), width = 200)
  structure(test, class = c("pyvarsel_test", "htest"))
}

# From a row for each class, as coef() gives them.
flat_coefficients <- function(coef) {
  is_named <- !is.null(rownames(coef)) && !is.null(colnames(coef))
  setNames(c(t(coef)), if (is_named) by_class(colnames(coef), c("", rownames(coef))))
}

print.pyvarsel_test <- function(x, ...) {
  NextMethod()
  print_notes(c(if (!x$converged) x$status, x$notes))
  invisible(x)
}

split_inference <- function(
  selector,
  formula,
  data = NULL,
  y = NULL,
  ...,
  alpha = 0.05,
  splits = 50,
  quantile = 0.3,
  seed = NULL,
  n_jobs = NULL,
  offset = NULL,
  weights = NULL,
  subset = NULL,
  na.action = NULL,
  cluster = NULL
) {
  selector <- selector_name(selector)
  given <- read_arguments(environment(), parent.frame(), list(...), spread = selector != "step")
  as_noted_table(run("split_inference", given))
}

stability <- function(
  selector,
  formula,
  data = NULL,
  y = NULL,
  ...,
  pairs = 50,
  threshold = 0.6,
  seed = NULL,
  n_jobs = NULL,
  offset = NULL,
  weights = NULL,
  subset = NULL,
  na.action = NULL,
  cluster = NULL
) {
  selector <- selector_name(selector)
  given <- read_arguments(environment(), parent.frame(), list(...), spread = selector != "step")
  result <- run("stability", given)
  result$recipe <- recipe(given$problem, result$positions, as_candidates = TRUE, result$means)
  structure(result, class = "pyvarsel_stability")
}

predict.pyvarsel_stability <- function(
  object,
  newdata,
  type = "response",
  offset = NULL,
  unseen = c("raise", "nan"),
  ...
) {
  no_more(...)
  type <- read_type(type, object$family)
  unseen <- match.arg(unseen)
  if (!is.null(object$classes)) {
    return(class_predictions(object, object$submodels, newdata, offset, type, unseen))
  }
  linear <- linear_predictors(object$recipe, object$submodels, newdata, offset, unseen)
  setNames(rowMeans(on_scale(linear, object$family, type)), rownames(newdata))
}

tidy.pyvarsel_stability <- function(x, ...) {
  no_more(...)
  terms <- names(x$frequency)
  data.frame(term = terms, frequency = unname(x$frequency), selected = terms %in% x$selected)
}

print.pyvarsel_stability <- function(x, ...) {
  no_more(...)
  cat("Stability over", ncol(x$submodels), "halves of", x$nobs, "rows\n\n")
  table <- tidy(x)[order(-x$frequency), ]
  print(utils::head(table, length(x$selected) + 10), row.names = FALSE)
  print_notes(c(paste("Expected false selections: at most", signif(x$bound, 2)), x$notes))
  invisible(x)
}

run <- function(name, given) {
  result <- bridge(name, columns_for_python(given$problem), given$options)
  result$notes <- c(given$problem$notes, result$notes)
  result
}

as_noted_table <- function(result) {
  do.call(structure, c(list(result$table), result[names(result) != "table"]))
}

selector_name <- function(selector) {
  selectors <- list(
    isis_ael = isis_ael,
    sis_ael = sis_ael,
    r2_select = r2_select,
    step = stepwise,
    lasso = lasso
  )
  if (identical(selector, "stepwise")) {
    return("step")
  }
  if (is.character(selector)) {
    return(selector)
  }
  found <- names(Filter(function(each) identical(each, selector), selectors))
  if (!length(found)) {
    refuse(
      "selector must be isis_ael, sis_ael, r2_select, stepwise or lasso; give its options after the data",
      kind = "OptionError"
    )
  }
  found
}
