# Time each function of the R package, and print lines of function,interface,shape,seconds.
#
#   Rscript benchmarks/interfaces.R FILE N P [FUNCTION ...]
#
# FILE holds N rows by P + 1 columns of float64 in column-major order, the response first.
# Functions go by their Python names. Each figure is the fastest of up to 15 calls, after one that
# is not timed. A function that refuses the shape prints no line.

library(pyvarsel)

arguments <- commandArgs(trailingOnly = TRUE)
n <- as.numeric(arguments[2])
p <- as.numeric(arguments[3])
if (!isTRUE(file.size(arguments[1]) == 8 * n * (p + 1))) {
  stop("FILE must hold N x (P + 1) doubles")
}
source <- file(arguments[1], "rb")
y <- readBin(source, "double", n)
x <- readBin(source, "double", n * p)
close(source)
dim(x) <- c(n, p)
colnames(x) <- paste0("x", seq_len(p) - 1) # as in Python
data <- data.frame(y, x)

functions <- list(
  screen = screen_terms,
  sis_ael = sis_ael,
  isis_ael = isis_ael,
  r2_select = r2_select,
  step = function(...) stepwise(..., direction = "forward", k = log(n), max_terms = 20),
  lasso = function(...) lasso(..., seed = 0),
  model_average = function(...) model_average(..., seed = 0),
  treatment_effect = function(...) treatment_effect(..., treatment = "x1"),
  explained_variation = explained_variation,
  el_test = function(...) el_test(..., drop = "x1"),
  stability = function(...) stability(isis_ael, ..., seed = 0),
  split_inference = function(...) split_inference(isis_ael, ..., seed = 0)
)
wanted <- if (length(arguments) > 3) arguments[-(1:3)] else names(functions)
stopifnot(wanted %in% names(functions))

fastest <- function(call) {
  call()
  times <- numeric()
  while (length(times) < 15 && sum(times) < 2) {
    start <- Sys.time()
    call()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  min(times)
}

for (name in wanted) {
  run <- functions[[name]]
  calls <- list("R matrix" = function() run(x, y), "R formula" = function() run(y ~ ., data))
  for (interface in names(calls)) {
    tryCatch(
      cat(sprintf("%s,%s,%d x %d,%.6f\n", name, interface, n, p, fastest(calls[[interface]]))),
      pyvarsel_error = function(refusal) message(name, ": ", conditionMessage(refusal))
    )
  }
}
