# The standard errors and intervals of predictions.

with_spread <- function(fit, new, type, interval, level, se.fit, weights) {
  if (!is.null(fit$classes)) {
    not_for(fit, "standard errors or intervals for its predictions")
  }
  require_unpenalised(fit, "a prediction's standard error")
  if (interval == "prediction" && fitter(fit) != "lm") {
    refuse("a ", fitter(fit), ' has only interval = "confidence"', kind = "OptionError")
  }
  if (interval == "prediction" && isTRUE(fit$screened)) {
    refuse(
      "after screening the residuals are far smaller than new errors, ",
      "so a prediction interval would be too narrow",
      kind = "OptionError"
    )
  }
  if (!is.null(fit$refit$root)) {
    found <- by_covariance(fit, new, type, interval, level, weights)
    return(if (se.fit) found else found$fit)
  }
  model <- refitted(fit)
  ask <- function(...) {
    do.call("predict", c(without_null(list(model, new$table, ...)), dispersion(fit)))
  }
  if (!is.null(new)) {
    model$call$offset <- if (!is.null(new$given)) new$offset - new$own_offset
  }
  if (fitter(fit) == "lm") {
    return(ask(se.fit = se.fit, interval = interval, level = level, weights = weights))
  }
  found <- ask(type = type, se.fit = TRUE)
  if (interval == "confidence") {
    link <- ask(type = "link", se.fit = TRUE)
    found$fit <- band(fit, link$fit, link$se.fit, type, level)
  }
  if (se.fit) found else found$fit
}

band <- function(fit, linear, se, type, level) {
  reach <- outer(se, c(fit = 0, lwr = -1, upr = 1) * qt((1 + level) / 2, c(fit$test_df, Inf)[1]))
  on_scale(linear + reach, fit$family, type)
}

# From the stored covariance, where that of R's own model is another: with clusters, or after Cox.
by_covariance <- function(fit, new, type, interval, level, weights) {
  if (is.null(new)) {
    x <- in_rows(fit, cbind(if (fit$intercept) 1, as.matrix(fit$refit$x)))
    linear <- in_rows(fit, fit$refit$linear)
    weights <- if (is.null(weights)) in_rows(fit, fit$refit$weights) else weights
  } else {
    x <- as.matrix(new$x)
    linear <- setNames(drop(x %*% fit$coef) + new$offset, rownames(new$table))
  }
  se <- setNames(sqrt(rowSums((x %*% fit$refit$root)^2)), names(linear))
  found <- list(fit = on_scale(linear, fit$family, type), se.fit = se)
  if (type == "risk") {
    found$se.fit <- se * found$fit
  } else if (type == "response" && !is_joint(fit)) {
    found$se.fit <- se * glm_family(fit$family)$mu.eta(linear)
  }
  if (interval == "prediction") {
    errors <- list(sigma = fit$glance$sigma, weighted = any(fit$refit$weights != 1))
    se <- sqrt(se^2 + error_variance(errors, weights, length(se)))
  }
  if (interval != "none") {
    found$fit <- band(fit, linear, se, type, level)
  }
  c(found, df = fit$test_df)
}
