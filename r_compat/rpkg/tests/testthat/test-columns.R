test_that("a matrix in a formula offers each of its columns", {
  x <- noise(100, 500)
  y <- 3 * x[, 7] + rnorm(100)
  expect_in("x[, 7]", isis_ael(y ~ x)$selected)
  fit <- isis_ael(y ~ x, max_terms = 1)
  expect_identical(fit$selected, "x[, 7]")
  expect_same_fit(fit, lm(y ~ x[, 7]), list(x = x[1:3, ]))
  expect_equal(predict(as_lm(fit), list(x = x[1:3, ])), fitted(fit)[1:3])
  expect_equal(coef(update(fit, ~ . + x[, 8])), coef(lm(y ~ x[, 7] + x[, 8])))
  expect_equal(
    predict(fit, list(x = x[1:3, ]), interval = "confidence"),
    predict(lm(y ~ x[, 7]), list(x = x[1:3, ]), interval = "confidence")
  )
  expect_lt(length(serialize(fit$inputs, NULL)), 1e4)

  d <- data.frame(y, z = rnorm(100), m = I(`colnames<-`(x[, 6:8], c("a", "b", "c"))))
  d$basis <- poly(d$z, 2)
  expect_identical(isis_ael(y ~ . - z, d, keep = "basis")$selected, c('m[, "b"]', "basis"))
  expect_length(isis_ael(y ~ m, d, keep = "m")$selected, 3)
  expect_identical(stepwise(y ~ m, d)$selected, "m")
})

test_that("a dense Matrix is a matrix", {
  skip_if_not_installed("Matrix")
  x <- noise(50, 8)
  y <- 3 * x[, 7] + rnorm(50)
  dense <- Matrix::Matrix(x)
  fit <- isis_ael(dense, y)
  expect_equal(coef(fit), coef(isis_ael(x, y)))
  expect_equal(predict(fit, dense), predict(fit, x))
  expect_identical(isis_ael(y ~ dense, max_terms = 1)$selected, "dense[, 7]")
})

test_that("haven's labelled columns are factors, and their missing codes are missing", {
  skip_if_not_installed("haven")
  plain <- d <- example()
  codes <- replace(as.integer(d$g), 1:2, 9L)
  d$g <- haven::labelled_spss(codes, c(p = 1L, q = 2L, r = 3L, refused = 9L), na_values = 9L)
  plain$g[1:2] <- NA
  fit <- isis_ael(y ~ ., d)
  expect_same_fit(fit, lm(y ~ a + g + b, plain), plain)
  expect_equal(predict(fit, d), predict(fit, plain))
  expect_equal(
    unname(fitted(stepwise(y ~ I(g == 2), d))),
    unname(fitted(lm(y ~ I(g == "q"), plain)))
  )
  d$a <- haven::labelled(d$a, c(lowest = min(d$a)))
  expect_warning(partly <- isis_ael(y ~ ., d), "'a'.*lowest")
  expect_equal(coef(partly), coef(fit))
  d$y <- haven::labelled(1 + (d$y > 0), c(no = 1, yes = 2))
  expect_equal(
    coef(stepwise(y ~ b, d, family = binomial)),
    coef(glm(y > 0 ~ b, binomial, plain)),
    tolerance = 1e-6
  )
})

test_that("the rules on identifiers, numbers, dates and levels are Python's", {
  d <- example()[c("y", "a", "b", "g")]
  model <- lm(y ~ ., d)
  for (text in list(format(d$a, digits = 17), as.character(d$a))) {
    as_text <- transform(d, a = text)
    expect_warning(fit <- isis_ael(y ~ ., as_text), "read as numbers")
    expect_equal(predict(fit, as_text), fitted(model))
  }
  dated <- transform(d, a = as.Date("2020-01-01") + round(100 * a))
  iso <- transform(dated, a = format(a))
  expect_warning(fit <- isis_ael(y ~ ., iso), "read as numbers or dates")
  expect_same_fit(fit, lm(y ~ ., dated), dated)
  expect_equal(predict(fit, iso), fitted(lm(y ~ ., dated)))
  expect_error(isis_ael(y ~ ., transform(dated, a = format(a, "%d/%m/%Y"))), "holds dates")
  expect_equal(fitted(isis_ael(y ~ ., transform(d, g = c("1", "2", "3+")[g]))), fitted(model))
  expect_warning(isis_ael(y ~ ., transform(d, g = c("prof", "Prof", "x")[g])), "'Prof' and 'prof'")
  expect_identical(
    isis_ael(Y ~ ., data.frame(X = 1:120, Z = d$a, Y = 2 * 1:120 + d$b))$selected,
    "X"
  )
  expect_error(isis_ael(y ~ ., data.frame(y = 1:4002, g = gl(2001, 2))), class = "LimitError")
  expect_error(isis_ael(y ~ ., transform(d, b = replace(b, 1:70, NA))), "'b'.*missing=\"drop\"")
  expect_equal(nobs(isis_ael(y ~ ., transform(d, b = replace(b, 1:70, NA)), missing = "drop")), 50)

  skip_if_not_installed("survival")
  fit <- isis_ael(time ~ ., survival::pbc)
  expect_match(fit$notes, "'id' was left out as an identifier", all = FALSE)
  expect_false("id" %in% fit$selected)
  skip_if_not_installed("MASS")
  expect_warning(fit <- isis_ael(class ~ ., MASS::biopsy, family = binomial), "numbers.*'ID'")
  expect_in("V1", fit$selected)

  skip_if_not(l10n_info()$`UTF-8`)
  forms <- transform(d, g = c("p", "Z\u00fcrich", "r")[g])
  forms$g[5] <- "Zu\u0308rich"
  fit <- isis_ael(y ~ ., forms)
  expect_equal(predict(fit, forms), fitted(model))
})

test_that("one new row gets its fitted value, or a refusal that says why", {
  d <- example()
  for (term in expression(
    I(a - mean(a)),
    I(a / max(abs(a))),
    I(scale(a)^3),
    cut(a, 3),
    as.numeric(g),
    as.numeric(factor(h)),
    cut(a, quantile(a), include.lowest = TRUE),
    relevel(g, "q"),
    I(a > median(a))
  )) {
    fit <- stepwise(eval(bquote(y ~ .(term) + b)), d, k = 0)
    expect_equal(predict(fit, d[5, ]), fitted(fit)[5], label = deparse(term))
    expect_equal(predict(as_lm(fit), d[5, ]), fitted(fit)[5], label = deparse(term))
  }
  for (term in expression(rank(a), cumsum(a), ave(a, g))) {
    fit <- stepwise(eval(bquote(y ~ .(term) + b)), d, k = 0)
    expect_error(predict(fit, d[5, ]), "depends on the other rows", class = "FormulaError")
  }
})

test_that("a new level can give NA in its row alone", {
  d <- example()
  new <- transform(d, g = replace(as.character(g), 2, "z"))
  for (missing in c("drop", "mean")) {
    fit <- isis_ael(y ~ ., d, missing = missing)
    expect_equal(predict(fit, new, unseen = "nan"), replace(fitted(fit), 2, NA))
  }
  expect_equal(which(is.na(predict(fit, new, unseen = "nan", se.fit = TRUE)$se.fit)), c(`2` = 2))
})

test_that("without an intercept, the order of the factors changes nothing", {
  d <- example()
  d$y <- 10 + 3 * (d$g == "q") + rnorm(120)
  for (select in selectors) {
    options <- if (identical(select, lasso)) list(seed = 1)
    first <- do.call(select, c(list(y ~ 0 + h + g, d), options))
    second <- do.call(select, c(list(y ~ 0 + g + h, d), options))
    expect_setequal(first$selected, second$selected)
    expect_equal(fitted(first), fitted(second), tolerance = 1e-6)
    if (is.null(options)) expect_identical(first$selected, "g")
  }
  expected <- el_test(y ~ h + g, d, drop = "h")
  expect_gt(expected$p.value, 0.05)
  for (formula in c(y ~ 0 + h + g, y ~ 0 + g + h)) {
    test <- el_test(formula, d, drop = "h")
    expect_equal(test[c("statistic", "df")], expected[c("statistic", "df")], tolerance = 1e-6)
  }
})
