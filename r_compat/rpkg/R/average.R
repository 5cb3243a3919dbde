# Averaging over models.

model_average <- function(
  formula,
  data = NULL,
  y = NULL,
  robust = TRUE,
  seed = NULL,
  family = NULL,
  offset = NULL,
  keep = NULL,
  weights = NULL,
  max_terms = NULL,
  missing = NULL,
  subset = NULL,
  na.action = NULL,
  cluster = NULL
) {
  given <- read_arguments(environment(), parent.frame())
  result <- run("model_average", given)
  problem <- given$problem
  result$recipe <- recipe(problem, seq_along(problem$plain), as_candidates = TRUE, result$means)
  if (problem$intercept) {
    names(result$coef)[1] <- "(Intercept)"
  }
  structure(result, class = "pyvarsel_average")
}

term_groups <- function(object, level = 0.95) {
  if (!inherits(object, "pyvarsel_average")) {
    refuse("object must be the result of model_average", kind = "OptionError")
  }
  grown <- lapply(object$grown, as_numbers)
  found <- bridge("term_groups", grown, read_options(list(level = level)))
  chances <- split(object$probability[found$terms], rep(seq_along(found$sizes), found$sizes))
  terms <- lapply(unname(chances), function(group) names(group)[order(-group)])
  list2DF(list(terms = terms, probability = found$cover[cumsum(found$sizes)]))
}

coef.pyvarsel_average <- function(object, ...) {
  no_more(...)
  object$coef
}

nobs.pyvarsel_average <- function(object, ...) object$nobs

predict.pyvarsel_average <- function(
  object,
  newdata,
  type = c("response", "link"),
  offset = NULL,
  interval = c("none", "confidence", "prediction"),
  level = 0.95,
  weights = NULL,
  unseen = c("raise", "nan"),
  ...
) {
  no_more(...)
  type <- match.arg(type)
  interval <- match.arg(interval)
  unseen <- match.arg(unseen)
  if (missing(newdata)) {
    refuse("an average keeps no rows, so it needs newdata", kind = "OptionError")
  }
  if (interval == "none" && !missing(level) || interval != "prediction" && !is.null(weights)) {
    refuse("level belongs to an interval, and weights to a prediction's", kind = "OptionError")
  }
  # The mean, and then the mean moved by each column of the covariance's root.
  coef <- object$coef + cbind(0, object$root)
  linear <- linear_predictors(object$recipe, coef, newdata, offset, unseen)
  eta <- linear[, 1]
  variance <- rowSums((linear - eta)^2)
  fit <- setNames(on_scale(eta, object$family, type), rownames(linear))
  if (interval == "none") {
    return(fit)
  }
  if (interval == "prediction") {
    variance <- variance + error_variance(object, weights, length(eta))
  }
  reach <- qt(1 - alpha_of(level) / 2, object$df) * sqrt(variance)
  cbind(fit, on_scale(cbind(lwr = eta - reach, upr = eta + reach), object$family, type))
}

error_variance <- function(object, weights, n) {
  if (is.na(object$sigma)) {
    refuse("a ", object$family, " model has only confidence intervals", kind = "OptionError")
  }
  if (is.null(weights)) {
    if (object$weighted) {
      warning("The fit had weights, and the new rows are given weight 1.", call. = FALSE)
    }
    weights <- 1
  }
  if (!is.numeric(weights) || !length(weights) %in% c(1, n) || any(weights < 0, na.rm = TRUE)) {
    refuse("weights must be a number of at least 0 for each new row", kind = "DataError")
  }
  object$sigma^2 / weights
}

tidy.pyvarsel_average <- function(x, level = 0.95, ...) {
  no_more(...)
  terms <- names(x$probability)
  groups <- term_groups(x, level)$terms
  numbers <- rep(seq_along(groups), lengths(groups))
  data.frame(
    term = terms,
    probability = unname(x$probability),
    group = numbers[match(terms, unlist(groups))]
  )
}

summary.pyvarsel_average <- function(object, level = 0.95, ...) {
  no_more(...)
  terms <- tidy(object, level)
  others <- terms[is.na(terms$group) & terms$probability >= 0.005, c("term", "probability")]
  parts <- list(
    level = level,
    groups = term_groups(object, level),
    others = utils::head(others[order(-others$probability), ], 10)
  )
  shared <- unclass(object)[c("probability", "family", "response", "nobs", "notes")]
  structure(c(parts, shared), class = "summary.pyvarsel_average")
}

print.summary.pyvarsel_average <- function(x, ...) {
  cat(sprintf(
    "Average over %s models for %s: %d rows, %d terms, %.1f in a model on average\n\n",
    x$family,
    x$response,
    x$nobs,
    length(x$probability),
    sum(x$probability)
  ))
  claim <- paste("holds a true term with probability", x$level, "or more")
  if (nrow(x$groups)) {
    cat("Each group ", claim, "\n", sep = "")
    terms <- vapply(x$groups$terms, toString, "", width = 60)
    size <- lengths(x$groups$terms)
    print(data.frame(probability = round(x$groups$probability, 2), size, terms), right = FALSE)
  } else {
    cat("No group of correlated terms ", claim, ".\n", sep = "")
  }
  if (nrow(x$others)) {
    cat("\nThe likeliest terms in no group\n")
    x$others$probability <- round(x$others$probability, 2)
    print(x$others, row.names = FALSE)
  }
  print_notes(x$notes)
  invisible(x)
}

print.pyvarsel_average <- function(x, ...) {
  print(summary(x, ...))
  invisible(x)
}

plot.pyvarsel_average <- function(x, level = 0.95, ...) {
  terms <- tidy(x, level)
  grouped <- which(!is.na(terms$group))
  colours <- rep_len(c(BLUE, ORANGE, "seagreen", "purple", "brown"), nrow(terms))
  plot(
    terms$probability,
    type = "h",
    col = ifelse(is.na(terms$group), GREY, colours[terms$group]),
    ylim = c(0, 1.05),
    main = paste("Average over models, with the groups at", level),
    xlab = "term, by position",
    ylab = "probability of being in the model",
    ...
  )
  points(grouped, terms$probability[grouped], pch = 19, col = colours[terms$group[grouped]])
  ranked <- grouped[order(-terms$probability[grouped])]
  first <- utils::head(ranked[!duplicated(terms$group[ranked])], ROWS)
  if (length(first)) {
    labels <- shortened(terms$term[first])
    text(first, terms$probability[first], labels, pos = 3, cex = 0.7, xpd = NA)
  }
  invisible(x)
}
