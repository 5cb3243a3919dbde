# Predictions. Their standard errors and intervals are those of predict.lm() and predict.glm().

predict.pyvarsel_selection <- function(
  object,
  newdata = NULL,
  type = c("response", "link"),
  offset = NULL,
  interval = c("none", "confidence", "prediction"),
  level = 0.95,
  se.fit = FALSE,
  weights = NULL,
  s = NULL,
  unseen = c("raise", "nan"),
  ...
) {
  no_more(...)
  type <- match.arg(type)
  interval <- match.arg(interval)
  unseen <- match.arg(unseen)
  if (is.null(newdata) && !(is.null(offset) && is.null(s))) {
    refuse("offset and s belong to new rows; pass those too", kind = "OptionError")
  }
  if (!missing(level) && interval == "none" || !is.null(weights) && interval != "prediction") {
    refuse("level goes with an interval, and weights with one of prediction", kind = "OptionError")
  }
  if (se.fit || interval != "none") {
    if (!is.null(s)) {
      refuse("penalised coefficients give no standard errors or intervals", kind = "OptionError")
    }
    new <- if (!is.null(newdata)) new_rows(object$recipe, newdata, offset, unseen)
    return(with_spread(object, new, type, interval, 1 - alpha_of(level), se.fit, weights))
  }
  if (is.null(newdata)) {
    model <- pinned(object)
    on_link <- type == "link" && fitter(object) == "glm"
    return(if (on_link) napredict(model$na.action, model$linear.predictors) else fitted(model))
  }
  at <- if (is.null(s)) object else at_lambda(object, s)
  values <- predictions(at$recipe, at$coef, object$family, newdata, offset, type, unseen)
  if (ncol(values) > 1) values else setNames(values[, 1], rownames(values))
}

with_spread <- function(fit, new, type, interval, level, se.fit, weights) {
  model <- same_model(fit, "a prediction's standard error")
  if (interval == "prediction" && fitter(fit) == "glm") {
    refuse('a glm has only interval = "confidence"', kind = "OptionError")
  }
  if (interval == "prediction" && isTRUE(fit$screened)) {
    refuse(
      "after screening the residuals are far smaller than new errors, ",
      "so a prediction interval would be too narrow",
      kind = "OptionError"
    )
  }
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
    df <- c(fit$test_df, Inf)[1]
    reach <- outer(link$se.fit, c(fit = 0, lwr = -1, upr = 1) * qt((1 + level) / 2, df))
    found$fit <- on_scale(link$fit + reach, fit$family, type)
  }
  if (se.fit) found else found$fit
}

# The model matrix `x` of new rows, their whole `offset`, and the `table` that they were read from.
new_rows <- function(recipe, newdata, offset, unseen) {
  if (recipe$needs_offset && is.null(offset)) {
    refuse("the fit took its offset as a vector, so new data needs offset =", kind = "DataError")
  }
  table <- new_table(recipe, newdata)
  new <- encode(recipe, table, unseen = unseen)
  if (!is.null(offset) && !length(offset) %in% c(1, nrow(new$x))) {
    refuse("offset must have one value for each new row", kind = "DataError")
  }
  x <- if (recipe$intercept) cbind(rep(1, nrow(new$x)), new$x) else new$x
  if (!is.null(recipe$means)) {
    x[is.na(x)] <- recipe$means[col(x)[is.na(x)]]
  }
  table <- table[recipe$needs]
  if (any(new$unknown)) {
    table[new$unknown, ] <- NA
  }
  # As in Python, an offset given here stands in for the kind that the fit had.
  own <- rep_len(if (is.null(new$offset)) 0 else new$offset, nrow(x))
  shift <- if (is.null(offset)) own else c(offset) + own * recipe$needs_offset
  shift <- replace(rep_len(shift, nrow(x)), new$unknown, NA)
  list(x = x, offset = shift, own_offset = own, given = offset, table = table)
}

# One column of predictions for each column of `coef`.
predictions <- function(recipe, coef, family, newdata, offset, type, unseen = "raise") {
  new <- new_rows(recipe, newdata, offset, unseen)
  new$x[, attr(coef, "absent")] <- 0
  rownames(new$x) <- rownames(if (is.list(newdata)) new$table else newdata)
  on_scale(new$x %*% coef + new$offset, family, type)
}

on_scale <- function(linear, family, type) {
  if (type == "response" && length(linear)) {
    linear[] <- getExportedValue("stats", family)()$linkinv(linear)
  }
  linear
}
