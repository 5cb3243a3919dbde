# Methods for a selection. Only the intervals need Python.

coef.pyvarsel_selection <- function(object, ...) {
  replace(object$coef, names(object$coef) %in% object$aliased, NA)
}

formula.pyvarsel_selection <- function(x, ...) x$recipe$formula

nobs.pyvarsel_selection <- function(object, ...) object$nobs

fitted.pyvarsel_selection <- function(object, ...) predict(object)

residuals.pyvarsel_selection <- function(object, ...) object$refit$y - fitted(object)

glance.pyvarsel_selection <- function(x, ...) x$glance

predict.pyvarsel_selection <- function(
  object,
  newdata = NULL,
  type = c("response", "link"),
  offset = NULL,
  ...
) {
  no_more(...)
  type <- match.arg(type)
  if (!is.null(newdata)) {
    values <- predictions(object$recipe, object$coef, object$family, newdata, offset, type)
    return(setNames(values[, 1], rownames(newdata)))
  }
  if (!is.null(offset)) {
    refuse("offset belongs to new rows; pass those too", kind = "OptionError")
  }
  rows <- rownames(object$inputs$data)[object$rows]
  setNames(on_scale(object$refit$linear, object$family, type), rows)
}

# glmnet's `newx`, if it were ignored, would give the fitted values without a word.
no_more <- function(...) {
  if (...length()) {
    refuse("unused argument ", quoted(as.character(...names())), kind = "OptionError")
  }
}

confint.pyvarsel_selection <- function(object, parm, level = 0.95, method = NULL, ...) {
  if (object$penalised) {
    refuse(object$caveat, kind = "OptionError")
  }
  options <- list(
    alpha = alpha_of(level),
    method = if (is.null(method)) object$intervals else method
  )
  bounds <- on_refit("conf_int", object, object$refit$x, options)
  dimnames(bounds) <- list(names(object$coef), percentages(level))
  if (missing(parm)) bounds else bounds[parm, , drop = FALSE]
}

alpha_of <- function(level) {
  if (!is.numeric(level) || !isTRUE(level > 0 & level < 1)) {
    refuse("level must be a number between 0 and 1; got ", toString(level), kind = "OptionError")
  }
  1 - level
}

percentages <- function(level) {
  paste(format(50 * (1 + c(-level, level)), trim = TRUE, digits = 3), "%")
}

tidy.pyvarsel_selection <- function(x, conf.int = FALSE, conf.level = 0.95, method = NULL, ...) {
  table <- x$tidy
  table$estimate <- unname(coef(x))
  if (conf.int) {
    bounds <- unname(confint(x, level = conf.level, method = method))
    table[c("conf.low", "conf.high")] <- list(bounds[, 1], bounds[, 2])
  }
  table
}

as_lm <- function(fit) {
  if (!inherits(fit, "pyvarsel_selection")) {
    refuse("fit must be the result of a selector")
  }
  if (fit$imputed) {
    refuse("lm() cannot repeat a fit in which means stood in for missing values")
  }
  gaussian <- fit$family == "gaussian"
  data <- fit$inputs$data
  left <- formula(fit)[[2]]
  if (is.name(left) && is.character(data[[left]])) {
    data[[left]] <- factor(data[[left]])
  }
  inputs <- list2env(without_null(list(
    data = data,
    subset = if (!all(fit$rows)) fit$rows,
    weights = fit$inputs$weights,
    offset = fit$inputs$offset,
    contrasts = if (length(fit$recipe$contrasts)) fit$recipe$contrasts
  )))

  # The call carries its inputs in an environment, so that it prints short and update() works.
  call <- call(if (gaussian) "lm" else "glm", formula = formula(fit))
  if (!gaussian) {
    call$family <- as.name(fit$family)
  }
  for (name in ls(inputs)) {
    call[[name]] <- call("$", inputs, as.name(name))
  }
  eval(call)
}

print.pyvarsel_selection <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  print_heading(x)
  if (length(x$coef)) {
    cat("\nCoefficients:\n")
    print(coef(x), digits = digits)
  }
  print_notes(x$notes)
  invisible(x)
}

summary.pyvarsel_selection <- function(object, ...) {
  table <- as.matrix(tidy(object)[-1])
  test <- if (object$family == "gaussian") "t" else "z"
  headings <- c("Estimate", "Std. Error", paste(test, "value"), sprintf("Pr(>|%s|)", test))
  dimnames(table) <- list(names(object$coef), headings[seq_len(ncol(table))])
  structure(list(fit = object, coefficients = table), class = "summary.pyvarsel_selection")
}

print.summary.pyvarsel_selection <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  fit <- x$fit
  print_heading(fit)
  if (nrow(x$coefficients)) {
    cat("\nCoefficients:\n")
    if (fit$penalised) {
      print(x$coefficients, digits = digits)
    }
    if (!fit$penalised) printCoefmat(x$coefficients, digits = digits, signif.stars = FALSE)
  }
  cat("\n")
  print(fit$glance, digits = digits, row.names = FALSE)
  path <- fit$path
  if (fit$penalised) {
    path <- path[path$lambda >= min(fit$details$lambda, max(path$lambda)), ]
  }
  if (nrow(path)) {
    shown <- utils::tail(path, 12)
    cat("\nPath (", nrow(shown), " of ", nrow(fit$path), " steps):\n", sep = "")
    text <- vapply(shown, is.character, NA)
    shown[text] <- lapply(shown[text], shortened)
    print(shown, digits = digits, row.names = FALSE)
  }
  print_notes(c(fit$notes, fit$caveat))
  invisible(x)
}

print_heading <- function(fit) {
  family <- if (fit$family != "gaussian") paste0(" (", fit$family, ")")
  cat(
    fit$method,
    family,
    ": ",
    length(fit$selected),
    " of ",
    fit$n_candidates,
    " terms, ",
    fit$nobs,
    " rows\n",
    fit$formula,
    "\n",
    sep = ""
  )
}

print_notes <- function(notes) {
  if (length(notes)) writeLines(c("", strwrap(paste("-", encodeString(notes)), exdent = 2)))
}

shortened <- function(text, limit = 30) {
  long <- nchar(text) > limit
  replace(text, long, paste0(substr(text[long], 1, limit - 3), "..."))
}
