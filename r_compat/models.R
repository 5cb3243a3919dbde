# R's fit of a case's full model, converged as far as R will go. reference.R compares with it.

read_column <- function(column) {
  values <- as.double(column$values)
  if (is.null(column$levels)) {
    return(values)
  }
  if (is.logical(column$levels)) {
    return(column$levels[values])
  }
  levels <- vapply(column$levels, `[[`, "", "text") # in a plain array, jsonlite reads "NA" as NA
  droplevels(factor(levels[values], levels))
}

arguments_of <- function(case) {
  data <- list2DF(lapply(case$data, read_column))
  list(as.formula(case$formula, globalenv()), data = data, weights = case$weights)
}

# The `model`, its `coef` in our order, whether it `converged`, and a function that gives the
# coefficients' standard `errors` from a covariance of the model's.
full_fit <- function(case) {
  arguments <- arguments_of(case)
  if (case$fitter == "multinom") {
    return(multinom_fit(arguments))
  }
  model <- switch(
    case$fitter,
    lm = do.call("lm", arguments),
    glm = tight_glm(arguments, case$family),
    coxph = tight_coxph(arguments)
  )
  coef <- as.double(coef(model))
  list(
    model = model,
    coef = coef,
    converged = !isFALSE(model$converged),
    errors = function(covariance) {
      known <- !is.na(coef) # vcovCL() of a glm lacks the others
      variances <- if (any(known)) diag(covariance)
      if (length(variances) > sum(known)) {
        variances <- variances[known]
      }
      replace(coef, known, sqrt(as.double(variances)))
    }
  )
}

# glm() stops once the deviance has settled, which the coefficients do only later, and it takes its
# standard errors from the weights of the last iterate but one. So it is started again and again.
tight_glm <- function(arguments, family) {
  arguments$family <- if (family == "gamma") Gamma("log") else family
  arguments$control <- list(epsilon = 1e-13, maxit = 200)
  model <- do.call("glm", arguments)
  for (again in seq_len(if (family == "gamma") 100 else 1)) {
    before <- model$linear.predictors
    model <- do.call("glm", c(arguments, list(etastart = before)))
    if (max(abs(model$linear.predictors - before)) < 1e-12) break
  }
  model
}

tight_coxph <- function(arguments) {
  library(survival)
  if (identical(arguments[[1]][[2]][[1]], quote(cbind))) {
    arguments[[1]][[2]][[1]] <- quote(Surv)
  }
  model <- do.call("coxph", c(arguments, robust = FALSE, model = TRUE, eps = 1e-11, iter.max = 100))
  model$converged <- !isTRUE(model$iter > 100)
  model
}

tight_multinom <- function(arguments, maxit = 10000, ...) {
  tight <- list(reltol = 1e-16, abstol = 0, maxit = maxit, MaxNWts = 1e5, trace = FALSE, ...)
  eval(as.call(c(quote(nnet::multinom), arguments, tight)))
}

# multinom() descends by BFGS, which needs well scaled columns and gets only half of the digits. So
# it is given an orthonormal basis, and one Newton step by its own Hessian finishes the fit.
multinom_fit <- function(arguments) {
  frame <- model.frame(arguments[[1]], arguments$data)
  y <- factor(model.response(frame))
  columns <- qr(model.matrix(terms(frame), frame))
  kept <- seq_len(columns$rank)
  if (!length(kept)) {
    return(list(converged = FALSE))
  }
  basis <- qr.Q(columns)[, kept, drop = FALSE] * sqrt(length(y))
  back <- matrix(NA, ncol(columns$qr), columns$rank)
  back[columns$pivot[kept], ] <- solve(qr.R(columns)[kept, kept]) * sqrt(length(y))
  back <- diag(nlevels(y) - 1) %x% back

  on_basis <- list(y ~ 0 + basis, weights = arguments$weights, Hess = TRUE, model = TRUE)
  rough <- tight_multinom(on_basis)
  misses <- residuals(rough)[, if (nlevels(y) > 2) -1 else 1]
  score <- c(crossprod(basis, arguments$weights * misses))
  step <- drop(vcov(rough) %*% score)
  coef <- c(t(coef(rough))) + step
  # Each class has a bias, which is held at 0, and of three classes or more the first has weights.
  start <- c(numeric((nlevels(y) > 2) * (columns$rank + 1)), rbind(0, matrix(coef, columns$rank)))
  list(
    model = tight_multinom(on_basis, maxit = 0, Wts = start),
    coef = drop(back %*% coef),
    converged = rough$convergence == 0 && sum(score * step) < 1e-8,
    errors = function(covariance) sqrt(rowSums(back %*% covariance * back))
  )
}
