# A matrix in a formula offers each of its columns, as x[, 1] or x[, "gene1"]. A basis, such as
# that of poly(), has a class of its own and stays whole.
is_spreadable <- function(column) {
  is.matrix(column) && is.numeric(column) && ncol(column) > 1 && all(oldClass(column) == "AsIs")
}

# For each matrix that is a term of `model`, and part of no other term, the calls of its columns.
matrix_columns <- function(model, data) {
  variables <- term_variables(model)
  is_main <- vapply(variables, function(v) length(v) == 1 && is.name(v[[1]]), NA)
  elsewhere <- unlist(lapply(do.call(c, variables[!is_main]), all.vars))
  names <- setdiff(intersect(names_of_terms(model)[is_main], names(data)), elsewhere)
  wide <- Filter(is_spreadable, .subset(data, names))
  Map(column_calls, wide, names(wide))
}

column_calls <- function(matrix, name) {
  keys <- colnames(matrix)
  if (is.null(keys) || anyDuplicated(keys) || anyNA(keys) || !all(nzchar(keys))) {
    keys <- as.double(seq_len(ncol(matrix)))
  }
  calls <- lapply(keys, function(key) bquote(.(as.name(name))[, .(key)]))
  setNames(calls, vapply(calls, deparse1, ""))
}

# `data` with a column for each of those `calls`.
with_columns <- function(data, calls) {
  values <- lapply(calls, function(call) {
    as.vector(eval(call, .subset(data, all.vars(call)), baseenv()))
  })
  structure(c(data, values), row.names = .row_names_info(data, 0L), class = "data.frame")
}
