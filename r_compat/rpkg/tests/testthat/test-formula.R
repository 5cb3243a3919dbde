test_that("the terms and their order are R's", {
  d <- example()
  formulas <- c(
    y ~ .,
    y ~ . - c - h,
    y ~ c + g + a - c + c,
    y ~ a:b + w + b + a + c,
    y ~ (a + g + b)^2 + c,
    y ~ -1 + w + g + a,
    y ~ 0 + a + b,
    log(y + 20) ~ . + I(a^2),
    y ~ .^2 - h:g,
    y ~ w + g / a,
    y ~ (a + b) - a + c,
    y ~ c + offset(w) + a
  )
  for (formula in formulas) {
    model <- lm(formula, d)
    fit <- stepwise(formula, d, k = 0)
    expect_identical(fit$selected, labels(terms(model)))
    expect_equal(fitted(fit), fitted(model))
    expect_same_fit(fit, lm(formula(fit), d), d[3:1, ])
  }
})

test_that("poly, ns, ordered factors and contrasts behave as in lm, also on new rows", {
  d <- example()
  d$y <- d$y + 2 * d$a^2
  d$h <- ordered(d$h)
  contrasts(d$g) <- contr.sum(3)
  degree <- 2
  formula <- y ~ poly(a, degree) + splines::ns(b, 3) + g + h + scale(c)
  new <- transform(example()[1:2, ], h = ordered(h))
  expect_same_fit(isis_ael(formula, d, keep = c("h", "scale(c)")), lm(formula, d), new)
})

test_that("an interaction comes with its margins", {
  d <- example()
  d$y <- 4 * d$a * d$b + rnorm(120)
  expect_identical(isis_ael(y ~ a * b + c, d)$selected, c("a", "b", "a:b"))
  expect_in(c("c", "w", "c:w"), isis_ael(y ~ a * b + c * w, d, keep = "w:c")$selected)
})

test_that("the response is never a predictor", {
  expect_identical(isis_ael(y ~ a + y + b, example())$selected, c("a", "b"))
  expect_identical(isis_ael(y ~ 1, example())$selected, character(0))
})

test_that("the chosen terms are coded as their own formula codes them", {
  d <- example()
  expect_same_fit(isis_ael(y ~ h + g + a + b - 1, d), lm(y ~ g + a + b - 1, d), d)
})

test_that("the lasso predicts with the coding that it was fitted with", {
  d <- example()
  d$y <- 5 * d$a * (d$g == "q") + rnorm(120)
  d$o <- ordered(d$g)
  for (formula in c(y ~ a * g + b, y ~ h + o * a, y ~ h * g * a)) {
    fit <- lasso(formula, d, lam = 0.5)
    expect_equal(predict(fit, d), drop(model.matrix(formula, d)[, names(coef(fit))] %*% coef(fit)))
    expect_equal(predict(fit, d), fitted(fit))
  }
  fit <- lasso(y ~ h + o * a - 1, d, lam = 0.5)
  expect_equal(predict(fit, d), fitted(fit))
})

test_that("20,000 columns work through a dot, a subtraction and a sum", {
  x <- noise(100, 20000)
  d <- data.frame(id = 1:100, x, g = gl(2, 50), y = 3 * x[, 5] - 3 * x[, 19000] + rnorm(100))
  for (formula in list(y ~ ., y ~ . - id, paste("y ~", paste(names(d)[2:20001], collapse = "+")))) {
    expect_identical(isis_ael(formula, d)$selected, c("X5", "X19000"))
  }
  expect_error(isis_ael(y ~ .^2, d), class = "LimitError")
})

test_that("odd names come back unchanged, and are never evaluated", {
  names <- c("HLA-A", "1007_s_at", "900 nm", "Intercept", "stop('ran')", "a`b", "a:b", "if", "x\\n")
  if (l10n_info()$`UTF-8`) {
    names <- c(names, "\u4f53\u91cd\uff08kg\uff09")
  }
  x <- noise(200, length(names))
  colnames(x) <- names
  y <- 3 * rowSums(x) + rnorm(200)
  d <- data.frame(x, y, check.names = FALSE)
  for (fit in list(isis_ael(x, y), isis_ael(y ~ ., d, keep = "900 nm"))) {
    expect_identical(fit$selected, names)
    expect_same_fit(fit, lm(as.formula(fit$formula), d), d)
  }
  d$`stop('ran')` <- cut(d$`stop('ran')`, 3)
  expect_same_fit(stepwise(y ~ ., d), lm(y ~ ., d), d)
})

test_that("mistakes are refused by name", {
  d <- example()
  aa <- d$a
  expect_error(isis_ael(y ~ aa + b, d), "no column 'aa'; the nearest is 'a'")
  expect_error(isis_ael(y ~ exp(aa) + b, d), "no column 'aa'")
  expect_error(isis_ael(y ~ ., d, keep = "z"), "keep names 'z'", class = "FormulaError")
  expect_error(isis_ael(y ~ ., cbind(d, a = 1)), "duplicate column names: 'a'")
  expect_error(isis_ael(y ~ ., transform(d, c = replace(c, 4, "n/a"))), "'c' looks numeric.*row 4")
  expect_error(isis_ael(y ~ ., transform(d, c = replace(c, 4, Inf))), "'c' has inf in row 4")
  expect_error(isis_ael(as.matrix(d[c("a", "b")]), d$y[-1]), "120 rows")
  expect_error(isis_ael(as.matrix(d), d$y), "numeric matrix")
  expect_error(isis_ael(d, y ~ .), "formula comes first")
})

test_that("identifiers, constants and unused levels are set aside", {
  d <- example()
  d$name <- paste0("n", 1:120)
  d$one <- "same"
  d$g <- factor(d$g, c("none", levels(d$g), "lost"))
  d$g[1] <- "lost"
  d$a[1] <- NA
  fit <- isis_ael(y ~ ., d)
  expect_same_fit(fit, lm(y ~ a + g + b, d), d[-1, ])
  expect_match(fit$notes, "'name' was left out as an identifier", all = FALSE)
  expect_match(fit$notes, "Constant.*one", all = FALSE)
  d$h[2] <- d$c[3] <- NA
  d$w <- as.character(d$w)
  expect_equal(nobs(isis_ael(y ~ (. - h - c - w - one)^2, d)), 119)
  d$list <- as.list(1:120)
  expect_equal(nobs(isis_ael(y ~ . - h - c - w - list, d)), 119)
})

test_that("a formula without data reads the workspace", {
  u <- example()$a
  v <- 3 * u + rnorm(120)
  expect_equal(coef(isis_ael(v ~ u + I(u^2))), coef(lm(v ~ u)))
})
