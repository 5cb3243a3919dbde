selectors <- list(
  isis_ael = isis_ael,
  sis_ael = sis_ael,
  r2_select = r2_select,
  stepwise = stepwise,
  lasso = lasso
)

# y depends on a, b and the factor g, and not on c, w or h.
example <- function(n = 120) {
  set.seed(1)
  d <- data.frame(a = rnorm(n), g = gl(3, 1, n, c("p", "q", "r")), b = rnorm(n), c = rnorm(n))
  d$h <- sample(c("s", "t", "u"), n, TRUE)
  d$w <- runif(n, 0.5, 2)
  d$y <- 2 * d$a - 2 * d$b + 3 * (d$g == "q") + rnorm(n)
  d
}

noise <- function(n, p) {
  set.seed(2)
  matrix(rnorm(n * p), n)
}

expect_same_fit <- function(fit, model, newdata) {
  expect_equal(coef(fit), coef(model), tolerance = 1e-7)
  expect_equal(predict(fit, newdata), predict(model, newdata, type = "response"), tolerance = 1e-7)
  expect_equal(coef(as_lm(fit)), coef(model), tolerance = 1e-7)
}

is_plain <- function(x) {
  !inherits(x, "python.builtin.object") && (!is.list(x) || all(vapply(x, is_plain, NA)))
}

expect_refusal <- function(code, message) expect_error(code, message, class = "pyvarsel_error")

# `value` as another session would read it.
restored <- function(value) unserialize(serialize(value, NULL))

expect_drawn <- function(fit) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_identical(plot(fit), fit)
}
