# How factors become columns. As in terms(), the code 1 means contrasts and 2 indicators.

is_levelled <- function(frame) vapply(frame, function(v) is.factor(v) || is.logical(v), NA)

# The coding of candidates, which is Python's. A factor has contrasts only where the terms that
# must enter before it make up for that, so no order of the terms favours any of them.
candidate_codes <- function(model, frame) {
  codes <- attr(model, "factors")
  present <- codes > 0
  levelled <- is_levelled(frame)
  intercept <- attr(model, "intercept") == 1
  codes[present & levelled] <- if (intercept) 1L else 2L
  contained <- margins(model, seq_along(labels(model)))
  for (t in as.integer(names(contained))) {
    inner <- present[, contained[[as.character(t)]], drop = FALSE]
    led <- intercept || any(inner & levelled)
    all_but_one <- inner[, colSums(inner) == sum(present[, t]) - 1, drop = FALSE]
    for (v in which(present[, t] & levelled)) {
      codes[v, t] <- if (led && !all(all_but_one[v, ])) 1L else 2L
    }
  }
  codes
}

# The coding of lm(). Without an intercept one factor stands in for it: the first, unless that is
# to be tested and another is not.
model_codes <- function(model, frame, tested) {
  codes <- attr(model, "factors")
  if (attr(model, "intercept")) {
    return(codes)
  }
  cells <- which(codes > 0 & is_levelled(frame))
  stays <- attr(model, "order") == 1 & !names_of_terms(model) %in% tested
  replace(codes, utils::head(c(cells[stays[col(codes)[cells]]], cells), 1), 2L)
}

# The model matrix under `codes`, always with an intercept, so that R changes none of them.
built_matrix <- function(model, frame, codes) {
  if (length(labels(model))) {
    levels <- vapply(frame, function(v) if (is.logical(v)) 2L else nlevels(v), 0L)
    sizes <- ifelse(levels > 0, levels, vapply(frame, NCOL, 0L)) - (codes == 1 & levels > 0)
    widths <- exp(colSums(log(sizes) * (codes > 0)))
    bridge("check_size", list(n = nrow(frame), levels = as.list(levels), widths = as.list(widths)))
    attr(model, "factors")[] <- codes
  }
  attr(model, "intercept") <- 1L
  model.matrix(model, frame)
}
