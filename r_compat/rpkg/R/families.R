# Between Python's names for the families and R's own models.

# The families that glm() fits, each with the only link that it takes here.
GLM_FAMILIES <- list(
  gaussian = quote(gaussian),
  binomial = quote(binomial),
  poisson = quote(poisson),
  quasibinomial = quote(quasibinomial),
  quasipoisson = quote(quasipoisson),
  gamma = quote(Gamma(link = "log"))
)

as_family <- function(family) if (is.function(family)) family() else family

glm_family <- function(name) as_family(eval(GLM_FAMILIES[[name]]))

family_name <- function(family) {
  if (identical(family, gamma)) {
    return("gamma")
  }
  family <- if (identical(family, "Gamma")) Gamma() else as_family(family)
  if (!inherits(family, "family")) {
    return(family)
  }
  name <- tolower(family$family)
  if (!name %in% names(GLM_FAMILIES) || family$link != glm_family(name)$link) {
    refuse(
      "family must be gaussian, binomial, poisson, quasibinomial or quasipoisson with its default ",
      'link, Gamma(link = "log"), "cox" or "multinomial"; got ',
      family$family,
      " with the ",
      family$link,
      " link",
      kind = "OptionError"
    )
  }
  name
}

# The name of the R function that fits the model.
fitter <- function(fit) {
  is_lm <- fit$family == "gaussian" && !isTRUE(fit$inputs$from_glm)
  switch(fit$family, cox = "coxph", multinomial = "multinom", if (is_lm) "lm" else "glm")
}

# That function, as a call spells it.
fitting_function <- function(fit) {
  name <- fitter(fit)
  package <- switch(name, coxph = "survival", multinom = "nnet")
  if (is.null(package)) {
    return(as.name(name))
  }
  require_package(package, paste("this method of a", fit$family, "model"))
  call("::", as.name(package), as.name(name))
}

require_package <- function(package, wanted) {
  if (!requireNamespace(package, quietly = TRUE)) {
    refuse(wanted, " needs ", package, ': install.packages("', package, '")')
  }
}

# Whether the likelihood ties rows or classes together, so that glm() cannot fit it.
is_joint <- function(fit) !fit$family %in% names(GLM_FAMILIES)

not_for <- function(fit, wanted, advice = NULL) {
  refuse("a ", fit$family, " model has no ", wanted, advice, kind = "OptionError")
}

# A multinomial model has these coefficients for each class but the first, class by class.
by_class <- function(labels, classes) {
  if (is.null(classes)) {
    return(labels)
  }
  paste0(rep(classes[-1], each = length(labels)), ":", labels, recycle0 = TRUE)
}

# The labels of the columns of the model matrix.
column_labels <- function(fit) {
  if (is.null(fit$classes)) {
    return(names(fit$coef))
  }
  count <- length(fit$coef) / (length(fit$classes) - 1)
  substring(names(fit$coef)[seq_len(count)], nchar(by_class("", fit$classes)[1]) + 1)
}

# A prediction's `type`, among those that the family has. A Cox model has no scale but the link's.
read_type <- function(type, family) {
  own <- switch(family, cox = c("lp", "risk"), multinomial = c("probs", "class"))
  known <- c("response", "link", own)
  found <- if (is.character(type) && length(type) == 1) pmatch(type, known)
  if (!isTRUE(found > 0)) {
    advice <- if (family == "cox") "; survfit(as_lm(fit), newdata) gives survival curves"
    refuse("type must be one of ", quoted(known), advice, kind = "OptionError")
  }
  switch(known[found], lp = "link", probs = "response", known[found])
}

on_scale <- function(linear, family, type) {
  if (type == "risk") {
    return(exp(linear))
  }
  if (type != "link" && family != "cox" && length(linear)) {
    linear[] <- glm_family(family)$linkinv(linear)
  }
  linear
}

# From a column of log odds for each class but the first.
on_class_scale <- function(linear, classes, type) {
  colnames(linear) <- classes[-1]
  if (type == "link") {
    return(linear)
  }
  linear <- cbind(numeric(nrow(linear)), linear)
  odds <- exp(linear - linear[cbind(seq_len(nrow(linear)), max.col(linear, "first"))])
  colnames(odds) <- classes
  odds / rowSums(odds)
}

likeliest <- function(probabilities) {
  classes <- colnames(probabilities)
  factor(classes[max.col(probabilities, "first")], classes)
}
