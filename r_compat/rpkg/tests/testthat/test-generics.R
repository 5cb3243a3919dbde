# Each generic on the result of stepwise() against its value on that of stats::step().

expect_same_generics <- function(ours, theirs, new, more) {
  same <- function(f, ...) expect_equal(f(ours, ...), f(theirs, ...), tolerance = 1e-7)
  expect_gt(nrow(theirs$anova), 1)
  for (f in c(coef, vcov, logLik, AIC, BIC, anova, fitted, nobs, deviance, df.residual, weights)) {
    same(f)
  }
  same(sigma)
  same(model.matrix)
  same(anova, more(theirs))
  for (type in c("response", "deviance", "pearson", "working", "partial")) {
    same(residuals, type = type)
  }
  same(function(x) as.list(model.frame(x))[seq_along(model.frame(x))])
  same(function(x) attributes(model.frame(x))[c("row.names", "na.action")])
  same(predict, new, type = "response", se.fit = TRUE)
  same(predict, type = "response", se.fit = TRUE)
  same(predict, type = "response")
  if (!inherits(theirs, "glm")) {
    same(predict, new, interval = "confidence", level = 0.9)
    same(predict, new, interval = "prediction", weights = 2)
  }
  expect_equal(coef(more(ours)), coef(more(theirs)))
  expect_equal(nobs(more(ours)), nobs(more(theirs)))
  if (requireNamespace("broom", quietly = TRUE)) {
    same(function(x) suppressWarnings(as.list(augment(x, newdata = new, se_fit = TRUE))))
    if (!inherits(theirs$na.action, "exclude")) same(function(x) c(augment(x)))
  }
}

test_that("a linear model with a subset, weights and gaps answers as step's does", {
  air <- transform(airquality, w = 1 + Day %% 3, Month = factor(Month))
  formula <- log(Ozone) ~ poly(Wind, 2) + Temp + Month + Solar.R + Day
  more <- function(x) update(x, . ~ . + I(Day^2))
  for (action in c("na.omit", "na.exclude")) {
    model <- lm(formula, air, subset = Day > 3, weights = w, na.action = action)
    model$call$na.action <- action
    theirs <- step(model, trace = 0)
    ours <- stepwise(formula, air, subset = Day > 3, weights = w, na.action = action)
    expect_same_generics(ours, theirs, air[1:4, ], more)
    expect_same_generics(stepwise(model), theirs, air[1:4, ], more)
  }
})

test_that("going forward, the terms stand in the order in which they entered", {
  rows <- 32:5
  model <- lm(mpg ~ 1, mtcars, subset = rows)
  scope <- ~ qsec + hp * wt + factor(cyl) + drat
  theirs <- step(model, scope, trace = 0)
  expect_same_generics(stepwise(model, scope), theirs, mtcars, function(x) update(x, ~ . + am))
})

test_that("a glm answers as step's does", {
  model <- glm(case ~ education + age + parity + induced + spontaneous, binomial, infert)
  more <- function(x) update(x, . ~ . + stratum)
  expect_same_generics(stepwise(model), step(model, trace = 0), infert[1:3, ], more)
  fit <- stepwise(model)
  link <- predict(as_lm(fit), infert[1:3, ], se.fit = TRUE)
  bounds <- predict(fit, infert[1:3, ], interval = "confidence")
  expect_equal(bounds[, "upr"], plogis(link$fit + qnorm(0.975) * link$se.fit))
  expect_error(predict(fit, infert, interval = "prediction"), "only interval")

  d <- example()
  d$k <- rpois(120, d$w * exp(1 + 0.5 * d$a))
  model <- glm(k ~ a + c + h + offset(log(w)), poisson, d)
  expect_same_generics(stepwise(model), step(model, trace = 0), d, function(x) update(x, ~ . + b))
  model <- glm(y ~ a + b + c, gaussian, d)
  expect_same_generics(stepwise(model), step(model, trace = 0), d, function(x) update(x, ~ . + g))
})

test_that("where the summary allows for overdispersion, so do the generics", {
  fit <- isis_ael(breaks ~ wool + tension, warpbreaks, family = poisson, keep = "tension")
  model <- glm(formula(fit), quasipoisson, warpbreaks, epsilon = 1e-12)
  expect_equal(coef(summary(fit)), coef(summary(model)), tolerance = 1e-4)
  expect_equal(vcov(fit), vcov(model), tolerance = 1e-4)
  expect_equal(
    predict(fit, warpbreaks, se.fit = TRUE),
    predict(model, warpbreaks, "response", se.fit = TRUE),
    tolerance = 1e-4
  )
  reach <- qt(0.975, df.residual(model)) * sqrt(diag(vcov(model)))
  expect_equal(confint(fit, method = "t")[, 2], coef(model) + reach, tolerance = 1e-4)
  chi <- function(x) anova(x, test = "Chisq")[["Pr(>Chi)"]]
  expect_equal(chi(fit), chi(model), tolerance = 1e-4)
})

test_that("a fitted model brings its own offset, contrasts and variables", {
  d <- example()
  d$code <- as.character(as.integer(d$g))
  outside <- d$b
  model <- lm(y ~ a + code + c + outside, d, offset = 2 * w, contrasts = list(code = "contr.sum"))
  fit <- stepwise(model, direction = "both")
  theirs <- step(model, direction = "both", trace = 0)
  expect_equal(coef(fit), coef(theirs))
  expect_equal(coef(update(fit, ~ . + h)), coef(update(theirs, ~ . + h)))
  expect_error(stepwise(model, weights = w), "brings its own weights")
  skip_if_not_installed("MASS")
  expect_error(stepwise(MASS::rlm(y ~ a, d)), "got rlm")
})

test_that("update sees all of the data, and nothing of the workspace", {
  Day <- rnorm(153)
  fit <- isis_ael(Ozone ~ Solar.R + Wind + Temp, airquality, keep = "Solar.R")
  model <- lm(formula(fit), airquality)
  expect_equal(nobs(update(as_lm(fit), data = na.omit(airquality))), 111)
  expect_equal(coef(update(as_lm(fit), . ~ . + Day)), coef(update(model, . ~ . + Day)))
  expect_equal(coef(update(fit, . ~ . - Solar.R)), coef(update(model, . ~ . - Solar.R)))

  gone <- local({
    air <- airquality
    isis_ael(Ozone ~ Solar.R + Wind + Temp, air, keep = "Solar.R")
  })
  air <- airquality[1:20, ]
  expect_equal(coef(update(gone)), coef(model))
  expect_equal(nobs(update(gone, data = na.omit(airquality))), 111)
})

test_that("na.action and subset are lm's", {
  old <- options(na.action = "na.exclude")
  on.exit(options(old))
  fit <- isis_ael(Ozone ~ ., airquality, keep = "Solar.R")
  expect_length(residuals(fit), 153)
  expect_equal(residuals(fit), residuals(lm(formula(fit), airquality)))
  expect_length(residuals(lasso(Ozone ~ ., airquality)), 153)
  expect_length(fitted(isis_ael(Ozone ~ ., airquality, na.action = na.omit)), 111)
  expect_error(isis_ael(Ozone ~ ., airquality, na.action = na.fail), "missing value")
  expect_error(isis_ael(Ozone ~ ., airquality, na.action = na.pass), "na.action must be")
  expect_error(
    isis_ael(Ozone ~ ., airquality, na.action = na.fail, missing = "drop"),
    "contradicts"
  )

  d <- example()
  for (rows in list(d$h != "s", -(1:20), as.character(90:11))) {
    fit <- isis_ael(y ~ poly(a, 2) + g + b + h, d, subset = rows, keep = "h")
    expect_equal(coef(fit), coef(lm(y ~ poly(a, 2) + g + b + h, d, subset = rows)))
  }
  expect_equal(nobs(isis_ael(cbind(d$a, d$b), d$y, subset = 1:50)), 50)
  expect_equal(el_test(y ~ a, d, subset = c > 0)$statistic, el_test(y ~ a, d[d$c > 0, ])$statistic)
  expect_equal(stability(isis_ael, y ~ a + b, d, subset = c > 0, pairs = 2)$nobs, sum(d$c > 0))
  expect_error(isis_ael(y ~ ., d, subset = c(1:50, 1)), "once each")
})

test_that("an argument is honoured, or else it is an error", {
  fit <- stepwise(case ~ induced + spontaneous, infert, family = binomial)
  ratios <- tidy(fit, conf.int = TRUE, exponentiate = TRUE)
  expect_equal(ratios$estimate, unname(exp(coef(as_lm(fit)))), tolerance = 1e-7)
  expect_equal(ratios$conf.low, unname(exp(confint.default(as_lm(fit))[, 1])), tolerance = 1e-5)
  generics <- c(
    coef,
    vcov,
    logLik,
    anova,
    fitted,
    residuals,
    weights,
    deviance,
    df.residual,
    sigma,
    nobs,
    formula,
    model.frame,
    model.matrix,
    predict,
    update,
    confint,
    tidy,
    glance,
    summary,
    print
  )
  for (f in generics) {
    expect_error(f(fit, k = 1), "unused argument 'k'")
  }
  expect_error(plot(fit, col = 2), "unused argument 'col'")
  expect_error(coef(fit, s = "lambda.min"), "belongs to a lasso")
  expect_error(predict(fit, infert, level = 0.9), "goes with an interval")
  expect_error(vcov(lasso(mpg ~ ., mtcars)), "penalised")
  x <- noise(40, 300)
  wide <- isis_ael(x, 3 * x[, 1] + rnorm(40))
  expect_error(predict(wide, x, interval = "prediction"), "too narrow")
})

test_that("lasso takes glmnet's names, and gives its values", {
  skip_if_not_installed("glmnet")
  x <- as.matrix(mtcars[-1])
  ids <- rep(1:4, 8)
  before <- glmnet::glmnet.control()$thresh
  glmnet::glmnet.control(thresh = 1e-20)
  on.exit(glmnet::glmnet.control(thresh = before))
  for (lambda in list(NULL, c(0.05, 0.2, 0.5, 1, 2, 9))) {
    theirs <- glmnet::cv.glmnet(x, mtcars$mpg, foldid = ids, lambda = lambda)
    fit <- lasso(mpg ~ ., mtcars, foldid = ids, lambda = lambda)
    expect_equal(fit$path$cvm, theirs$cvm, tolerance = 1e-5)
    for (s in list("lambda.min", "lambda.1se", 0.33)) {
      expected <- coef(theirs, s = s)[, 1]
      expect_equal(coef(fit, s = s), expected[expected != 0], tolerance = 1e-5)
      expect_equal(predict(fit, mtcars, s = s), predict(theirs, x, s = s)[, 1], tolerance = 1e-6)
    }
  }
  at_min <- lasso(x, mtcars$mpg, foldid = ids, lambda = lambda, s = "lambda.min")
  expect_equal(coef(at_min), coef(fit, s = "lambda.min"))
  expect_equal(residuals(at_min), mtcars$mpg - predict(at_min, x), ignore_attr = TRUE)
  expect_equal(deviance(at_min), sum(residuals(at_min)^2))
  expect_equal(drop(model.matrix(at_min) %*% coef(at_min)), fitted(at_min))
  expect_identical(coef(lasso(x, mtcars$mpg, lambda = 0.5)), coef(lasso(x, mtcars$mpg, lam = 0.5)))
  expect_identical(
    lasso(x, mtcars$mpg, nfolds = 4, seed = 1)$path,
    lasso(x, mtcars$mpg, folds = 4, seed = 1)$path
  )
  expect_error(lasso(x, mtcars$mpg, lam = "1se", lambda = 1), "only one of")
  expect_error(coef(fit, s = 1e-9), "s must be from")
})
