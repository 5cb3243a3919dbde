# R's answers to the questions of case.py. Usage: Rscript reference.R QUESTIONS ANSWERS

if (!requireNamespace("jsonlite", quietly = TRUE)) {
  quit(status = 3)
}
invisible(Sys.setlocale("LC_CTYPE", if (l10n_info()$`UTF-8`) "" else "C.UTF-8"))
library(splines)

read_column <- function(column) {
  values <- as.double(column$values)
  if (is.null(column$levels)) {
    return(values)
  }
  if (is.logical(column$levels)) {
    return(column$levels[values])
  }
  levels <- vapply(column$levels, `[[`, "", "text") # in a plain array, jsonlite reads "NA" as NA
  factor(levels[values], levels)
}

full_model <- function(case) {
  data <- list2DF(lapply(case$data, read_column))
  arguments <- list(as.formula(case$formula, globalenv()), data = data, weights = case$weights)
  if (case$family == "gaussian") {
    return(do.call("lm", arguments))
  }
  tight <- list(family = case$family, control = list(epsilon = 1e-13, maxit = 200))
  model <- do.call("glm", c(arguments, tight))
  # glm() takes its standard errors from the weights of the last iterate but one.
  do.call("glm", c(arguments, tight, list(etastart = model$linear.predictors)))
}

by_lm <- function(case, model) {
  list(coef = unname(coef(model)), se = unname(sqrt(diag(vcov(model)))), AIC = AIC(model))
}

by_step <- function(case, model) {
  path <- step(model, direction = "both", trace = 0)$anova
  list(moves = as.character(path$Step), AIC = path$AIC)
}

by_glmnet <- function(case, model) {
  if (is.null(case$lasso)) {
    return(list())
  }
  glmnet::glmnet.control(thresh = 1e-20, maxit = 1e7)
  found <- do.call(glmnet::cv.glmnet, c(case$lasso, case[c("family", "weights")]))
  c(
    found[c("lambda", "cvm", "lambda.min", "lambda.1se")],
    list(coef = as.numeric(coef(found, s = "lambda.min")))
  )
}

by_emplik <- function(case, model) {
  if (is.null(case$subsets)) {
    return(list())
  }
  z <- model.matrix(model)
  y <- if (case$family == "gaussian") model.response(model$model) else model$y
  offset <- if (is.null(model$offset)) 0 * y else model$offset
  family <- get(case$family)()

  statistic <- function(coef, adjusted) {
    g <- z * case$weights * (y - family$linkinv(drop(z %*% coef) + offset))
    if (adjusted) {
      g <- rbind(g, -max(1, log(nrow(g)) / 2) * colMeans(g))
    }
    # The statistic depends only on the span of the equations, and emplik likes them well scaled.
    basis <- qr(g)
    g <- qr.Q(basis)[, seq_len(basis$rank), drop = FALSE] * sqrt(nrow(g))
    found <- emplik::el.test(g, rep(0, ncol(g)), maxit = 200, gradtol = 1e-10)
    # Outside the convex hull emplik returns a number all the same, with weights that fall short.
    if (abs(mean(found$wts) - 1) < 1e-8) found[["-2LLR"]] else NA
  }
  fitted <- lapply(case$subsets, function(terms) {
    free <- attr(z, "assign") %in% c(0, terms)
    fit <- glm.fit(z[, free, drop = FALSE], y, case$weights, offset = offset, family = family)
    replace(numeric(ncol(z)), free, fit$coefficients)
  })
  list(
    coef = fitted,
    adjusted = vapply(fitted, statistic, 0, adjusted = TRUE),
    empirical = vapply(fitted, statistic, 0, adjusted = FALSE),
    profiled = apply(case$profiled, 1, statistic, adjusted = TRUE)
  )
}

files <- commandArgs(trailingOnly = TRUE)
packages <- Filter(function(name) requireNamespace(name, quietly = TRUE), c("glmnet", "emplik"))
checks <- list(lm = by_lm, step = by_step, glmnet = by_glmnet, emplik = by_emplik)[c(
  "lm",
  "step",
  packages
)]
versions <- sapply(
  c("base", packages),
  function(name) packageDescription(name)$Version,
  simplify = FALSE
)

answers <- lapply(jsonlite::read_json(files[1], TRUE, simplifyDataFrame = FALSE), function(case) {
  if (!is.null(case$subsets)) {
    case$subsets <- lapply(case$subsets, `[[`, "terms")
  }
  model <- suppressWarnings(full_model(case))
  suppressWarnings(lapply(checks, function(check) check(case, model)))
})
found <- list(versions = lapply(versions, jsonlite::unbox), answers = answers)
jsonlite::write_json(found, files[2], digits = I(17), na = "null")
