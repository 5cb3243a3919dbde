# glmnet's names for the options of lasso(), and its `s`.

from_glmnet <- function(options) {
  if (is.character(options[["s"]])) {
    options[["s"]] <- sub("^lambda[.]", "", options[["s"]])
  }
  ours <- c(nfolds = "folds", foldid = "folds", s = "lam")
  ours["lambda"] <- if (length(options[["lambda"]]) > 1) "grid" else "lam"
  given <- names(options)
  renamed <- ifelse(given %in% names(ours), ours[given], given)
  if (anyDuplicated(renamed)) {
    same <- given[renamed == renamed[anyDuplicated(renamed)]]
    refuse("give only one of ", toString(same), kind = "OptionError")
  }
  setNames(options, renamed)
}

# What at_lambda() needs: a recipe of all the terms on the path, and labelled coefficients.
solutions <- function(found, problem, grid) {
  kept <- recipe(problem, found$positions, as_candidates = TRUE, found$means)
  rownames(found$coef) <- if (is.null(problem$frame)) {
    coefficient_labels(kept$columns, kept, seq_along(kept$columns))
  } else {
    among <- problem$assign %in% found$positions
    coefficient_labels(
      colnames(problem$x)[among],
      kept,
      match(problem$assign[among], found$positions)
    )
  }
  list(recipe = kept, coef = found$coef, from_top = is.null(grid))
}

# A column of coefficients for each of `s`. As in glmnet, they are interpolated along the path.
at_lambda <- function(fit, s) {
  if (is.null(fit$solutions)) {
    refuse("s belongs to a lasso fit that has its path; this one has none", kind = "OptionError")
  }
  chosen <- list(lambda.min = fit$details$lambda_min, lambda.1se = fit$details$lambda_1se)
  values <- if (is.character(s)) unlist(chosen[s]) else s
  path <- fit$path$lambda
  top <- if (fit$solutions$from_top || fit$path$df[1] == 0) Inf else path[1] # no more can leave
  known <- is.numeric(values) && length(values) == length(s)
  if (!known || !isTRUE(all(values >= min(path) & values <= top))) {
    refuse(
      "s must be from ",
      signif(min(path), 4),
      " to ",
      signif(top, 4),
      ', or after cross-validation "lambda.min" or "lambda.1se"; got ',
      toString(s),
      kind = "OptionError"
    )
  }
  steps <- seq_along(path)
  place <- if (length(path) > 1) approx(path, steps, values, rule = 2)$y else rep(1, length(s))
  coef <- fit$solutions$coef %*% pmax(1 - abs(outer(steps, place, "-")), 0)
  colnames(coef) <- s
  # Columns that have yet to enter are `absent`, and a gap in one is harmless.
  list(
    recipe = fit$solutions$recipe,
    coef = structure(coef, absent = which(rowSums(coef != 0) == 0))
  )
}
