# The generics of a model, each answered by R's own lm or glm: see refit.R.

update.pyvarsel_selection <- function(object, ...) {
  call <- match.call()
  model <- with_call(same_model(object, "update"), object, parent.frame())
  only(c("formula.", "evaluate", names(formals(fitter(object)))), ..., positional = 1)
  call[[1]] <- quote(stats::update)
  call$object <- model
  eval(call, parent.frame())
}

vcov.pyvarsel_selection <- function(object, ...) {
  only("complete", ...)
  model <- same_model(object, "vcov")
  do.call("vcov", c(list(model, ...), dispersion(object)))
}

logLik.pyvarsel_selection <- function(object, ...) {
  only(if (fitter(object) == "lm") "REML", ...)
  logLik(same_model(object, "logLik"), ...)
}

anova.pyvarsel_selection <- function(object, ...) {
  models <- lapply(list(object, ...), function(x) {
    if (inherits(x, "pyvarsel_selection")) same_model(x, "anova") else x
  })
  is_model <- vapply(models, inherits, NA, "lm")
  linear <- if (sum(is_model) > 1) c("test", "scale")
  known <- if (fitter(object) == "lm") linear else c("test", "dispersion")
  do.call(only, c(list(known), models[!is_model], positional = 0))
  do.call("anova", c(models, if (is.null(models$dispersion)) dispersion(object)))
}

model.frame.pyvarsel_selection <- function(formula, ...) {
  no_more(...)
  model.frame(with_call(refitted(formula), formula, parent.frame()))
}

model.matrix.pyvarsel_selection <- function(object, ...) {
  no_more(...)
  if (!object$penalised && !object$imputed) {
    return(model.matrix(refitted(object)))
  }
  x <- cbind(if (object$intercept) 1, object$refit$x)
  dimnames(x) <- list(rownames(object$inputs$data)[object$rows], names(object$coef))
  x[names(pinned(object)$fitted.values), , drop = FALSE]
}

augment.pyvarsel_selection <- function(x, ...) {
  if (!requireNamespace("broom", quietly = TRUE)) {
    refuse('augment needs broom: install.packages("broom")')
  }
  only(names(formals(utils::getS3method("augment", fitter(x)))), ..., positional = 2)
  augment(with_call(same_model(x, "augment"), x, parent.frame()), ...)
}

fitted.pyvarsel_selection <- function(object, ...) {
  no_more(...)
  fitted(pinned(object))
}

residuals.pyvarsel_selection <- function(
  object,
  type = c("response", "deviance", "pearson", "working", "partial"),
  ...
) {
  no_more(...)
  type <- match.arg(type)
  model <- if (type == "partial") same_model(object, "partial residuals") else pinned(object)
  residuals(model, type)
}

weights.pyvarsel_selection <- function(object, ...) {
  only(if (fitter(object) == "glm") "type", ...)
  weights(pinned(object), ...)
}

deviance.pyvarsel_selection <- function(object, ...) glance(object, ...)$deviance

df.residual.pyvarsel_selection <- function(object, ...) glance(object, ...)$df.residual

sigma.pyvarsel_selection <- function(object, ...) {
  no_more(...)
  if (object$family == "gaussian") glance(object)$sigma else sigma(pinned(object))
}
