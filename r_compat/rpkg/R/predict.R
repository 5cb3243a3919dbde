# Predictions, from the stored coefficients.

predict.pyvarsel_selection <- function(
  object,
  newdata = NULL,
  type = "response",
  offset = NULL,
  interval = c("none", "confidence", "prediction"),
  level = 0.95,
  se.fit = FALSE,
  weights = NULL,
  s = NULL,
  unseen = c("raise", "nan"),
  ...
) {
  no_more(...)
  type <- read_type(type, object$family)
  interval <- match.arg(interval)
  unseen <- match.arg(unseen)
  if (is.null(newdata) && !(is.null(offset) && is.null(s))) {
    refuse("offset and s belong to new rows; pass those too", kind = "OptionError")
  }
  if (!missing(level) && interval == "none" || !is.null(weights) && interval != "prediction") {
    refuse("level goes with an interval, and weights with one of prediction", kind = "OptionError")
  }
  if (se.fit || interval != "none") {
    if (!is.null(s)) {
      refuse("penalised coefficients give no standard errors or intervals", kind = "OptionError")
    }
    new <- if (!is.null(newdata)) new_rows(object$recipe, newdata, offset, unseen)
    return(with_spread(object, new, type, interval, 1 - alpha_of(level), se.fit, weights))
  }
  if (is.null(newdata)) {
    return(own_predictions(object, type))
  }
  at <- if (is.null(s)) object else at_lambda(object, s)
  if (!is.null(object$classes)) {
    return(class_predictions(object, at$coef, newdata, offset, type, unseen))
  }
  linear <- linear_predictors(at$recipe, at$coef, newdata, offset, unseen)
  values <- on_scale(linear, object$family, type)
  if (ncol(values) > 1) values else setNames(values[, 1], rownames(values))
}

# The model matrix `x` of new rows, their whole `offset`, and the `table` that they were read from.
new_rows <- function(recipe, newdata, offset, unseen) {
  if (recipe$needs_offset && is.null(offset)) {
    refuse("the fit took its offset as a vector, so new data needs offset =", kind = "DataError")
  }
  table <- new_table(recipe, newdata)
  new <- encode(recipe, table, unseen = unseen)
  if (!is.null(offset) && !length(offset) %in% c(1, nrow(new$x))) {
    refuse("offset must have one value for each new row", kind = "DataError")
  }
  x <- if (recipe$intercept) cbind(rep(1, nrow(new$x)), new$x) else new$x
  if (!is.null(recipe$means) && anyNA(x)) {
    x <- as.matrix(x)
    x[is.na(x)] <- recipe$means[col(x)[is.na(x)]]
  }
  table <- table[recipe$needs]
  if (any(new$unknown)) {
    table[new$unknown, ] <- NA
  }
  # As in Python, an offset given here stands in for the kind that the fit had.
  own <- rep_len(if (is.null(new$offset)) 0 else new$offset, nrow(x))
  shift <- if (is.null(offset)) own else c(offset) + own * recipe$needs_offset
  shift <- replace(rep_len(shift, nrow(x)), new$unknown, NA)
  list(x = x, offset = shift, own_offset = own, given = offset, table = table)
}

# One column for each column of `coef`.
linear_predictors <- function(recipe, coef, newdata, offset, unseen) {
  new <- new_rows(recipe, newdata, offset, unseen)
  if (length(attr(coef, "absent"))) {
    new$x[, attr(coef, "absent")] <- 0
  }
  rownames(new$x) <- rownames(if (is.list(newdata)) new$table else newdata)
  as.matrix(new$x %*% coef) + new$offset
}

# The mean prediction of multinomial models, whose coefficients are the columns of `coef`.
class_predictions <- function(object, coef, newdata, offset, type, unseen) {
  if (!is.null(offset)) {
    not_for(object, "offset")
  }
  others <- length(object$classes) - 1
  wide <- matrix(coef, NROW(coef) / others, NCOL(coef) * others)
  linear <- linear_predictors(object$recipe, wide, newdata, NULL, unseen)
  each <- lapply(split(seq_len(ncol(wide)), gl(NCOL(coef), others)), function(own) {
    on_class_scale(linear[, own, drop = FALSE], object$classes, type)
  })
  values <- Reduce(`+`, each) / length(each)
  if (type == "class") likeliest(values) else values
}

# The predictions for the rows of the fit.
own_predictions <- function(fit, type) {
  linear <- in_rows(fit, fit$refit$linear)
  if (is.null(fit$classes)) {
    return(on_scale(linear, fit$family, type))
  }
  values <- on_class_scale(linear, fit$classes, type)
  if (type == "class") likeliest(values) else values
}
