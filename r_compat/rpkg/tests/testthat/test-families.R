expect_as_glm <- function(fit, model) {
  generics <- c(coef, vcov, logLik, AIC, BIC, nobs, deviance, df.residual, fitted, weights)
  for (generic in generics) {
    expect_equal(generic(restored(fit)), generic(model), tolerance = 1e-6)
  }
  converged <- update(model, formula(model), data = model$data, control = tight)
  expect_equal(sigma(fit), sigma(converged), tolerance = 1e-6)
  for (type in c("response", "deviance", "pearson", "working")) {
    expect_equal(residuals(fit, type), residuals(model, type), tolerance = 1e-6)
  }
  new <- model$data[1:4, ]
  expect_equal(
    predict(fit, new, se.fit = TRUE),
    predict(model, new, "response", TRUE),
    tolerance = 1e-6
  )
  expect_equal(coef(summary(fit)), coef(summary(model)), tolerance = 1e-5)
  expect_equal(anova(fit), anova(model), tolerance = 1e-5, ignore_attr = "heading")
  expect_equal(coef(update(fit)), coef(model), tolerance = 1e-4)
  expect_drawn(fit)
}

# Under the log link, a gamma glm() converges slowly.
tight <- list(epsilon = 1e-14, maxit = 100)

test_that("successes and failures, or shares of trials, are glm's", {
  model <- glm(cbind(ncases, ncontrols) ~ ., binomial, esoph)
  fit <- isis_ael(cbind(ncases, ncontrols) ~ ., esoph, family = binomial)
  expect_as_glm(fit, model)
  expect_equal(confint(fit, method = "t"), confint.default(model), tolerance = 1e-6)

  d <- transform(esoph, n = ncases + ncontrols, p = ncases / (ncases + ncontrols))[-(4:5)]
  shares <- isis_ael(p ~ ., d, family = binomial, weights = n)
  expect_as_glm(shares, glm(p ~ . - n, binomial, d, n))
  by_matrix <- isis_ael(model.matrix(model)[, -1], as.matrix(esoph[4:5]), family = binomial)
  expect_equal(coef(as_lm(by_matrix)), coef(by_matrix), tolerance = 1e-6)
  expect_identical(isis_ael(esoph, as.matrix(esoph[4:5]), family = binomial)$selected, fit$selected)
  expect_refusal(isis_ael(cbind(ncases, ncontrols) ~ ., esoph), "binomial")
  expect_refusal(isis_ael(cbind(ncases, ncontrols, 1) ~ ., esoph, family = binomial), "two")
})

test_that("a row without a trial is left out, and so is a level that only it has", {
  d <- esoph
  d[d$agegp == "25-34", c("ncases", "ncontrols")] <- 0
  fit <- isis_ael(cbind(ncases, ncontrols) ~ ., d, family = binomial, keep = "agegp")
  model <- glm(formula(fit), binomial, d[d$agegp != "25-34", ])
  expect_same_fit(fit, model, d[50:52, ])
})

test_that("the lasso and the average take counts", {
  formula <- cbind(ncases, ncontrols) ~ unclass(agegp) + unclass(alcgp)
  model <- glm(formula, binomial, esoph)
  fit <- lasso(formula, esoph, family = binomial, lam = 1e-9)
  expect_equal(residuals(fit, "deviance"), residuals(model), tolerance = 1e-5)
  average <- model_average(formula, esoph, family = binomial, seed = 1)
  expect_equal(predict(average, esoph), fitted(model), tolerance = 0.1)
})

test_that("the gamma and quasi families are glm's", {
  air <- na.omit(airquality)
  fit <- isis_ael(Ozone ~ ., air, family = Gamma(link = "log"))
  expect_as_glm(fit, glm(Ozone ~ Solar.R + Wind + Temp, Gamma("log"), air, control = tight))
  expect_identical(coef(isis_ael(Ozone ~ ., air, family = "gamma")), coef(fit))

  fit <- isis_ael(breaks ~ ., warpbreaks, family = quasipoisson, keep = "tension")
  expect_as_glm(fit, glm(formula(fit), quasipoisson, warpbreaks))
  fit <- isis_ael(cbind(ncases, ncontrols) ~ ., esoph, family = quasibinomial())
  expect_as_glm(fit, glm(formula(fit), quasibinomial, esoph))

  for (family in list(Gamma, "Gamma", quasibinomial("probit"), quasi(), inverse.gaussian("log"))) {
    expect_refusal(isis_ael(Ozone ~ ., air, family = family), 'Gamma\\(link = "log"\\)')
  }
})

test_that("stepwise makes the moves of step from such a glm", {
  models <- list(
    glm(cbind(ncases, ncontrols) ~ agegp + unclass(tobgp) * unclass(alcgp), binomial, esoph),
    glm(mpg ~ ., Gamma("log"), mtcars, control = tight)
  )
  for (model in models) {
    theirs <- step(model, trace = 0)
    fit <- stepwise(model)
    expect_equal(fit$path$Step, as.character(theirs$anova$Step))
    expect_equal(fit$path$AIC, theirs$anova$AIC)
    expect_as_glm(fit, theirs)
  }
  expect_refusal(stepwise(glm(breaks ~ ., quasipoisson, warpbreaks)), "AIC")
})
