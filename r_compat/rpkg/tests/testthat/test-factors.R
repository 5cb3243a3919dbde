# A model matrix that is large and mostly zeros is sparse.

levelled <- function(n, levels) {
  set.seed(1)
  d <- data.frame(
    x = rnorm(n),
    z = rnorm(n),
    a = factor(sample(levels, n, TRUE)),
    b = factor(sample(5, n, TRUE)),
    o = ordered(sample(3, n, TRUE)),
    flag = runif(n) < 0.5
  )
  transform(d, y = x + rnorm(levels)[a] + rnorm(n))
}

test_that("a sparse model matrix is model.matrix()'s", {
  d <- levelled(60, 7)
  d$a[2] <- d$x[3] <- d$flag[4] <- NA
  for (right in c(~ x + a * b + o, ~ 0 + x + b + a, ~ a:x + poly(z, 2):b + flag * o)) {
    frame <- model.frame(right, d, na.action = na.pass)
    given <- list(b = "contr.sum")
    found <- model_matrix(terms(frame), frame, given, least = 0)
    expected <- model.matrix(terms(frame), frame, given)
    expect_s4_class(found, "dgCMatrix")
    expect_equal(as.matrix(found), expected, ignore_attr = TRUE)
    expect_identical(colnames(found), colnames(expected))
    expect_identical(attr(found, "assign"), attr(expected, "assign"))
  }
})

test_that("a factor of many levels on many rows is selected, fitted and predicted", {
  d <- levelled(30000, 800)
  d$a[1] <- NA
  within <- function(v) (v - ave(v, d$a))[-1]
  slope <- sum(within(d$x) * within(d$y)) / sum(within(d$x)^2)
  for (fit in list(isis_ael(y ~ ., d), r2_select(y ~ 0 + b + a + x, d))) {
    expect_setequal(fit$selected, c("x", "a"))
    expect_s4_class(fit$refit$x, "dgCMatrix")
    expect_equal(coef(fit)[["x"]], slope)
    expect_equal(unname(predict(fit, d)), c(NA, d$y[-1] - within(d$y) + slope * within(d$x)))
    expect_output(print(summary(fit)), "a800")
  }
})
