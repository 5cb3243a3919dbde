# The effect of one treatment, among many possible controls.

treatment_effect <- function(
  formula,
  data = NULL,
  y = NULL,
  treatment = NULL,
  keep = NULL,
  weights = NULL,
  offset = NULL,
  missing = NULL,
  subset = NULL,
  na.action = NULL,
  cluster = NULL
) {
  if (is.null(treatment)) {
    refuse("treatment must be the name of one term", kind = "OptionError")
  }
  given <- read_arguments(environment(), parent.frame())
  structure(run("treatment_effect", given), class = "pyvarsel_effect")
}

coef.pyvarsel_effect <- function(object, ...) {
  no_more(...)
  setNames(object$estimate, object$term)
}

confint.pyvarsel_effect <- function(object, parm, level = 0.95, ...) {
  no_more(...)
  ends <- object$estimate + c(1, -1) * qt(alpha_of(level) / 2, object$df) * object$se
  bounds <- matrix(ends, 1, dimnames = list(object$term, percentages(level)))
  if (missing(parm)) bounds else bounds[parm, , drop = FALSE]
}

tidy.pyvarsel_effect <- function(x, conf.level = 0.95, ...) {
  no_more(...)
  table <- list2DF(x$tidy)
  table[c("conf.low", "conf.high")] <- as.list(confint(x, level = conf.level))
  table
}

print.pyvarsel_effect <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  no_more(...)
  cat("Effect on ", x$response, ", from ", x$nobs, " rows\n", sep = "")
  print(tidy(x), digits = digits, row.names = FALSE)
  controls <- if (length(x$controls)) toString(encodeString(x$controls)) else "none"
  writeLines(strwrap(paste("Controls:", controls), exdent = 2))
  print_notes(x$notes)
  invisible(x)
}
