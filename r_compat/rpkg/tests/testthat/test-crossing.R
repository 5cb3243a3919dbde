# What reticulate would corrupt on the way to Python and back.

test_that("whole doubles are integers, and others are refused", {
  d <- example()
  expect_identical(isis_ael(y ~ ., d, screen_size = 10)$selected, c("a", "g", "b"))
  expect_identical(lasso(y ~ ., d, seed = 1)$path, lasso(y ~ ., d, seed = 1L)$path)
  ids <- rep(c(1, 2, 3, 4), 30)
  expect_identical(lasso(y ~ ., d, folds = ids)$path, lasso(y ~ ., d, folds = letters[ids])$path)
  expect_error(lasso(y ~ ., d, folds = c(NA, 1:119)), "a fold for every row")
  expect_error(isis_ael(y ~ ., stop("the data was read"), screen_size = 2.5), "whole number")
  expect_error(isis_ael(y ~ ., d, robust = NA), "not NA")
})

test_that("exactly the NA cells are missing, in every type of column", {
  d <- example()
  d$count <- replace(1:120 %% 7L, 1, NA)
  d$flag <- replace(d$c > 0, 2, NA)
  d$f <- replace(factor(rep(c("NA", "EU"), each = 60)), 3, NA)
  d$text <- replace(sample(c("NA", "x"), 120, TRUE), 4, NA)
  for (select in selectors) {
    expect_identical(select(y ~ ., d)$rows_left_out, 1:4)
  }
  expect_same_fit(stepwise(y ~ ., d, k = 0), lm(y ~ ., d), d)
  expect_error(isis_ael(y ~ ., d, missing = "raise"), "missing value", class = "DataError")
  expect_identical(isis_ael(cbind(d$count, 1:120), d$y)$rows_left_out, 1L)
  expect_identical(isis_ael(cbind(d$flag, d$a > 0), d$y)$rows_left_out, 2L)
  responses <- list(d$count > 2, d$flag, d$f, d$text)
  for (i in 1:4) {
    expect_identical(isis_ael(cbind(d$a, d$b), responses[[i]], family = binomial)$rows_left_out, i)
  }
  expect_identical(isis_ael(y ~ a + b, d, weights = count + 1L)$rows_left_out, 1L)
})

test_that("means can stand in for missing values", {
  d <- example()
  d$a[1:3] <- NA
  fit <- isis_ael(y ~ ., d, missing = "mean")
  expect_equal(predict(fit, d), fitted(fit))
  stable <- stability(isis_ael, y ~ ., d, missing = "mean", pairs = 2)
  expect_false(anyNA(predict(stable, d)))
  d$a[1:3] <- mean(d$a, na.rm = TRUE)
  expect_equal(confint(fit, method = "t"), confint(lm(y ~ a + g + b, d)))
  expect_error(as_lm(fit), "means stood in")
})

test_that("a matrix, a scaled column, a tibble and 200 terms keep their names", {
  x <- noise(300, 200)
  colnames(x) <- paste0("gene", 1:200)
  before <- x + 0
  d <- data.frame(x, y = 3 * x[, 9] + rnorm(300))
  expect_identical(isis_ael(x, d$y)$selected, "gene9")
  expect_identical(x, before)
  expect_identical(isis_ael(reformulate(colnames(x), "y"), d)$selected, "gene9")
  expect_identical(
    isis_ael(reformulate(sprintf("I(%s)", colnames(x)), "y"), d)$selected,
    "I(gene9)"
  )
  d$gene9 <- scale(d$gene9)
  d$y <- scale(d$y)
  expect_equal(coef(isis_ael(y ~ ., d)), coef(lm(y ~ gene9, d)))
  skip_if_not_installed("tibble")
  expect_equal(coef(isis_ael(y ~ ., tibble::as_tibble(d))), coef(lm(y ~ gene9, d)))
})

test_that("results are plain, and hold the stored format", {
  d <- example()
  stored <- names(reticulate::import("pyvarsel")$isis_ael("y ~ a", d[c("y", "a")])$to_dict())
  for (select in selectors) {
    fit <- select(y ~ ., d)
    expect_true(is_plain(fit))
    expect_in(setdiff(stored, "rivals"), names(fit))
    for (table in fit[c("tidy", "path", "scores", "glance")]) {
      expect_s3_class(table, "data.frame")
      expect_true(all(vapply(table, is.vector, NA) & !vapply(table, is.list, NA)))
    }
    expect_type(fit$path[[if (fit$method == "step") "Step" else "entered"]], "character")
  }
})

test_that("an empty model and a lone predictor have the usual shapes", {
  d <- example()
  pdf(NULL)
  on.exit(dev.off())
  for (select in selectors) {
    expect_identical(select(y ~ a, d)$selected, "a")
    expect_length(predict(select(d$a, d$y), 1:3), 3)
    fit <- select(y ~ ., d, max_terms = 0)
    expect_identical(fit$selected, character(0))
    expect_identical(fit$positions, integer(0))
    expect_equal(unname(predict(fit, d[1:2, ])), rep(mean(d$y), 2))
    expect_output(print(summary(fit)), "y ~ 1")
    expect_no_error(plot(fit))
  }
  expect_equal(confint(isis_ael(y ~ c, d), method = "t"), confint(lm(y ~ 1, d)))
  expect_output(print(summary(isis_ael(y ~ c - 1, transform(d, y = y - mean(y))))), "0 of 1")
  expect_equal(predict(isis_ael(cbind(d$c, d$w), d$y), cbind(1, 2)), mean(d$y))
})

test_that("Python's warnings are R's, every time", {
  for (i in 1:2) {
    expect_warning(
      stepwise(y ~ 1, example(), scope = ~.),
      "nothing to add",
      class = "SelectionWarning"
    )
  }
})

test_that("a saved result is small, and predicts in a new process without Python", {
  d <- example()
  fit <- local({
    ballast <- rnorm(1e6)
    ns <- splines::ns
    twice <- 2
    isis_ael(y ~ ns(a, 3) + I(twice * b) + g + c, d)
  })
  file <- tempfile()
  saveRDS(list(fit = fit, d = d), file)
  expect_lt(file.size(file), 1e5)
  expect_equal(readRDS(file)$fit, fit)
  code <- paste(
    "library(pyvarsel); file <- commandArgs(TRUE); saved <- readRDS(file)",
    "saveRDS(list(predict(saved$fit, saved$d), reticulate::py_available()), file)",
    sep = "; "
  )
  system2(
    file.path(R.home("bin"), "Rscript"),
    c("-e", shQuote(code), shQuote(file)),
    env = "R_TESTS="
  )
  expect_equal(readRDS(file), list(fitted(fit), FALSE))
})

test_that("fits run under mclapply", {
  skip_on_os("windows")
  x <- noise(200, 12000)
  ys <- lapply(1:2, function(j) 3 * x[, j] + rnorm(200))
  fit <- function(y) isis_ael(x, y)
  expect_equal(parallel::mclapply(ys, fit, mc.cores = 2), lapply(ys, fit))
})

test_that("bare reticulate turns a logical NA into what docs/r.md says", {
  sent <- function(x) reticulate::py_str(reticulate::r_to_py(x))
  expect_identical(sent(c(FALSE, NA)), "[False, True]")
  pandas <- reticulate::r_to_py(data.frame(flag = c(TRUE, NA)))
  expect_identical(unlist(reticulate::py_to_r(pandas$flag$tolist())), c(TRUE, FALSE))
})

test_that("text that is not valid UTF-8 is fitted as by lm", {
  skip_if_not(l10n_info()$`UTF-8`)
  d <- example()[c("y", "a", "g", "b")]
  levels(d$g)[2] <- "Z\xfcrich"
  for (data in list(d, transform(d, g = as.character(g)))) {
    fit <- isis_ael(y ~ ., data)
    expect_same_fit(fit, lm(y ~ ., data), data)
    expect_output(print(summary(fit)), "Coefficients")
  }
  x <- cbind(d$a, d$b)
  colnames(x) <- names(d)[c(2, 4)] <- c("H\xf6he", "b")
  for (fit in list(isis_ael(y ~ ., d, keep = "H\xf6he"), isis_ael(x, d$y))) {
    expect_identical(fit$selected[1], "H<f6>he")
    expect_output(print(summary(fit)), "he")
  }
  expect_equal(unname(predict(fit, x)), lm.fit(cbind(1, x), d$y)$fitted.values)
  expect_equal(unname(fitted(isis_ael(y ~ ., d))), unname(fitted(lm(d$y ~ x + d$g))))
})

test_that("bare reticulate works, and catches an integer NA", {
  d <- example()
  d$count <- replace(1:120 %% 7L, 1, NA)
  pv <- reticulate::import("pyvarsel")
  fit <- pv$isis_ael("y ~ .", d, screen_size = 10)
  expect_identical(fit$selected, c("a", "g", "b"))
  expect_equal(fit$nobs, 119)
  expect_identical(fit$tidy()$term[1:2], c("Intercept", "a"))
  expect_identical(rownames(fit$conf_int(method = "t")), fit$tidy()$term)
  expect_type(fit$path$entered, "character")
  expect_type(fit$scores$term, "character")
  expect_identical(pv$step("y ~ a + c + b + g", d)$path$Step, c("", "- c"))
  expect_identical(rownames(pv$split_inference("step", "y ~ a + b", d, splits = 2)), c("a", "b"))
  expect_error(pv$isis_ael("y ~ .", d, screen_size = 2.5), "whole number")
})
