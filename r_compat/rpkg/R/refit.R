# A selection as R's own lm or glm.

as_lm <- function(fit) {
  if (!inherits(fit, "pyvarsel_selection")) {
    refuse("fit must be the result of a selector")
  }
  with_call(refitted(fit), fit, parent.frame())
}

fitter <- function(fit) {
  if (fit$family == "gaussian" && !isTRUE(fit$inputs$from_glm)) "lm" else "glm"
}

# The argument for glm's methods, where the tests of `fit` allow for overdispersion.
dispersion <- function(fit) {
  if (fit$family != "gaussian" && isTRUE(fit$refit$dispersion != 1)) fit$refit["dispersion"]
}

# The refit, provided that it has the coefficients of `fit`.
same_model <- function(fit, wanted) {
  if (fit$penalised || fit$separated) {
    refuse(
      wanted,
      " is not available, since the coefficients are penalised",
      if (!fit$penalised) " for perfect separation",
      "; as_lm() gives the unpenalised fit",
      kind = "OptionError"
    )
  }
  refitted(fit)
}

# The chosen formula, fitted by R to the stored columns.
refitted <- function(fit) {
  if (fit$imputed) {
    refuse("lm() cannot repeat a fit in which means stood in for missing values")
  }
  data <- fit$inputs$data
  left <- formula(fit)[[2]]
  if (is.name(left) && is.character(data[[left]])) {
    data[[left]] <- factor(data[[left]])
  }
  # A column of a matrix, such as x[, 7], is stored under that name.
  stored <- sapply(names(fit$recipe$spread), as.name, simplify = FALSE)
  contrasts <- if (length(fit$recipe$contrasts)) fit$recipe$contrasts
  chosen <- with_predvars(terms(formula(fit)), stored)
  model <- fit_rows(fit, chosen, data, offset = fit$inputs$offset, contrasts = contrasts)
  known <- fit$recipe$model
  learnt <- setNames(as.list(attr(known, "predvars"))[-1], variables_of(known))
  model$terms <- attr(model$model, "terms") <- with_predvars(model$terms, learnt)
  model
}

# A model with nothing to estimate, and the linear predictor of `fit` as its offset. It has the
# fitted values and the residuals of `fit`, also if that is penalised or has filled in means.
pinned <- function(fit) {
  by_row <- function(values) replace(rep(NA, length(fit$rows)), fit$rows, values)
  data <- fit$inputs$data[0]
  data$y <- by_row(fit$refit$y)
  model <- suppressWarnings(fit_rows(fit, y ~ 0, data, offset = by_row(fit$refit$linear)))
  for (name in intersect(c("fitted.values", "linear.predictors"), names(model))) {
    names(model[[name]]) <- rownames(model$model)
  }
  model
}

# lm() or glm() on the rows of `fit`. Those that any candidate lacked count as missing.
fit_rows <- function(fit, formula, data, ...) {
  inputs <- fit$inputs
  rows <- if (is.null(inputs$subset)) seq_along(fit$rows) else inputs$subset
  padded <- isTRUE(inputs$padded)
  rows <- if (padded) rows else setdiff(rows, which(inputs$weights == 0))
  lost <- which(!fit$rows[rows])
  leave_out <- function(frame) {
    record <- structure(
      lost,
      names = rownames(frame)[lost],
      class = c("omit", "exclude")[padded + 1]
    )
    if (length(lost)) structure(frame[-lost, , drop = FALSE], na.action = record) else frame
  }
  do.call(
    fitter(fit),
    without_null(list(
      formula,
      family = if (fitter(fit) == "glm") fit$family,
      data = data,
      subset = if (!identical(rows, seq_along(fit$rows))) rows,
      weights = inputs$weights,
      na.action = leave_out,
      ...
    ))
  )
}

# `terms` in which the variables named in `calls` are evaluated by those.
with_predvars <- function(terms, calls) {
  found <- match(as.character(variables_of(terms)), names(calls))
  if (any(!is.na(found))) {
    predvars <- as.list(attr(
      terms,
      if (is.null(attr(terms, "predvars"))) "variables" else "predvars"
    ))
    predvars[1 + which(!is.na(found))] <- calls[found[!is.na(found)]]
    attr(terms, "predvars") <- as.call(predvars)
  }
  terms
}

# `model` as if the user had called lm() in `env`, so that update() sees all of their data.
# Where that is gone or has changed, the call carries the stored columns instead.
with_call <- function(model, fit, env) {
  formula <- formula(fit)
  borrowed <- environment(formula)
  if (!identical(borrowed, globalenv())) {
    env <- list2env(as.list(borrowed), parent = env)
  }
  environment(formula) <- environment(model$terms) <- env
  model$terms <- with_predvars(model$terms, fit$recipe$spread)
  attr(model$model, "terms") <- model$terms
  family <- if (fitter(fit) == "glm") list(family = as.name(fit$family))
  written <- if (has_its_data(fit, env)) fit$inputs$written else carried(fit)
  model$call <- as.call(c(as.name(fitter(fit)), formula = formula, family, written))
  model
}

has_its_data <- function(fit, env) {
  written <- fit$inputs$written
  if (is.null(written) || is.call(written$data) || isTRUE(fit$inputs$trusted)) {
    return(!is.null(written))
  }
  stored <- as.list(fit$inputs$data)
  stored[names(fit$recipe$spread)] <- NULL
  current <- if (is.null(written$data)) {
    mget(names(stored), env, inherits = TRUE, ifnotfound = list(NULL))
  } else {
    get0(as.character(written$data), env)
  }
  is.list(current) && identical(as.list(current)[names(stored)], stored)
}

# The inputs stand in an environment, so that the call prints short.
carried <- function(fit) {
  inputs <- list2env(without_null(list(
    data = fit$inputs$data[fit$rows, , drop = FALSE],
    weights = fit$inputs$weights[fit$rows],
    offset = fit$inputs$offset[fit$rows],
    contrasts = if (length(fit$recipe$contrasts)) fit$recipe$contrasts
  )))
  sapply(ls(inputs), function(name) call("$", inputs, as.name(name)), simplify = FALSE)
}
