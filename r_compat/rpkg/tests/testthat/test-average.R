test_that("an average finds whole terms, and survives saveRDS", {
  d <- example()
  average <- model_average(y ~ a + b + c + g + h, d, seed = 1)
  expect_setequal(unlist(term_groups(average)$terms), c("a", "b", "g"))
  expect_named(coef(average), names(coef(lm(y ~ a + b + c + g + h, d))))
  expect_equal(tidy(average)$term[is.na(tidy(average)$group)], c("c", "h"))
  expect_output(print(average), "Each group holds a true term")
  expect_true(is_plain(average))
  saveRDS(average, file <- tempfile())
  expected <- drop(model.matrix(~ a + b + c + g + h, d) %*% coef(average))
  expect_equal(predict(readRDS(file), d), expected)
  set.seed(4)
  first <- model_average(y ~ a * g, d)
  set.seed(4)
  expect_equal(model_average(y ~ a * g, d)$probability, first$probability)
})

test_that("with its terms kept, an average predicts nearly as lm and glm do", {
  d <- example(2000)
  average <- model_average(y ~ a + g, d, keep = c("a", "g"), weights = w, seed = 1)
  model <- lm(y ~ a + g, d, weights = w)
  expect_equal(
    predict(average, d[1:5, ], interval = "prediction", level = 0.9, weights = 2),
    predict(model, d[1:5, ], interval = "prediction", level = 0.9, weights = 2),
    tolerance = 0.01
  )
  average <- model_average(y > 0 ~ a + g, d, family = binomial, keep = c("a", "g"), seed = 1)
  expected <- predict(glm(y > 0 ~ a + g, binomial, d), d[1:5, ], type = "response")
  expect_equal(predict(average, d[1:5, ]), expected, tolerance = 0.01)
  expect_error(predict(average, d, interval = "prediction"), "only confidence")
  expect_error(predict(average, d, level = 0.9), "belongs to an interval")
})

test_that("twins in a wide matrix form a group, and noise forms none", {
  x <- noise(60, 200)
  x[, 2] <- x[, 1] + x[, 2] / 100
  average <- model_average(x, 2 * x[, 1] + rnorm(60), seed = 1)
  expect_setequal(term_groups(average)$terms[[1]], c("V1", "V2"))
  expect_equal(predict(average, x), drop(cbind(1, x) %*% coef(average)))
  expect_error(term_groups(average, 0.2), "level")
  empty <- model_average(x, rnorm(60), seed = 1)
  expect_equal(nrow(term_groups(empty)), 0)
  expect_output(print(empty), "No group")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_identical(plot(average), average)
  expect_identical(plot(empty), empty)
})

test_that("explained variation averages over models on correlated wide columns", {
  x <- noise(40, 100) + rnorm(40)
  found <- explained_variation(x, x[, 1] + rnorm(40))
  expect_equal(found$covariance, "model average")
  expect_equal(c(confint(found)), found$conf_int)
})

test_that("means fill the gaps of new rows, and an unseen level can give NA", {
  d <- example()
  average <- model_average(y ~ a + b + h, d, missing = "mean", subset = c > -2, seed = 1)
  new <- data.frame(a = c(NA, mean(d$a[d$c > -2]), 0), b = 1, h = c("s", "s", "new"))
  expect_error(predict(average, new), "new")
  values <- unname(predict(average, new, unseen = "nan"))
  expect_equal(values, c(values[2], values[2], NA))
  expect_false(is.na(values[1]))
})
