# The call of R's own model, through which update() and its like find the data.

# `model` as if the user had fitted it in `env`, so that update() sees all of their data.
# Where that is gone or has changed, the call carries the stored columns instead.
with_call <- function(model, fit, env) {
  formula <- formula(fit)
  borrowed <- environment(formula)
  if (!identical(borrowed, globalenv())) {
    env <- list2env(as.list(borrowed), parent = env)
  }
  environment(formula) <- env
  is_written <- has_its_data(fit, env)
  written <- if (is_written) fit$inputs$written else carried(fit)
  if (fitter(fit) == "coxph" && !is.null(written$offset)) {
    shift <- if (is_written) fit$inputs$offset else eval(written$offset)
    formula <- with_offset(formula, shift, fit$inputs$data)
    written$offset <- NULL
  }
  environment(model$terms) <- environment(formula)
  model$terms <- with_predvars(model$terms, fit$recipe$spread)
  attr(model$model, "terms") <- model$terms
  family <- if (fitter(fit) == "glm") list(family = GLM_FAMILIES[[fit$family]])
  quiet <- if (fitter(fit) == "multinom") multinom_options(fit)
  if (fitter(fit) == "coxph") {
    model$formula <- formula
  }
  model$call <- as.call(c(fitting_function(fit), formula = formula, family, written, quiet))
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
  is_cox <- fitter(fit) == "coxph"
  inputs <- list2env(without_null(list(
    data = fit$inputs$data[fit$rows, , drop = FALSE],
    weights = fit$inputs$weights[fit$rows],
    offset = fit$inputs$offset[fit$rows],
    cluster = if (is_cox) fit$inputs$cluster[fit$rows],
    contrasts = if (!is_cox && length(fit$recipe$contrasts)) fit$recipe$contrasts
  )))
  sapply(ls(inputs), function(name) call("$", inputs, as.name(name)), simplify = FALSE)
}
