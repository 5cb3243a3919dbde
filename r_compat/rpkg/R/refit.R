# A selection as R's own lm, glm, coxph or multinom.

as_lm <- function(fit) {
  if (!inherits(fit, "pyvarsel_selection")) {
    refuse("fit must be the result of a selector")
  }
  with_call(refitted(fit), fit, parent.frame())
}

# The argument for glm's methods, where the tests of `fit` allow for overdispersion.
dispersion <- function(fit) {
  if (fit$family %in% c("binomial", "poisson") && isTRUE(fit$refit$dispersion != 1)) {
    fit$refit["dispersion"]
  }
}

# The refit, provided that it has the coefficients of `fit`.
same_model <- function(fit, wanted) {
  require_unpenalised(fit, wanted)
  refitted(fit)
}

require_unpenalised <- function(fit, wanted) {
  if (fit$penalised || fit$separated) {
    refuse(
      wanted,
      " is not available, since the coefficients are penalised",
      if (!fit$penalised) " for perfect separation",
      "; as_lm() gives the unpenalised fit",
      kind = "OptionError"
    )
  }
}

# The chosen formula, fitted by R to the stored columns.
refitted <- function(fit) {
  if (fit$imputed) {
    refuse(fitter(fit), "() cannot repeat a fit in which means stood in for missing values")
  }
  data <- fit$inputs$data
  formula <- formula(fit)
  left <- formula[[2]]
  if (is.name(left) && is.character(data[[left]])) {
    data[[left]] <- factor(data[[left]])
  }
  if (is.name(left) && is.factor(data[[left]]) && !is.null(fit$classes)) {
    data[[left]] <- factor(data[[left]], levels(droplevels(data[[left]][fit$rows])))
  }
  # A column of a matrix, such as x[, 7], is stored under that name.
  stored <- sapply(names(fit$recipe$spread), as.name, simplify = FALSE)
  if (fitter(fit) == "coxph" && !is.null(fit$inputs$offset)) {
    formula <- with_offset(formula, fit$inputs$offset, data)
  }
  chosen <- if (is_joint(fit)) {
    calls <- c(stored, coded_factors(fit$recipe))
    structure(formula, calls = calls, class = c("pyvarsel_formula", "formula"))
  } else {
    with_predvars(terms(formula), stored)
  }
  model <- fit_rows(fit, chosen, data, fitting_options(fit))
  known <- fit$recipe$model
  learnt <- setNames(as.list(attr(known, "predvars"))[-1], variables_of(known))
  model$terms <- attr(model$model, "terms") <- with_predvars(model$terms, learnt)
  if (!is.null(fit$inputs$cluster)) {
    attr(model, "cluster") <- in_rows(fit, fit$refit$units, padded = FALSE) # where sandwich looks
  }
  model
}

# coxph() must make the terms itself, to find its strata.
terms.pyvarsel_formula <- function(x, ...) {
  with_predvars(terms(as_formula(x[[2]], x[[3]], env = environment(x)), ...), attr(x, "calls"))
}

# coxph() takes an offset only in its formula.
with_offset <- function(formula, values, data) {
  name <- unused_name("shift", c(names(data), all.names(formula)))
  env <- list2env(setNames(list(values), name), parent = environment(formula))
  as_formula(formula[[2]], call("+", formula[[3]], call("offset", as.name(name))), env = env)
}

# What each of R's functions needs beside the formula and the rows.
fitting_options <- function(fit) {
  start <- if (!fit$penalised && !fit$separated) unname(fit$coef)
  shared <- list(
    offset = fit$inputs$offset,
    contrasts = if (length(fit$recipe$contrasts)) fit$recipe$contrasts
  )
  switch(
    fitter(fit),
    coxph = list(cluster = fit$inputs$cluster, model = TRUE),
    multinom = c(multinom_options(fit), list(model = TRUE, Wts = multinom_weights(start, fit))),
    # Under the log link a gamma glm() converges slowly, if at all.
    c(shared, list(start = if (fit$family == "gamma") start))
  )
}

multinom_options <- function(fit) {
  if (!length(fit$coef)) {
    refuse("multinom() cannot fit a model with no terms and no intercept")
  }
  count <- (length(column_labels(fit)) + 1) * length(fit$classes)
  c(list(trace = FALSE), if (count > 1000) list(MaxNWts = count))
}

# Coefficients as nnet lists its weights: each class leads with a bias, which multinom() holds at 0.
# It stops early, and so is started at the maximum.
multinom_weights <- function(coef, fit) {
  if (length(coef)) {
    others <- rbind(0, matrix(coef, ncol = length(fit$classes) - 1))
    c(if (ncol(others) > 1) numeric(nrow(others)), others)
  }
}

# coxph() and multinom() keep levels that no row has, and coxph() takes no contrasts.
coded_factors <- function(recipe) {
  variables <- setNames(variables_of(recipe$model), names(recipe$classes))[names(recipe$levels)]
  calls <- Map(
    function(variable, name) {
      as.call(list(as_coded, variable, recipe$levels[[name]], recipe$contrasts[[name]]))
    },
    variables,
    names(variables)
  )
  setNames(calls, as.character(variables))
}

as_coded <- function(values, levels, contrasts) {
  structure(factor(values, levels, exclude = NULL), contrasts = contrasts)
}

# A model with nothing to estimate, and the linear predictor of `fit` as its offset. It has the
# fitted values and the residuals of `fit`, also if that is penalised or has filled in means.
pinned <- function(fit) {
  by_row <- function(values) replace(rep(NA, length(fit$rows)), fit$rows, values)
  data <- fit$inputs$data[0]
  data$y <- by_row(fit$refit$y)
  if (!is.null(fit$refit$trials)) {
    fit$inputs$weights <- by_row(fit$refit$weights)
  }
  model <- suppressWarnings(fit_rows(fit, y ~ 0, data, list(offset = by_row(fit$refit$linear))))
  for (name in intersect(c("fitted.values", "linear.predictors"), names(model))) {
    names(model[[name]]) <- rownames(model$model)
  }
  model
}

# R's own model on the rows of `fit`.
fit_rows <- function(fit, formula, data, options) {
  rows <- rows_of(fit)
  leave_out <- function(frame) {
    lost <- rows$lost
    if (length(lost)) structure(frame[-lost, , drop = FALSE], na.action = lost) else frame
  }
  arguments <- list(
    formula,
    family = if (fitter(fit) == "glm") glm_family(fit$family),
    data = data,
    subset = if (!identical(rows$all, seq_along(fit$rows))) rows$all,
    weights = fit$inputs$weights,
    na.action = leave_out
  )
  call <- as.call(c(fitting_function(fit), without_null(c(arguments, options))))
  eval(call)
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
