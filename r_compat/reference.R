# R's answers to the questions of case.py. Usage: Rscript reference.R QUESTIONS ANSWERS

if (!requireNamespace("jsonlite", quietly = TRUE)) {
  quit(status = 3)
}
invisible(Sys.setlocale("LC_CTYPE", if (l10n_info()$`UTF-8`) "" else "C.UTF-8"))
library(splines)

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "models.R"))

by_lm <- function(case, fit) {
  if (fit$converged) list(coef = fit$coef, se = fit$errors(vcov(fit$model)), AIC = AIC(fit$model))
}

by_sandwich <- function(case, fit) {
  model <- fit$model
  if (!fit$converged || all(is.na(fit$coef))) {
    return(NULL)
  }
  if (inherits(model, "lm")) {
    x <- model.matrix(model)[, !is.na(fit$coef), drop = FALSE]
    ranks <- vapply(unique(case$cluster), function(g) qr(x[case$cluster != g, ])$rank, 0L)
    if (any(ranks < ncol(x))) {
      return(NULL)
    }
  }
  type <- if (case$fitter == "lm") "HC3" else "HC0"
  if (type == "HC3") {
    # It is the jackknife only where the weights are equal, so it gets the rows scaled by them.
    model <- lm(sqrt(case$weights) * residuals(model) ~ 0 + I(sqrt(case$weights) * x))
  } else {
    class(model) <- c("scored", class(model))
  }
  list(type = type, se = fit$errors(sandwich::vcovCL(model, case$cluster, type)))
}

# The scores of a coxph with one coefficient are a vector, on which vcovCL() fails.
estfun.scored <- function(x, ...) as.matrix(NextMethod())

by_step <- function(case, fit) {
  model <- if (case$fitter == "multinom") tight_multinom(arguments_of(case)) else fit$model
  # nnet's drop1() does not tell step() that a term is aliased.
  if (!fit$converged || case$fitter == "multinom" && (model$convergence || anyNA(fit$coef))) {
    return(NULL)
  }
  strata <- if (case$fitter == "coxph") grep("^strata[(]", labels(terms(model)), value = TRUE)
  scope <- list(lower = reformulate(c("1", strata)), upper = formula(model))
  utils::capture.output(path <- step(model, scope, direction = "both", trace = 0)$anova)
  list(moves = sub("^[+] [+]", "+ ", path$Step), AIC = path$AIC) # nnet doubles the sign
}

by_glmnet <- function(case, fit) {
  if (is.null(case$lasso)) {
    return(list())
  }
  glmnet::glmnet.control(thresh = 1e-20, maxit = 1e7)
  family <- sub("quasi", "", case$family)
  if (family == "binomial" && any(case$lasso$y %% 1 != 0)) {
    case$lasso$y <- cbind(1 - case$lasso$y, case$lasso$y)
  }
  found <- do.call(glmnet::cv.glmnet, c(case$lasso, family = family))
  c(
    found[c("lambda", "cvm", "lambda.min", "lambda.1se")],
    list(coef = as.numeric(coef(found, s = "lambda.min")))
  )
}

by_emplik <- function(case, fit) {
  if (is.null(case$subsets)) {
    return(list())
  }
  model <- fit$model
  z <- model.matrix(model)
  weights <- weights(model)
  y <- if (case$family == "gaussian") model.response(model$model) else model$y
  offset <- if (is.null(model$offset)) 0 * y else model$offset
  family <- get(case$family)()

  statistic <- function(coef, adjusted) {
    g <- z * weights * (y - family$linkinv(drop(z %*% coef) + offset))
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
    fit <- glm.fit(z[, free, drop = FALSE], y, weights, offset = offset, family = family)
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
packages <- c("glmnet", "emplik", "sandwich", "survival", "nnet")
packages <- Filter(function(name) nzchar(system.file(package = name)), packages)
versions <- sapply(
  c("base", packages),
  function(name) packageDescription(name)$Version,
  simplify = FALSE
)

answers <- lapply(jsonlite::read_json(files[1], TRUE, simplifyDataFrame = FALSE), function(case) {
  if (!is.null(case$subsets)) {
    case$subsets <- lapply(case$subsets, `[[`, "terms")
  }
  if (!all(switch(case$fitter, coxph = "survival", multinom = "nnet") %in% packages)) {
    return(NULL)
  }
  fit <- suppressWarnings(full_fit(case))
  able <- setNames(nm = intersect(case$checks, c("lm", "step", packages)))
  suppressWarnings(lapply(able, function(name) get(paste0("by_", name))(case, fit)))
})
found <- list(versions = lapply(versions, jsonlite::unbox), answers = answers)
jsonlite::write_json(found, files[2], digits = I(17), na = "null")
