skip_if_not_installed("survival")
lung <- survival::lung
veteran <- survival::veteran

cox <- function(formula, ...) {
  call <- match.call()
  call[[1]] <- quote(survival::coxph)
  call$model <- TRUE
  call$formula <- as.formula(
    deparse1(formula),
    list2env(mget(c("Surv", "strata"), asNamespace("survival")), parent = parent.frame())
  )
  eval(call, parent.frame())
}

test_that("every generic answers as for a coxph", {
  fit <- restored(isis_ael(Surv(time, status) ~ . + strata(trt), veteran))
  expect_identical(fit$selected, c("celltype", "karno"))
  expect_identical(fit$n_candidates, 5L)
  model <- cox(Surv(time, status) ~ celltype + karno + strata(trt), veteran)
  for (generic in c(coef, vcov, logLik, AIC, BIC, nobs, residuals, model.matrix, weights)) {
    expect_equal(generic(fit), generic(model), tolerance = 1e-7)
  }
  expect_equal(confint(fit, method = "t"), confint(model), tolerance = 1e-7)
  expect_equal(deviance(fit), -2 * model$loglik[2])
  expect_equal(glance(fit)[c("AIC", "BIC")], data.frame(AIC = AIC(model), BIC = BIC(model)))
  expect_equal(anova(fit)$Chisq, anova(model)$Chisq)
  expect_equal(residuals(fit, "schoenfeld"), residuals(model, "schoenfeld"))
  expect_equal(coef(update(fit, ~ . + age)), coef(update(model, ~ . + age)))
  expect_equal(unname(fitted(fit)), unname(predict(model, reference = "zero")), tolerance = 1e-7)
  new <- veteran[c(1, 40, 100), ]
  expect_equal(
    predict(fit, new[c("celltype", "karno")], type = "lp", se.fit = TRUE)[1:2],
    predict(model, new, se.fit = TRUE, reference = "zero"),
    tolerance = 1e-7
  )
  expect_equal(predict(fit, new, "risk"), predict(model, new, "risk", reference = "zero"))
  expect_equal(survival::survfit(as_lm(fit), new)$surv, survival::survfit(model, new)$surv)
  expect_equal(survival::cox.zph(as_lm(fit))$table, survival::cox.zph(model)$table)
  expect_output(print(summary(fit)), "128 events.*Hazard ratio")
  expect_drawn(fit)
  expect_refusal(predict(fit, new, "survival"), "survfit")
  expect_refusal(predict(fit, new, interval = "prediction"), "only interval")
  expect_refusal(sigma(fit), "no sigma")

  skip_if_not_installed("broom")
  expect_equal(
    tidy(fit, exponentiate = TRUE)[1:5],
    as.data.frame(tidy(model, exponentiate = TRUE)),
    tolerance = 1e-6
  )
  expect_equal(augment(fit)$.fitted, augment(model, veteran)$.fitted, tolerance = 1e-7)
})

test_that("the response takes R's forms, and none of its columns is a candidate", {
  d <- veteran[c("time", "status", "karno", "age", "prior")]
  expected <- coef(cox(Surv(time, status) ~ karno, d))
  x <- as.matrix(d[3:5])
  y <- survival::Surv(d$time, d$status)
  fits <- list(
    isis_ael(survival::Surv(event = status == 1, time = time / 7) ~ ., d),
    isis_ael("Surv(time, status + 1) ~ .", d),
    isis_ael(y ~ ., cbind(d, y, other = rev(y))),
    isis_ael(cbind(time, status) ~ ., d, family = "cox"),
    isis_ael(d, y),
    isis_ael(x, y),
    isis_ael(x, as.matrix(d[2:1]), family = "cox"),
    isis_ael(x, d[1:2], family = "cox"),
    isis_ael(y ~ x)
  )
  for (fit in fits) {
    expect_identical(fit$n_candidates, 3L)
    expect_equal(unname(coef(fit)), unname(expected), tolerance = 1e-7)
    expect_equal(unname(coef(as_lm(fit))), unname(expected), tolerance = 1e-7)
    expect_equal(unname(coef(update(fit))), unname(expected), tolerance = 1e-7)
  }
})

test_that("strata, weights, offsets, subsets and gaps give coxph's rows", {
  d <- transform(lung, w = rep(1:3, 76), ecog = factor(ph.ecog))
  shift <- d$age / 100
  fit <- isis_ael(
    Surv(time, status) ~ ecog + wt.loss + survival::strata(sex) + strata(inst > 10),
    d,
    keep = c("ecog", "wt.loss"),
    weights = w,
    offset = shift,
    subset = ph.ecog > 0,
    na.action = na.exclude
  )
  d$ecog <- factor(d$ph.ecog, 1:3)
  model <- cox(
    Surv(time, status) ~ ecog + wt.loss + strata(sex) + strata(inst > 10) + offset(shift),
    d,
    weights = w,
    subset = which(ph.ecog > 0),
    na.action = na.exclude
  )
  expect_equal(coef(fit), coef(model), tolerance = 1e-7)
  expect_equal(coef(as_lm(fit)), coef(model), tolerance = 1e-7)
  expect_equal(residuals(fit), residuals(model), tolerance = 1e-7)
  expect_identical(is.na(fitted(fit)), is.na(residuals(model)))
  expect_equal(unname(sqrt(diag(vcov(fit)))), tidy(fit)$std.error)
  expect_equal(logLik(update(fit)), logLik(model))
  expect_refusal(anova(fit), "weights for counts")
})

test_that("a model may be empty, or have an aliased column", {
  for (formula in c(Surv(time, status) ~ prior + age, Surv(time, status) ~ prior + strata(trt))) {
    fit <- isis_ael(formula, veteran)
    expect_length(coef(fit), 0)
    expect_equal(c(logLik(fit)), glance(fit)$logLik)
    expect_equal(unname(predict(fit, veteran[1:2, ])), c(0, 0))
    expect_identical(dim(confint(fit)), c(0L, 2L))
    expect_identical(dim(vcov(fit)), c(0L, 0L))
    expect_output(print(summary(fit)), "0 of")
    expect_drawn(fit)
  }
  formula <- Surv(time, status) ~ karno + I(2 * karno)
  fit <- stepwise(formula, veteran, keep = c("karno", "I(2 * karno)"))
  model <- cox(formula, veteran)
  expect_equal(coef(fit), coef(model), tolerance = 1e-7)
  expect_equal(vcov(fit, complete = FALSE), vcov(model, complete = FALSE), tolerance = 1e-7)
})

test_that("stepwise makes the moves of step from a coxph", {
  d <- na.omit(survival::pbc[-1])
  model <- cox(Surv(time, status == 2) ~ ., d)
  theirs <- step(model, trace = 0)
  fit <- stepwise(model)
  expect_equal(fit$path$Step, as.character(theirs$anova$Step))
  expect_equal(fit$path[-1], as.data.frame(theirs$anova)[-1], ignore_attr = "heading")
  expect_equal(coef(fit), coef(theirs), tolerance = 1e-7)

  model <- cox(Surv(time, status) ~ strata(trt), veteran)
  scope <- list(lower = ~ strata(trt), upper = ~ . + age + celltype * karno + strata(trt))
  theirs <- step(model, scope, trace = 0)
  fit <- stepwise(model, scope)
  expect_equal(coef(fit), coef(theirs), tolerance = 1e-7)
  expect_equal(vcov(fit), vcov(theirs), tolerance = 1e-7)
  expect_output(stepwise(model, ~ . + karno, trace = 1), "~ karno + strata(trt)", fixed = TRUE)
  expect_refusal(stepwise(model, ~ age + strata(prior)), "belong in the formula")
  expect_refusal(stepwise(cox(Surv(time, status) ~ age, lung, ties = "breslow")), "Efron")
  expect_refusal(stepwise(cox(Surv(time, status) ~ age, lung, cluster = inst)), "clusters")
})

test_that("tests and resampling take a survival time", {
  formula <- Surv(time, status) ~ karno + age + strata(celltype)
  fit <- isis_ael(formula, veteran, keep = "age")
  test <- el_test(formula, veteran, coef = c(karno = confint(fit)["karno", 2]))
  expect_equal(test$p.value, 0.05, tolerance = 1e-3)
  expect_named(test$coef, c("karno", "age"))
  expect_identical(screen_terms(formula, veteran)$term, c("karno", "age"))
  expect_lt(split_inference(isis_ael, formula, veteran, splits = 4, seed = 1)$pvalue[1], 0.05)
  halves <- restored(stability(isis_ael, Surv(time, status) ~ karno, veteran, pairs = 3, seed = 1))
  slope <- mean(halves$submodels)
  expect_equal(unname(predict(halves, veteran[1:3, ])), slope * veteran$karno[1:3])
  expect_equal(slope, coef(cox(Surv(time, status) ~ karno, veteran))[[1]], tolerance = 0.2)
})

test_that("what a Cox model cannot be is refused", {
  expect_refusal(isis_ael(Surv(start, stop, event) ~ ., survival::heart), "start and stop")
  expect_refusal(isis_ael(Surv(time, status, type = "left") ~ ., lung), "'left'")
  expect_refusal(isis_ael(Surv(time, factor(status)) ~ ., survival::pbc), "one kind of event")
  expect_refusal(isis_ael(Surv(time, status) ~ ., survival::pbc), "status == 2")
  expect_refusal(isis_ael(Surv(time, status) ~ age * strata(sex), lung), "term of its own")
  expect_refusal(isis_ael(Surv(time, status) ~ survival::pspline(age), lung), "pspline")
  expect_refusal(isis_ael(Surv(time, status) ~ age + strata(sexx), lung), "nearest is 'sex'")
  expect_refusal(isis_ael(Surv(time, status) ~ age, lung, family = binomial), "cox")
  expect_refusal(isis_ael(time ~ age, lung, family = "cox"), "Surv")
  expect_refusal(isis_ael(time ~ age + strata(sex), lung), "Cox model")
  for (other in c(lasso, model_average, r2_select, explained_variation)) {
    expect_refusal(other(Surv(time, status) ~ age + sex, lung), "cox|numeric response")
  }
  expect_refusal(treatment_effect(Surv(time, status) ~ ., veteran, treatment = "trt"), "numeric")
})

test_that("names that look like code stay names", {
  d <- setNames(
    veteran[c("time", "status", "karno", "trt")],
    c("stop('a')", "b c", "strata", "stop('d')")
  )
  fit <- isis_ael(Surv(`stop('a')`, `b c`) ~ . + strata(`stop('d')`), d)
  expected <- coef(cox(Surv(time, status) ~ karno + strata(trt), veteran))
  expect_equal(coef(as_lm(fit)), c(strata = expected[[1]]), tolerance = 1e-7)
})
