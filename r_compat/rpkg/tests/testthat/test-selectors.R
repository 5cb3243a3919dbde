test_that("every selector finds the true terms, and all but the lasso refit as lm does", {
  d <- example()
  for (name in names(selectors)) {
    fit <- selectors[[name]](y ~ ., d)
    expect_in(c("a", "g", "b"), fit$selected)
    expect_identical(names(d)[fit$positions], fit$selected)
    if (name != "lasso") {
      expect_same_fit(fit, lm(formula(fit), d), d[5:1, ])
    }
    expect_equal(predict(fit, d), fitted(fit))
  }
})

test_that("a matrix, a data frame, a sparse matrix and a formula agree", {
  x <- noise(60, 200)
  y <- 3 * x[, 7] - 3 * x[, 150] + rnorm(60)
  fit <- isis_ael(x, y)
  expect_identical(fit$selected, c("V7", "V150"))
  expect_identical(fit$positions, c(7L, 150L))
  frame <- as.data.frame(x)
  expect_same_fit(fit, lm(y ~ V7 + V150, frame), frame[1:3, ])
  expect_equal(coef(isis_ael(frame, y = y)), coef(fit))
  expect_equal(coef(isis_ael(cbind(frame, z = y), "z")), coef(fit))
  expect_equal(coef(isis_ael("y ~ .", cbind(frame, y))), coef(fit))
  expect_equal(predict(fit, x), unname(fitted(fit)))
  expect_equal(predict(fit, x[2, ]), unname(fitted(fit)[2]))
  skip_if_not_installed("Matrix")
  expect_equal(coef(isis_ael(Matrix::Matrix(x, sparse = TRUE), y)), coef(fit))
})

test_that("stepwise makes the moves of stats::step, which is not masked", {
  d <- example()
  expect_same_moves <- function(start, ...) {
    theirs <- step(lm(start, d), trace = 0, ...)
    ours <- stepwise(start, d, ...)
    expect_identical(ours$path$Step, as.character(theirs$anova$Step))
    expect_equal(ours$path$AIC, theirs$anova$AIC, tolerance = 1e-10)
    expect_equal(fitted(ours), fitted(theirs))
  }
  expect_same_moves(y ~ .)
  expect_same_moves(y ~ a * g + b * c + h, k = log(120))
  expect_same_moves(y ~ 1, scope = ~ a * g + b + c + h, direction = "forward")
  expect_same_moves(y ~ a + c + h, scope = list(lower = ~c, upper = ~ .^2 + b + g))
  expect_same_moves(y ~ c + a - 1, scope = ~ . + b + w)
  expect_output(stepwise(y ~ a + c, d, trace = 1), "Start:  AIC=")
  attached <- c("base", "stats", "graphics", "grDevices", "utils", "methods")
  expect_length(
    intersect(getNamespaceExports("pyvarsel"), unlist(lapply(attached, getNamespaceExports))),
    0
  )
})

test_that("weights are a vector, a name or an expression in the columns", {
  d <- example()
  d$w[1:5] <- 0
  d$h <- NULL
  model <- lm(y ~ a + g + b, d, weights = w)
  outside <- d$w
  wrapper <- function(...) isis_ael(y ~ . - w, d, ...)
  expect_same_fit(isis_ael(y ~ ., d, weights = w), model, d)
  expect_same_fit(isis_ael(y ~ ., d, weights = "w"), model, d)
  expect_same_fit(isis_ael(y ~ . - w, d, weights = 2 * w), model, d)
  expect_same_fit(wrapper(weights = outside), model, d)
  expect_equal(isis_ael(y ~ ., d, weights = w)$n_candidates, 4)
})

test_that("binomial and Poisson fits with offsets equal glm's", {
  d <- example(400)[c("a", "g", "b", "c", "w")]
  d$k <- rpois(400, d$w * exp(1 + 0.5 * d$a))
  model <- glm(k ~ a + offset(log(w)), poisson, d)
  for (select in selectors[c("isis_ael", "sis_ael")]) {
    expect_same_fit(select(k ~ . - w + offset(log(w)), d, family = poisson), model, d[1:4, ])
    expect_same_fit(select(k ~ . - w, d, family = "poisson", offset = log(w)), model, d[1:4, ])
  }
  fit <- stepwise(as.matrix(d[c("a", "c")]), d$k, family = poisson(), offset = log(d$w), k = 10)
  expect_equal(predict(fit, d, "link", offset = log(d$w)), predict(model, d), tolerance = 1e-7)
  expect_equal(unname(coef(as_lm(fit))), unname(coef(model)))
  expect_error(predict(fit, d), "needs offset")
  fit <- lasso(k ~ a + c + offset(log(w)), d, family = poisson, lam = 1e-9)
  expect_equal(coef(fit), coef(update(model, ~ . + c)), tolerance = 1e-6)

  d$k <- NULL
  d$ill <- factor(runif(400) < plogis(2 * d$b), c(TRUE, FALSE), c("yes", "no"))
  fit <- isis_ael(ill ~ ., d, family = binomial)
  expect_same_fit(fit, glm(ill ~ b, binomial, d), d)
  expect_equal(coef(summary(fit)), coef(summary(as_lm(fit))), tolerance = 1e-4)
  expect_error(isis_ael(ill ~ ., d), "binomial", class = "DataError")
  expect_error(isis_ael(ill ~ ., d, family = binomial("probit")), "default link")
})

test_that("set.seed fixes the folds, and seed leaves R's generator alone", {
  d <- example()
  errors <- function(state, ...) {
    set.seed(state)
    lasso(y ~ ., d, ...)$path$cvm
  }
  expect_identical(errors(1), errors(1))
  expect_false(identical(errors(1), errors(2)))
  expect_identical(errors(1, seed = 5), errors(2, seed = 5))
  expect_identical(runif(1), {
    set.seed(2)
    runif(1)
  })
})

test_that("the defaults are Python's", {
  signature <- reticulate::import("inspect")$signature
  renamed <- c(stepwise = "step", screen_terms = "screen")
  methods <- c("as_lm", "augment", "tidy", "glance", "term_groups")
  required <- c("selector", "formula", "treatment")
  for (name in setdiff(getNamespaceExports("pyvarsel"), methods)) {
    theirs <- signature(reticulate::import("pyvarsel")[[c(renamed[names(renamed) == name], name)[
      1
    ]]])
    theirs <- reticulate::import_builtins()$dict(theirs$parameters)
    ours <- formals(name)
    for (option in setdiff(names(theirs), c(required, "seed", "selector_options"))) {
      expect_in(option, names(ours))
      expect_equal(ours[[option]], theirs[[option]]$default, label = paste(name, option))
    }
  }
})
