# Explained variation.

explained_variation <- function(
  formula,
  data = NULL,
  y = NULL,
  covariance = "auto",
  lam = "auto",
  y_variance = NULL,
  weights = NULL,
  missing = NULL,
  subset = NULL,
  na.action = NULL
) {
  result <- run("explained_variation", read_arguments(environment(), parent.frame()))
  structure(result, class = "pyvarsel_variation")
}

coef.pyvarsel_variation <- function(object, ...) {
  no_more(...)
  c(r2 = object$estimate)
}

confint.pyvarsel_variation <- function(object, parm, level = 0.95, ...) {
  no_more(...)
  bounds <- bridge("interval", unclass(object), list(alpha = alpha_of(level)))
  matrix(bounds, 1, dimnames = list("r2", percentages(level)))
}

tidy.pyvarsel_variation <- function(x, conf.level = 0.95, ...) {
  no_more(...)
  bounds <- if (conf.level == 0.95) x$conf_int else confint(x, level = conf.level)
  data.frame(estimate = x$estimate, std.error = x$se, conf.low = bounds[1], conf.high = bounds[2])
}

glance.pyvarsel_variation <- function(x, ...) {
  no_more(...)
  list2DF(unclass(x)[c("estimate", "raw", "lam", "covariance", "nobs", "p")])
}

summary.pyvarsel_variation <- function(object, ...) cbind(tidy(object, ...), glance(object)[-1])

print.pyvarsel_variation <- function(x, ...) {
  no_more(...)
  cat(sprintf(
    "Explained variation of %s: %.4f (se %.4f, 95%% interval %.4f to %.4f)\n",
    x$response,
    x$estimate,
    x$se,
    x$conf_int[1],
    x$conf_int[2]
  ))
  cat("Rows: ", x$nobs, ". Columns: ", x$p, ". Covariance: ", x$covariance, ".\n", sep = "")
  print_notes(x$notes)
  invisible(x)
}
