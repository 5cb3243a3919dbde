# Methods for a selection. Only the intervals need Python.

coef.pyvarsel_selection <- function(object, s = NULL, complete = TRUE, ...) {
  no_more(...)
  if (is.null(s)) {
    coef <- estimates(object)
    if (is.null(object$classes)) {
      return(coef[complete | !is.na(coef)])
    }
    labels <- list(object$classes[-1], column_labels(object))
    coef <- matrix(coef, length(labels[[1]]), byrow = TRUE, dimnames = labels)
    return(coef[, complete | !is.na(coef[1, ]), drop = FALSE])
  }
  coef <- at_lambda(object, s)$coef
  coef <- coef[rowSums(coef != 0) > 0 | seq_len(nrow(coef)) <= object$intercept, , drop = FALSE]
  if (length(s) > 1) coef else setNames(coef[, 1], rownames(coef))
}

estimates <- function(fit) replace(fit$coef, names(fit$coef) %in% fit$aliased, NA)

formula.pyvarsel_selection <- function(x, ...) {
  only("env", ...) # which as.formula() passes, and uses only for a formula that has none
  x$recipe$formula
}

nobs.pyvarsel_selection <- function(object, ...) {
  only("use.fallback", ...)
  if (object$family == "cox") object$glance$nevent else object$nobs # as for a coxph
}

glance.pyvarsel_selection <- function(x, ...) {
  no_more(...)
  x$glance
}

confint.pyvarsel_selection <- function(object, parm, level = 0.95, method = NULL, ...) {
  no_more(...)
  bounds <- as.matrix(with_intervals(object, level, method)[c("conf.low", "conf.high")])
  dimnames(bounds) <- list(names(object$coef), percentages(level))
  if (missing(parm)) bounds else bounds[parm, , drop = FALSE]
}

# The intervals, and the tests that they invert.
with_intervals <- function(fit, level, method) {
  if (fit$penalised) {
    refuse(fit$caveat, kind = "OptionError")
  }
  options <- list(alpha = alpha_of(level), method = if (is.null(method)) fit$intervals else method)
  on_refit("conf_int", fit, fit$refit$x, options)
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
  table$estimate <- unname(estimates(x))
  if (conf.int) {
    columns <- c("statistic", "p.value", "conf.low", "conf.high")
    table[columns] <- with_intervals(x, conf.level, method)[columns]
  }
  if (exponentiate) {
    ratios <- intersect(c("estimate", "conf.low", "conf.high"), names(table))
    table[ratios] <- exp(table[ratios])
  }
  if (!is.null(x$classes)) {
    labels <- column_labels(x)
    table$term <- rep_len(labels, nrow(table))
    table <- cbind(y.level = rep(as.character(x$classes[-1]), each = length(labels)), table)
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

summary.pyvarsel_selection <- function(object, trace = FALSE, ...) {
  no_more(...)
  table <- tidy(object)
  table <- as.matrix(table[names(table) %in% c("estimate", "std.error", "statistic", "p.value")])
  test <- if (object$family == "gaussian" || isTRUE(is.finite(object$test_df))) "t" else "z"
  headings <- c("Estimate", "Std. Error", paste(test, "value"), sprintf("Pr(>|%s|)", test))
  dimnames(table) <- list(names(object$coef), headings[seq_len(ncol(table))])
  parts <- list(fit = object, coefficients = table, trace = trace)
  structure(parts, class = "summary.pyvarsel_selection")
}

print.summary.pyvarsel_selection <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  no_more(...)
  fit <- x$fit
  adjusted <- fit$tidy$p.adjusted
  print_heading(fit)
  if (nrow(x$coefficients)) {
    cat("\nCoefficients:\n")
    if (fit$penalised) {
      print(x$coefficients, digits = digits)
    }
    if (!fit$penalised) {
      table <- x$coefficients
      if (!is.null(adjusted)) {
        table <- cbind(table[, 1:3, drop = FALSE], p.adjusted = adjusted)
      }
      if (fit$family == "cox") {
        table <- cbind("Hazard ratio" = exp(table[, 1]), table)
        table <- table[, c(2, 1, 3:5), drop = FALSE]
      }
      printCoefmat(
        table,
        digits,
        signif.stars = FALSE,
        cs.ind = match(c("Estimate", "Std. Error"), colnames(table)),
        tst.ind = ncol(table) - 1,
        has.Pvalue = TRUE,
        P.values = TRUE
      )
    }
  }
  cat("\n")
  print(fit$glance, digits = digits, row.names = FALSE)
  rivals <- Filter(length, fit$rivals)
  if (length(rivals)) {
    cat("\nRivals, which would fit nearly as well in a term's place:\n")
    listed <- vapply(rivals, function(others) toString(encodeString(others), width = 70), "")
    writeLines(paste0("  ", encodeString(names(rivals)), ": ", listed))
  }
  path <- fit$path
  if (fit$penalised) {
    path <- path[path$lambda >= min(fit$details$lambda, max(path$lambda)), ]
  }
  if (nrow(path) && (x$trace || is.null(adjusted))) {
    shown <- if (x$trace) fit$path else utils::tail(path, 12)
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
    " rows",
    if (fit$family == "cox") paste(",", fit$glance$nevent, "events"),
    "\n",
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
