test_that("summaries and t intervals are lm's", {
  d <- example()
  fit <- r2_select(y ~ ., d, weights = w)
  model <- lm(formula(fit), d, weights = w)
  expect_equal(coef(summary(fit)), coef(summary(model)))
  expect_equal(confint(fit, "a", 0.9), confint(model, "a", 0.9))
  expect_equal(tidy(fit, conf.int = TRUE)$conf.high, unname(confint(model)[, 2]))
  expect_equal(glance(fit)$AIC, AIC(model))
  expect_equal(residuals(fit), residuals(model))
  expect_equal(anova(as_lm(fit)), anova(model))
  expect_equal(drop1(as_lm(fit))$AIC, drop1(model)$AIC)
  expect_equal(coef(update(as_lm(fit), ~ . - b)), coef(update(model, ~ . - b)))
  expect_output(print(fit), "y ~ a + g + b", fixed = TRUE)
  expect_output(print(summary(fit)), "ignore the selection")
  expect_error(confint(lasso(y ~ ., d)), "split_inference")
})

test_that("an aliased coefficient is NA", {
  d <- transform(example(), twin = 2 * a)
  expect_equal(coef(isis_ael(y ~ a + twin, d, keep = c("a", "twin"))), coef(lm(y ~ a + twin, d)))
})

test_that("an AEL interval ends where the test rejects", {
  d <- example()
  fit <- isis_ael(y ~ ., d)
  for (label in c("(Intercept)", "gq")) {
    test <- el_test(formula(fit), d, coef = setNames(confint(fit)[label, 2], label))
    expect_equal(test$p.value, 0.05, tolerance = 1e-4)
  }
  expect_output(print(test), "gq = ")
  expect_identical(names(coef(test)), names(coef(fit)))
})

test_that("new data is matched by name", {
  d <- example()
  fit <- isis_ael(y ~ ., d)
  new <- d[1:3, c("b", "g", "a")]
  new$a[2] <- NA
  new$g <- as.character(new$g)
  expect_equal(predict(fit, new), replace(fitted(fit)[1:3], 2, NA))
  expect_length(predict(fit, d[0, ]), 0)
  b <- 1:3
  expect_error(predict(fit, new[-1]), "no column 'b'")
  expect_error(predict(fit, transform(new, g = "z")), "new level z")
  expect_error(predict(fit, transform(new, b = factor(b))), "'b' must be numeric")
  expect_error(predict(fit, newx = new), "unused argument 'newx'")
})

test_that("every picture draws, and leaves par as it was", {
  pdf(NULL)
  on.exit(dev.off())
  before <- par("mfrow", "mai")
  for (select in selectors) {
    plot(select(y ~ ., example()))
  }
  plot(stability(r2_select, y ~ ., example(), pairs = 2))
  expect_equal(par("mfrow", "mai"), before)
})

test_that("explained variation is adjusted R-squared, and takes a covariance by name", {
  d <- example()
  found <- explained_variation(y ~ ., d)
  expect_equal(found$estimate, summary(lm(y ~ ., d))$adj.r.squared)
  expect_equal(c(confint(found)), found$conf_int)
  expect_gt(tidy(found, conf.level = 0.5)$conf.low, found$conf_int[1])
  expect_output(print(found), "Explained variation of y")
  expect_equal(summary(found)$nobs, 120)
  known <- explained_variation(y ~ w + a + b, d, covariance = cov(d[c("a", "b", "w")]))
  expect_equal(known$estimate, summary(lm(y ~ w + a + b, d))$adj.r.squared)
  expect_equal(c(confint(known)), known$conf_int)
  expect_identical(
    explained_variation(y ~ ., d[1:60, ], covariance = d[61:120, ])$covariance,
    "extra rows"
  )
})

test_that("screening ranks by correlation", {
  x <- noise(50, 30)
  y <- x[, 3] + rnorm(50)
  ranked <- screen_terms(x, y)
  expect_identical(ranked$term, paste0("V", order(-abs(cor(x, y)))))
  expect_equal(ranked$score, sort(abs(cor(x, y)), decreasing = TRUE))
})

test_that("tests and resampling take families and offsets", {
  d <- example(300)[c("a", "g", "c", "w")]
  d$k <- rpois(300, d$w * exp(1 + 0.6 * d$a))
  formula <- k ~ . - w + offset(log(w))
  model <- glm(k ~ a + offset(log(w)), poisson, d)
  test <- el_test(k ~ a + offset(log(w)), d, coef = coef(model), family = poisson)
  expect_lt(test$statistic, 1e-8)
  expect_lt(el_test(formula, d, drop = "a", family = poisson)$p.value, 1e-6)

  stable <- stability(isis_ael, formula, d, family = poisson, pairs = 5, seed = 1)
  expect_identical(stable$selected, "a")
  expect_true(is_plain(stable))
  expect_equal(predict(stable, d), fitted(model), tolerance = 0.05)
  expect_output(print(stable), "false selections")

  valid <- split_inference("stepwise", formula, d, family = poisson, splits = 6, seed = 1)
  expect_identical(valid$term[valid$pvalue < 0.05], "a")
  expect_identical(valid$upper[valid$frequency == 0], rep(Inf, sum(valid$frequency == 0)))

  d$k <- d$k > 3
  expect_identical(
    stability(sis_ael, k ~ a + c, d, family = binomial, pairs = 5, seed = 1)$selected,
    "a"
  )
  expect_error(stability(step, formula, d), "selector must be")
})

test_that("a summary shows p.adjusted and the rivals, and the path on request", {
  fit <- isis_ael(mpg ~ ., mtcars)
  naive <- coef(summary(lm(formula(fit), mtcars)))[-1, 4]
  expect_equal(tidy(fit)$p.adjusted[-1], unname(pbinom(0, 11 - length(naive), naive, FALSE)))
  expect_true(length(unlist(fit$rivals)) > 0)
  expect_output(print(summary(fit)), "p.adjusted.*Rivals")
  expect_false(any(grepl("Path", capture.output(summary(fit)))))
  expect_output(print(summary(fit, trace = TRUE)), "Path")
})

test_that("p.adjusted follows its term when the model is coded again", {
  d <- example()
  with <- tidy(isis_ael(y ~ g + a + b + h, d, robust = FALSE))
  without <- tidy(isis_ael(y ~ 0 + g + h + a + b, d, robust = FALSE, keep = "h"))
  expect_identical(is.na(without$p.adjusted), startsWith(without$term, "h"))
  expect_true(all(without$p.adjusted[without$term %in% with$term] < 1e-10))
})

test_that("the tests in a table with intervals are those that they invert", {
  fit <- isis_ael(mpg ~ wt + qsec, mtcars)
  table <- tidy(fit, conf.int = TRUE)
  expect_equal(table$p.value[3], el_test(mpg ~ wt + qsec, mtcars, drop = "qsec")$p.value)
})

test_that("the counts of a table give glm's intervals", {
  table <- as.data.frame(Titanic)
  fit <- isis_ael(Survived ~ Class + Sex + Age, table, family = binomial, weights = Freq)
  model <- glm(Survived ~ Class + Sex + Age, binomial, table, weights = Freq)
  expect_equal(confint(fit), confint.default(model), tolerance = 1e-4)
})
