skip_if_not_installed("sandwich")

panel <- function() {
  d <- example(240)[c("a", "g", "b", "c", "w", "y")]
  d$state <- rep(sprintf("s%02d", 1:40), each = 6)
  d$y <- d$y + rep(rnorm(40), each = 6)
  d
}

test_that("clusters are given in R's ways, and are no candidate", {
  d <- panel()
  fit <- isis_ael(y ~ ., d, cluster = state)
  expect_identical(c(fit$clusters, fit$n_candidates), c(40L, 5L))
  expect_equal(vcov(fit), sandwich::vcovCL(lm(y ~ a + g + b, d), ~state, type = "HC3"))
  expect_equal(vcov(fit), sandwich::vcovCL(as_lm(fit), type = "HC3"))
  by <- ~state
  labels <- d$state
  others <- list(
    isis_ael(y ~ ., d, cluster = ~state),
    isis_ael(y ~ ., d, cluster = by),
    isis_ael(y ~ ., d, cluster = "state"),
    isis_ael(y ~ ., d, cluster = d$state),
    isis_ael(y ~ ., d, cluster = factor(state)),
    isis_ael(y ~ . - state, d, cluster = labels),
    isis_ael(y ~ . + cluster(state), d),
    isis_ael(y ~ . + survival::cluster(state), d),
    do.call(isis_ael, list(y ~ . - state, d, cluster = labels)),
    isis_ael(d, "y", cluster = state),
    with(d, isis_ael(y ~ a + g + b + c + w, cluster = ~state))
  )
  for (other in others) {
    expect_equal(tidy(other), tidy(fit))
  }
  expect_identical(isis_ael(as.matrix(d[c("a", "b")]), d$y, cluster = labels)$clusters, 40L)

  expect_refusal(isis_ael(y ~ ., d, cluster = ~ state + g), "one variable")
  expect_refusal(isis_ael(y ~ ., d, cluster = d[c("state", "g")]), "one label")
  expect_refusal(isis_ael(y ~ ., d, cluster = labels[-1]), "240 rows")
  expect_refusal(isis_ael(y ~ ., d, cluster = "stat"), "nearest is 'state'")
  expect_refusal(isis_ael(y ~ ., d, cluster = d$sate), "nearest is 'state'")
  expect_refusal(isis_ael(y ~ ., d, cluster = "stop('ran')"), "has no column")
  expect_refusal(isis_ael(y ~ ., d, cluster = g), "clusters are needed")
  expect_refusal(isis_ael(y ~ . + cluster(state), d, cluster = g), "once")
  expect_refusal(stepwise(y ~ . + cluster(state), d), "no clusters")
})

test_that("the standard errors are sandwich's, on the rows that are used", {
  d <- panel()
  d$state[9] <- NA
  d$a[20] <- NA
  fit <- restored(isis_ael(y ~ ., d, cluster = state, weights = w, subset = 240:7))
  used <- na.omit(d[240:7, ])
  model <- lm(y ~ a + g + b, used, weights = w)
  # With weights, vcovCL()'s HC3 is no longer the jackknife.
  covariance <- sandwich::vcovJK(model, ~state, center = "estimate") * 39 / 38
  expect_equal(vcov(fit), covariance)
  expect_equal(sandwich::vcovCL(as_lm(fit)), sandwich::vcovCL(model, ~state))
  se <- sqrt(diag(covariance))
  expect_equal(coef(summary(fit))[, 4], 2 * pt(-abs(coef(model)) / se, 38))
  expect_equal(confint(fit, method = "t")[, 2], coef(model) + qt(0.975, 38) * se)

  x <- model.matrix(model)
  variance <- rowSums(x %*% covariance * x)
  expect_equal(predict(fit, se.fit = TRUE)$se.fit, sqrt(variance))
  reach <- qt(0.975, 38) * sqrt(variance + sigma(model)^2 / used$w)
  expect_equal(
    predict(fit, used, interval = "prediction", weights = used$w)[, "upr"],
    fitted(model) + reach
  )

  end <- confint(fit)["b", 1]
  expect_equal(
    el_test(y ~ a + g + b, used, coef = c(b = end), weights = w, cluster = state)$p.value,
    0.05,
    tolerance = 1e-3
  )
  expect_refusal(anova(fit), "ignore the clusters")
  expect_drawn(fit)
  skip_if_not_installed("broom")
  expect_refusal(augment(fit, se_fit = TRUE), "ignore the clusters")
})

test_that("so they are for the other families", {
  d <- transform(panel(), event = y + 3 * rnorm(240) > 1, time = rexp(240, exp(a)))
  fit <- isis_ael(event ~ a + b + c, d, family = binomial, cluster = state)
  model <- glm(event ~ a + b, binomial, d, epsilon = 1e-14)
  covariance <- sandwich::vcovCL(model, ~state, type = "HC0")
  expect_equal(vcov(fit), covariance, tolerance = 1e-6)
  x <- model.matrix(model)
  se <- sqrt(rowSums(x %*% covariance * x)) * fitted(model) * (1 - fitted(model))
  expect_equal(predict(fit, d, se.fit = TRUE)$se.fit, se, tolerance = 1e-6)

  skip_if_not_installed("survival")
  fit <- isis_ael(Surv(time, c < 1) ~ a + b + cluster(state), d, keep = "b")
  model <- survival::coxph(survival::Surv(time, c < 1) ~ a + b, d)
  expect_equal(vcov(fit), sandwich::vcovCL(model, d$state, type = "HC0"), tolerance = 1e-6)
  expect_equal(vcov(as_lm(fit)) * 40 / 39, vcov(fit), tolerance = 1e-6)
  expect_equal(vcov(update(fit)), vcov(as_lm(fit)))

  skip_if_not_installed("nnet")
  fit <- isis_ael(cut(y + 3 * c, 3) ~ a, d, family = "multinomial", cluster = state)
  expect_equal(vcov(fit), sandwich::vcovCL(as_lm(fit), type = "HC0"), tolerance = 1e-6)
})

test_that("the other functions pass their clusters on", {
  d <- panel()
  effect <- treatment_effect(y ~ ., d, treatment = "c", cluster = state)
  model <- lm(reformulate(c("c", effect$controls), "y"), d)
  expect_equal(effect$se^2, sandwich::vcovCL(model, ~state, type = "HC3")["c", "c"])
  expect_equal(effect$df, 39)
  expect_identical(lasso(y ~ ., d, cluster = state, seed = 1)$clusters, 40L)
  expect_identical(sis_ael(y ~ ., d, cluster = state)$clusters, 40L)
  expect_refusal(model_average(y ~ a + b, d, cluster = g), "clusters are needed")
  expect_refusal(stability(isis_ael, y ~ a + b, d, cluster = g), "clusters are needed")
  expect_refusal(split_inference(isis_ael, y ~ a + b, d, cluster = ~g), "clusters are needed")
  expect_identical(
    stability(isis_ael, y ~ ., d, cluster = state, pairs = 2, seed = 1)$selected,
    c("a", "g", "b")
  )
})
