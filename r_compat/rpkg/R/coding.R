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
    attr(model, "factors")[] <- codes
    sizes <- lapply(term_sizes(frame, codes), as.list)
    bridge("check_size", c(list(n = nrow(frame)), sizes))
  }
  attr(model, "intercept") <- 1L
  model_matrix(model, frame)
}

# Each variable's `levels`, each term's `widths`, and how many of its columns a row can be in.
term_sizes <- function(frame, codes) {
  levels <- vapply(frame, function(v) if (is.logical(v)) 2L else nlevels(v), 0L)
  sizes <- ifelse(levels > 0, levels, vapply(frame, NCOL, 0L)) - (codes == 1 & levels > 0)
  own <- vapply(frame, function(v) is.ordered(v) || !is.null(attr(v, "contrasts")), NA)
  treated <- !own & getOption("contrasts")[[1]] == "contr.treatment"
  indicates <- levels > 0 & (codes == 2 | treated)
  product <- function(among) round(exp(colSums(log(sizes) * among)))
  list(levels = levels, widths = product(codes > 0), per_row = product(codes > 0 & !indicates))
}

# As model.matrix(), but sparse if its factors make at `least` so many zeros. Fewer take less time
# to write than Matrix takes to load.
model_matrix <- function(model, frame, contrasts = NULL, least = 2e7) {
  if (!length(labels(model)) || !any(is_levelled(frame))) {
    return(model.matrix(model, frame, contrasts))
  }
  codes <- model_codes(model, frame, NULL)
  sizes <- term_sizes(frame, codes)
  if (nrow(frame) * sum(sizes$widths - sizes$per_row) < least) {
    return(model.matrix(model, frame, contrasts))
  }
  blocks <- lapply(seq_len(ncol(codes)), function(t) {
    used <- which(codes[, t] > 0)
    given <- lapply(names(frame)[used], function(name) contrasts[[name]])
    sparse_term(Map(coded_variable, frame[used], codes[used, t], given))
  })
  ones <- matrix(1, attr(model, "intercept"), nrow(frame))
  x <- Matrix::t(do.call(rbind, c(list(ones), blocks)))
  first <- model.matrix(model, frame[1, , drop = FALSE], contrasts)
  colnames(x) <- colnames(first)
  structure(x, assign = attr(first, "assign"), contrasts = attr(first, "contrasts"))
}

# A variable's columns, transposed and with zeros in the rows that it is `missing` from.
coded_variable <- function(variable, code, given) {
  missing <- !complete.cases(variable)
  if (is.logical(variable)) {
    variable <- factor(variable, c(FALSE, TRUE))
  }
  if (!is.factor(variable)) {
    values <- t(replace(unclass(as.matrix(variable)), missing, 0))
    return(list(values = as_sparse(values), missing = missing))
  }
  if (!is.null(given)) {
    contrasts(variable) <- given
  }
  codes <- replace(as.integer(variable), missing, 1L)
  coding <- as_sparse(t(contrasts(variable, code == 1)))
  list(values = coding[, codes, drop = FALSE], missing = missing)
}

# The product of some coded variables, with NA throughout a row that any of them lacks.
sparse_term <- function(variables) {
  values <- Reduce(Matrix::KhatriRao, rev(lapply(variables, `[[`, "values")))
  missing <- which(Reduce(`|`, lapply(variables, `[[`, "missing")))
  at <- expand.grid(seq_len(nrow(values)), missing)
  values + Matrix::sparseMatrix(at[[1]], at[[2]], x = rep(NA_real_, nrow(at)), dims = dim(values))
}

as_sparse <- function(x) {
  at <- which(x != 0, arr.ind = TRUE)
  Matrix::sparseMatrix(at[, 1], at[, 2], x = as.double(x[at]), dims = dim(x))
}
