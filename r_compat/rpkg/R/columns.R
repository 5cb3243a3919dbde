# Text, factors and labelled codes are read by Python's rules, so that both languages agree on
# what is a number, a date, a level or an identifier.

is_labelled <- function(column) inherits(column, "haven_labelled")

is_worded <- function(column) {
  is.null(dim(column)) && (is.character(column) || is.factor(column) || is_labelled(column))
}

# As `read_columns`, for the `terms` of a formula. Within an expression, labelled codes are codes.
read_table <- function(data, formula, terms, used, options) {
  left <- formula[[2]]
  alone <- vapply(Filter(is.name, do.call(c, term_variables(terms$model))), as.character, "")
  candidates <- intersect(c(terms$names[terms$plain], alone), names(data))
  found <- read_columns(data, candidates, term_columns(formula, options$scope), used)
  response <- intersect(if (is.name(left)) as.character(left), names(data))
  others <- setdiff(intersect(all.vars(terms$model), names(data)), c(candidates, response))
  coded <- Filter(is_labelled, .subset(data, others))
  found$data[names(coded)] <- reread(coded)
  found$data[response] <- lapply(.subset(data, response), read_response, options$family)
  found
}

# Value labels name the classes of a binomial or multinomial response. Any other is its codes.
read_response <- function(y, family) {
  if (!is_worded(y) || is.factor(y)) {
    return(y)
  }
  reread(list(y = y), labels = any(family %in% c("binomial", "quasibinomial", "multinomial")))$y
}

# The `data` with its columns `candidates` as read, those that were `changed`, the `identifiers`
# among those that the formula has not `named`, and `notes`. `used` flags the rows in use.
read_columns <- function(data, candidates, named, used) {
  if (is.null(python$telling_names)) {
    python$telling_names <- bridge("telling_names")
  }
  asked <- Filter(is_worded, .subset(data, candidates))
  telling <- Filter(is.numeric, .subset(data, intersect(candidates, python$telling_names)))
  telling <- Filter(is.vector, telling)
  asked[names(telling)] <- telling
  if (!length(asked)) {
    return(list(data = data))
  }
  question <- list(
    columns = lapply(asked, described),
    named = as.list(intersect(named, names(asked))),
    rows = as_numbers(used)
  )
  answer <- bridge("read_columns", question)
  left_out <- valid_text(names(asked)) %in% answer$identifiers
  read <- Map(as_read, asked[!left_out], answer$columns)
  changed <- names(read)[!as.logical(Map(identical, read, asked[!left_out]))]
  data[changed] <- read[changed]
  list(data = data, changed = changed, identifiers = names(asked)[left_out], notes = answer$notes)
}

# `columns` as numbers, or as factors if they have `levels`. Value labels count only if `labels`.
reread <- function(columns, levels = list(), labels = names(columns) %in% names(levels)) {
  if (!length(columns)) {
    return(columns)
  }
  question <- list(
    columns = Map(described, columns, labels),
    levels = as_dict(lapply(levels, as.list))
  )
  Map(as_read, columns, bridge("read_new_columns", question), levels[names(columns)])
}

distinct_values <- function(column) {
  if (is.factor(column)) levels(column) else setdiff(as.vector(unclass(column)), NA)
}

codes_of <- function(column) {
  if (is.factor(column)) as.integer(column) else match(unclass(column), distinct_values(column))
}

described <- function(column, labels = TRUE) {
  values <- distinct_values(column)
  if (is.factor(column)) {
    values <- make.unique(replace(values, is.na(values), "<NA>"))
  }
  given <- list(
    labelled = if (labels) unname(attr(column, "labels", exact = TRUE)),
    labels = if (labels) names(attr(column, "labels", exact = TRUE)),
    na_values = attr(column, "na_values"),
    na_range = attr(column, "na_range")
  )
  c(
    list(
      values = if (length(values) > 1) values else as.list(values),
      codes = as_numbers(codes_of(column)),
      is_factor = is.factor(column)
    ),
    if (is_labelled(column)) lapply(without_null(given), as.list)
  )
}

# A factor keeps its order and contrasts, and text is left for R to sort. Only levels that
# Python found to be the same are merged, or spelt as the `known` ones.
as_read <- function(column, reading, known = NULL) {
  codes <- codes_of(column)
  if (!is.null(reading$numbers)) {
    return(if (is_worded(column)) reading$numbers[codes] else column)
  }
  if (is_labelled(column) || !is.null(known)) {
    levels <- replace(reading$levels, seq_along(known), known)
    return(factor(levels[reading$places[codes]], levels))
  }
  places <- reading$places
  if (!anyDuplicated(places, incomparables = NA)) {
    return(column)
  }
  values <- distinct_values(column)
  merged <- ifelse(is.na(places), values, values[match(places, places)])
  if (is.factor(column)) `levels<-`(column, merged) else merged[codes]
}

# New rows, read as the fit's were. Python is needed only for labels, and for text that is not
# simply a level that the fit knows.
as_fitted <- function(data, recipe) {
  levels <- recipe$levels[intersect(names(recipe$levels), recipe$needs)]
  puzzling <- function(column, name) {
    if (is_labelled(column) || !is_worded(column)) {
      return(is_labelled(column))
    }
    if (name %in% names(levels)) {
      return(anyNA(iconv(setdiff(distinct_values(column), levels[[name]]), "UTF-8", "ASCII")))
    }
    name %in% recipe$from_text && is.character(column)
  }
  names <- recipe$needs[as.logical(Map(puzzling, data[recipe$needs], recipe$needs))]
  data[names] <- reread(as.list(data[names]), levels[intersect(names(levels), names)])
  data
}
