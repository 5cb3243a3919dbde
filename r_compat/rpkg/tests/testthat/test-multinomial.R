skip_if_not_installed("nnet")
skip_if_not_installed("MASS")
housing <- MASS::housing

# Three classes that depend on a and g.
classes <- function() {
  d <- example(300)
  odds <- cbind(0, 2 * d$a, 3 * (d$g == "q") - d$a) - log(-log(matrix(runif(900), 300)))
  transform(d, y = c("one", "a:b", "stop('ran')")[max.col(odds)], w = NULL)
}

test_that("every generic answers as for a multinom", {
  fit <- restored(isis_ael(
    Sat ~ Infl * Type * Cont,
    housing,
    weights = Freq,
    family = "multinomial"
  ))
  model <- nnet::multinom(Sat ~ Infl + Type + Cont, housing, Freq, trace = FALSE, reltol = 1e-15)
  for (generic in c(coef, vcov, logLik, AIC, BIC, deviance, fitted, residuals, model.matrix)) {
    expect_equal(generic(fit), generic(model), tolerance = 1e-6)
  }
  expect_equal(coef(as_lm(fit)), coef(model), tolerance = 1e-6)
  expect_equal(vcov(as_lm(fit)), vcov(model), tolerance = 1e-6)
  expect_equal(unname(confint(fit)[8:14, ]), unname(confint(model)[,, "High"]), tolerance = 1e-6)
  new <- housing[c(1, 30, 70), ]
  expect_equal(predict(fit, new), predict(model, new, "probs"), tolerance = 1e-6)
  expect_identical(predict(fit, new, "class"), predict(model, new))
  expect_identical(predict(fit, type = "class"), predict(model))
  expect_equal(predict(fit, new, "link"), log(predict(fit, new)[, -1] / predict(fit, new)[, 1]))
  smaller <- update(fit, ~ . - Cont)
  expect_equal(anova(fit, smaller)[["LR stat."]][2], deviance(smaller) - deviance(model))
  expect_drawn(fit)
  expect_refusal(anova(fit), "second model")
  expect_refusal(residuals(fit, "pearson"), "no pearson residuals")
  expect_refusal(predict(fit, new, se.fit = TRUE), "no standard errors")
  expect_refusal(predict(fit, new, offset = 1), "no offset")

  skip_if_not_installed("broom")
  expect_equal(tidy(fit)[1:6], as.data.frame(tidy(model)), tolerance = 1e-5)
  expect_refusal(augment(fit), "no augment")
})

test_that("classes may be text, numbers or two, and rows may be missing", {
  d <- classes()
  d$a[2] <- NA
  fit <- isis_ael(y ~ ., d, family = "multinomial", subset = 280:1, na.action = na.exclude)
  model <- nnet::multinom(
    factor(y) ~ a + g,
    d,
    subset = 280:1,
    na.action = na.exclude,
    trace = FALSE,
    reltol = 1e-15
  )
  for (generic in c(coef, fitted, residuals)) {
    expect_equal(generic(fit), generic(model), tolerance = 1e-6)
  }
  expect_equal(coef(as_lm(fit)), coef(fit), tolerance = 1e-6)
  expect_identical(is.na(predict(fit, d[1:3, ], "class")), c(FALSE, TRUE, FALSE))
  expect_identical(dim(predict(fit, d[0, ])), c(0L, 3L))

  x <- as.matrix(d[c("a", "b")])
  numbered <- isis_ael(x, 10 * as.integer(factor(d$y)), family = "multinomial")
  expect_identical(dimnames(coef(numbered)), list(c("20", "30"), c("(Intercept)", "a")))
  two <- isis_ael(x, d$y == "a:b", family = "multinomial")
  expect_equal(coef(two)[1, ], coef(glm(y == "a:b" ~ a, binomial, d)), tolerance = 1e-6)
  expect_equal(coef(as_lm(two)), coef(two)[1, ], tolerance = 1e-6)
  some <- isis_ael(Species ~ ., iris, family = "multinomial", subset = Species != "setosa")
  expect_identical(expect_silent(as_lm(some))$lev, c("versicolor", "virginica"))
  expect_refusal(isis_ael(Species ~ ., iris), "multinomial")
})

test_that("stepwise makes the moves of step from a multinom", {
  d <- classes()
  # add1() and drop1() of a multinom would not find d by its name.
  model <- eval(bquote(nnet::multinom(
    y ~ b + h,
    .(d),
    trace = FALSE,
    reltol = 1e-15,
    maxit = 1000
  )))
  utils::capture.output(theirs <- step(model, ~ a * g + b + c + h, trace = 0))
  fit <- stepwise(model, ~ a * g + b + c + h)
  expect_equal(fit$path$Step, sub(" +", " ", c(theirs$anova$Step), fixed = TRUE))
  expect_equal(fit$path$AIC, theirs$anova$AIC)
  expect_equal(coef(fit), coef(theirs), tolerance = 1e-6)
  expect_refusal(stepwise(update(model, decay = 1)), "decay")
})

test_that("tests and resampling take classes", {
  d <- classes()
  fit <- isis_ael(y ~ a + g, d, family = "multinomial")
  expect_equal(el_test(y ~ a + g, d, family = "multinomial", coef = coef(fit))$p.value, 1)
  end <- confint(fit)["one:(Intercept)", 1]
  test <- el_test(y ~ a + g, d, family = "multinomial", coef = c("one:(Intercept)" = end))
  expect_equal(test$p.value, 0.05, tolerance = 1e-3)
  expect_named(test$coef, rownames(vcov(fit)))

  halves <- stability(isis_ael, y ~ a + b + c, d, family = "multinomial", pairs = 3, seed = 1)
  python <- reticulate::import("pyvarsel", convert = FALSE)
  x <- unname(as.matrix(d[c("a", "b", "c")]))
  y <- as.array(as.integer(factor(d$y)))
  theirs <- python$stability("isis_ael", x, y, family = "multinomial", pairs = 3L, seed = 1L)
  expect_equal(unname(predict(halves, d)), reticulate::py_to_r(theirs$predict(x)))
  expect_identical(levels(predict(halves, d, "class")), levels(factor(d$y)))
})
