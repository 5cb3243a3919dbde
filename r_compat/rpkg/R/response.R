# Responses of two columns: a survival time with its status, or successes with failures.

# `formula` in an environment that has Surv() and strata(), also if survival is not attached.
with_survival <- function(formula) {
  env <- environment(formula)
  wanted <- intersect(c("Surv", "strata"), called(formula[[2]], formula[[3]]))
  absent <- Filter(function(name) !exists(name, env, mode = "function"), wanted)
  if (length(absent)) {
    require_package("survival", paste0(absent[1], "()"))
    environment(formula) <- list2env(mget(absent, asNamespace("survival")), parent = env)
  }
  formula
}

# The values of the left side. Surv() would only warn of a third status, and lose those rows.
response_of <- function(formula, data) {
  left <- formula[[2]]
  require_a_column(left, data)
  withCallingHandlers(eval(left, data, environment(formula)), warning = function(w) {
    if (is.call(call <- conditionCall(w)) && function_name(call) == "Surv") {
      refuse(deparse1(call), " says: ", conditionMessage(w), ". ", STATUS, kind = "DataError")
    }
    invokeRestart("muffleWarning") # the model frame gives it again
  })
}

STATUS <- paste(
  "Only right censoring is supported, with one kind of event: a status of 0 and 1, or 1 and 2,",
  "or a condition, as in Surv(time, status == 2)"
)

# The family, which a Surv implies.
family_of <- function(y, family) {
  if (!inherits(y, "Surv")) {
    return(family)
  }
  if (!identical(type <- attr(y, "type"), "right")) {
    what <- if (grepl("counting", type)) "start and stop times" else paste("the type", quoted(type))
    refuse("the Surv has ", what, ". ", STATUS, kind = "DataError")
  }
  if (!is.null(attr(y, "strata"))) {
    refuse("give the strata in a formula, as strata(centre)", kind = "DataError")
  }
  if (is.null(family)) "cox" else family
}

# The columns of a Cox model's response. As in glmnet, they may be named time and status.
time_and_status <- function(y) {
  if (setequal(colnames(y), c("time", "status"))) match(c("time", "status"), colnames(y)) else 1:2
}

# The left side as coxph() needs it.
as_surv_call <- function(left, y) {
  if (inherits(y, "Surv")) {
    return(left)
  }
  is_bound <- is.call(left) && operator(left) == "cbind" && length(left) == 3
  parts <- if (is_bound) {
    unname(as.list(left)[-1])
  } else {
    lapply(c(1, 2), function(j) bquote(.(left)[, .(j)]))
  }
  as.call(c(quote(survival::Surv), parts[time_and_status(y)]))
}

# The `columns` of `data` that repeat a column of the response `y`, or are a Surv themselves.
repeats_of <- function(y, data, columns) {
  if (NCOL(y) != 2 || !is.numeric(y)) {
    return(character())
  }
  parts <- lapply(1:2, function(j) as.double(unclass(y)[, j]))
  if (inherits(y, "Surv")) {
    parts[[3]] <- parts[[2]] + 1 # the status as 1 and 2
  }
  repeats <- function(column) {
    is_number <- is.numeric(column) || is.logical(column)
    inherits(column, "Surv") || is_number && any(vapply(parts, identical, NA, as.double(column)))
  }
  names(Filter(repeats, .subset(data, columns)))
}

# What Python needs of a response. One that is not numeric goes as codes and levels.
response_for_python <- function(y, family) {
  if (is.matrix(y) && ncol(y) == 2 && (is.numeric(y) || is.logical(y))) {
    order <- if (identical(family, "cox")) time_and_status(y) else 1:2
    return(list(
      y = matrix(as.double(unclass(y)[, order]), ncol = 2),
      survival = inherits(y, "Surv")
    ))
  }
  if (!is.atomic(y) || NCOL(y) != 1) {
    refuse(
      "the response must be a single column, or two of numbers: successes and failures, or a time ",
      "and a status",
      kind = "DataError"
    )
  }
  if (is.character(y) || is.logical(y)) {
    y <- factor(y)
  }
  list(y = as_numbers(y), levels = if (is.factor(y)) as.list(levels(y)))
}
