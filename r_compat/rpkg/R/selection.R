# Methods for a selection. Only the intervals need Python.

coef.pyvarsel_selection <- function(object, s = NULL, complete = TRUE, ...) {
  no_more(...)
  if (is.null(s)) {
    aliased <- names(object$coef) %in% object$aliased
    return(replace(object$coef, aliased, NA)[complete | !aliased])
  }
  coef <- at_lambda(object, s)$coef
  coef <- coef[rowSums(coef != 0) > 0 | seq_len(nrow(coef)) <= object$intercept, , drop = FALSE]
  if (length(s) > 1) coef else setNames(coef[, 1], rownames(coef))
}

formula.pyvarsel_selection <- function(x, ...) {
  only("env", ...) # which as.formula() passes, and uses only for a formula that has none
  x$recipe$formula
}

nobs.pyvarsel_selection <- function(object, ...) {
  only("use.fallback", ...)
  object$nobs
}

glance.pyvarsel_selection <- function(x, ...) {
  no_more(...)
  x$glance
}

confint.pyvarsel_selection <- function(object, parm, level = 0.95, method = NULL, ...) {
  no_more(...)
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

tidy.pyvarsel_selection <- function(
  x,
  conf.int = FALSE,
  conf.level = 0.95,
  method = NULL,
  exponentiate = FALSE,
  ...
) {
  no_more(...)
  table <- x$tidy
  table$estimate <- unname(coef(x))
  if (conf.int) {
    bounds <- unname(confint(x, level = conf.level, method = method))
    table[c("conf.low", "conf.high")] <- list(bounds[, 1], bounds[, 2])
  }
  if (exponentiate) {
    ratios <- intersect(c("estimate", "conf.low", "conf.high"), names(table))
    table[ratios] <- exp(table[ratios])
  }
  table
}

print.pyvarsel_selection <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  no_more(...)
  print_heading(x)
  if (length(x$coef)) {
    cat("\nCoefficients:\n")
    print(coef(x), digits = digits)
  }
  print_notes(x$notes)
  invisible(x)
}

summary.pyvarsel_selection <- function(object, ...) {
  no_more(...)
  table <- tidy(object)
  table <- as.matrix(table[names(table) %in% c("estimate", "std.error", "statistic", "p.value")])
  test <- if (object$family == "gaussian" || length(dispersion(object))) "t" else "z"
  headings <- c("Estimate", "Std. Error", paste(test, "value"), sprintf("Pr(>|%s|)", test))
  dimnames(table) <- list(names(object$coef), headings[seq_len(ncol(table))])
  structure(list(fit = object, coefficients = table), class = "summary.pyvarsel_selection")
}

print.summary.pyvarsel_selection <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  no_more(...)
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
  text <- valid_text(text)
  long <- nchar(text) > limit
  replace(text, long, paste0(substr(text[long], 1, limit - 3), "..."))
}
