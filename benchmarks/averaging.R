# The peers of benchmarks/averaging.py, which writes the jobs into a folder and reads the answers.
# Each answer comes with the CPU time of the fit alone.

read_matrix <- function(path, columns) {
  matrix(readBin(path, "double", file.size(path) / 8), ncol = columns, byrow = TRUE)
}

penalised <- function(alpha) {
  function(X, y, new, family) {
    fit <- glmnet::cv.glmnet(X, y, alpha = alpha, family = family)
    drop(predict(fit, new, s = "lambda.min", type = "response"))
  }
}

peers <- list(
  lasso = penalised(1),
  "elastic net" = penalised(0.5),
  ridge = penalised(0),
  susie = function(X, y, ...) lapply(unname(susieR::susie(X, y)$sets$cs), function(set) I(set - 1))
)

setwd(commandArgs(trailingOnly = TRUE))
asked <- jsonlite::read_json("jobs.json")
invisible(loadNamespace(if (asked$peer == "susie") "susieR" else "glmnet"))
answers <- lapply(asked$jobs, function(job) {
  X <- read_matrix(job$X, job$columns)
  y <- drop(read_matrix(job$y, 1))
  new <- read_matrix(job$new, job$columns)
  set.seed(1)
  time <- system.time(answer <- peers[[asked$peer]](X, y, new, job$family), gcFirst = FALSE)
  list(answer = answer, seconds = time[["user.self"]] + time[["sys.self"]])
})
jsonlite::write_json(answers, "answers.json", auto_unbox = TRUE, digits = NA)
