# stepwise() from a fitted model, which supplies the start, the data and how to read it.

# `call` is the frame of stepwise(), and `given` names the arguments that it was given.
step_from_model <- function(call, given) {
  model <- call$formula
  family <- model_family(model)
  options <- mget(c("direction", "scope", "k", "trace", "keep", "max_terms", "missing"), call)
  if (is.null(options$scope) && !is.data.frame(call$data)) {
    options$scope <- call$data # step() takes its scope second
    given <- setdiff(given, "data")
  }
  if (length(extra <- setdiff(given, c("formula", names(options))))) {
    refuse("a fitted model brings its own ", toString(extra), kind = "OptionError")
  }
  if (is.null(options$scope) && !is.null(options$direction)) {
    options$scope <- ~.
  }
  written <- as.list(model$call)
  if (is.null(options$missing) && is.null(written$na.action)) {
    options$missing <- "drop" # as the model has done
  }
  inherited <- written[intersect(c("subset", "weights", "na.action", "offset"), names(written))]
  start <- list(formula(model), model_data(model, options$scope), family = family)
  fit <- do.call(stepwise, c(start, inherited, options), envir = environment(formula(model)))

  fit$inputs$from_glm <- inherits(model, "glm")
  # An offset that is an expression in the columns has become a part of the formula.
  passed <- c("data", "subset", "weights", "na.action", if (fit$recipe$needs_offset) "offset")
  passed <- c(passed, if (length(fit$recipe$contrasts)) "contrasts")
  fit$inputs$written <- written[intersect(names(written), passed)]
  fit$inputs$trusted <- TRUE
  fit
}

# The family of a model that stepwise() can repeat.
model_family <- function(model) {
  kind <- sub(".null", "", class(model)[1], fixed = TRUE)
  if (!kind %in% c("lm", "glm", "aov", "coxph", "multinom")) {
    refuse("stepwise takes an lm, a glm, a coxph or a multinom; got ", kind, kind = "OptionError")
  }
  unlike <- switch(
    kind,
    coxph = c(
      "ties other than Efron's" = !identical(model$method, "efron"),
      "clusters or a robust variance" = any(c("cluster", "id") %in% names(model$call)) ||
        !is.null(model$call$robust) && !is.null(model$naive.var)
    ),
    multinom = c("a decay" = any(model$decay != 0), "a matrix as its response" = !length(model$lev))
  )
  if (any(unlike)) {
    refuse("stepwise cannot take a ", kind, " with ", names(which(unlike))[1], kind = "OptionError")
  }
  switch(kind, coxph = "cox", multinom = "multinomial", family(model))
}

# The model's table with any variables from the workspace, and columns as lm() reads them.
model_data <- function(model, scope) {
  formula <- with_survival(formula(model))
  data <- eval(model$call$data, environment(formula))
  data <- workspace_table(formula, scope, if (!is.null(data)) as_table(data))
  data[] <- lapply(data, function(x) if (is_labelled(x)) as.vector(unclass(x)) else x)
  text <- names(data) %in% term_columns(formula, scope) & vapply(data, is.character, NA)
  data[text] <- lapply(data[text], factor)
  given <- eval(model$call$contrasts, environment(formula))
  if (!all(names(given) %in% names(data))) {
    refuse("set the model's contrasts on columns of the data", kind = "OptionError")
  }
  for (name in names(given)) {
    contrasts(data[[name]]) <- given[[name]]
  }
  data
}
