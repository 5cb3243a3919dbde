# The generics of a model, each answered by R's own model: see refit.R.

update.pyvarsel_selection <- function(object, ...) {
  call <- match.call()
  model <- with_call(same_model(object, "update"), object, parent.frame())
  known <- c("formula.", "evaluate", names(formals(eval(fitting_function(object)))))
  only(c(known, if (fitter(object) == "multinom") c("trace", "maxit")), ..., positional = 1)
  call[[1]] <- quote(stats::update)
  call$object <- model
  eval(call, parent.frame())
}

vcov.pyvarsel_selection <- function(object, complete = TRUE, ...) {
  no_more(...)
  require_unpenalised(object, "vcov")
  if (is.null(object$refit$root)) {
    return(do.call("vcov", c(list(refitted(object), complete = complete), dispersion(object))))
  }
  aliased <- names(object$coef) %in% object$aliased
  root <- object$refit$root
  root[aliased, ] <- NA
  rownames(root) <- names(object$coef)
  tcrossprod(root[complete | !aliased, , drop = FALSE])
}

logLik.pyvarsel_selection <- function(object, ...) {
  only(if (fitter(object) == "lm") "REML", ...)
  logLik(same_model(object, "logLik"), ...)
}

anova.pyvarsel_selection <- function(object, ...) {
  models <- lapply(list(object, ...), function(x) {
    if (inherits(x, "pyvarsel_selection")) for_anova(x) else x
  })
  is_model <- vapply(models, inherits, NA, c("lm", "coxph", "multinom"))
  if (fitter(object) == "multinom" && sum(is_model) == 1) {
    not_for(object, "anova of its own", "; give a second model to compare, or use el_test()")
  }
  linear <- if (sum(is_model) > 1) c("test", "scale")
  known <- switch(fitter(object), lm = linear, glm = c("test", "dispersion"), "test")
  do.call(only, c(list(known), models[!is_model], positional = 0))
  do.call("anova", c(models, if (is.null(models$dispersion)) dispersion(object)))
}

for_anova <- function(fit) {
  if (!is.null(fit$clusters) || is_joint(fit) && isTRUE(fit$refit$dispersion != 1)) {
    what <- if (is.null(fit$clusters)) "take the weights for counts" else "ignore the clusters"
    refuse("the tests of anova would ", what, "; use el_test()", kind = "OptionError")
  }
  same_model(fit, "anova")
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
  x <- in_rows(object, cbind(if (object$intercept) 1, as.matrix(object$refit$x)), padded = FALSE)
  `colnames<-`(x, column_labels(object))
}

augment.pyvarsel_selection <- function(x, ...) {
  require_package("broom", "augment")
  if (fitter(x) == "multinom") {
    not_for(x, "augment in broom", "; use predict() and residuals()")
  }
  spread <- intersect(c("se_fit", "interval"), ...names())
  if (!is.null(x$clusters) && length(spread)) {
    refuse(
      "augment's ",
      spread[1],
      " would ignore the clusters; use predict()",
      kind = "OptionError"
    )
  }
  only(names(formals(utils::getS3method("augment", fitter(x)))), ..., positional = 2)
  augment(with_call(same_model(x, "augment"), x, parent.frame()), ...)
}

fitted.pyvarsel_selection <- function(object, ...) {
  no_more(...)
  own_predictions(object, "response")
}

residuals.pyvarsel_selection <- function(object, type = NULL, ...) {
  if (fitter(object) == "coxph") {
    only(c("collapse", "weighted"), ..., positional = 0)
    model <- same_model(object, "residuals")
    return(residuals(model, if (is.null(type)) "martingale" else type, ...))
  }
  no_more(...)
  type <- match.arg(type, c("response", "deviance", "pearson", "working", "partial"))
  if (fitter(object) == "multinom") {
    if (type != "response") {
      not_for(object, paste(type, "residuals"))
    }
    observed <- outer(in_rows(object, object$refit$y), seq_along(object$classes) - 1, "==")
    return(`dimnames<-`(observed - fitted(object), dimnames(fitted(object))))
  }
  model <- if (type == "partial") same_model(object, "partial residuals") else pinned(object)
  residuals(model, type)
}

weights.pyvarsel_selection <- function(object, ...) {
  only(if (fitter(object) == "glm") "type", ...)
  if (!is_joint(object)) {
    return(weights(pinned(object), ...))
  }
  if (!is.null(object$inputs$weights)) unname(in_rows(object, object$refit$weights))
}

deviance.pyvarsel_selection <- function(object, ...) glance(object, ...)$deviance

df.residual.pyvarsel_selection <- function(object, ...) glance(object, ...)$df.residual

sigma.pyvarsel_selection <- function(object, ...) {
  no_more(...)
  if (is_joint(object)) {
    not_for(object, "sigma")
  }
  if (object$family %in% c("binomial", "poisson")) {
    return(sigma(pinned(object)))
  }
  if (object$family == "gaussian") {
    return(glance(object)$sigma)
  }
  sqrt(sum(residuals(object, "pearson")^2, na.rm = TRUE) / df.residual(object))
}
