\name{isis_ael}
\alias{isis_ael}
\alias{sis_ael}
\title{Select by Screening and Adjusted Empirical Likelihood}
\description{
\code{isis_ael} is the recommended selector. It takes any number of columns, finds terms that
matter only beside others, and does not assume normal errors. \code{sis_ael} screens once, and
so misses a term that is not correlated with the response on its own.
}
\usage{
isis_ael(formula, data = NULL, y = NULL, criterion = "bic", algorithm = "default",
  screen_size = NULL, robust = TRUE, family = NULL, likelihood = "adjusted",
  offset = NULL, keep = NULL, weights = NULL, max_terms = NULL, missing = NULL,
  subset = NULL, na.action = NULL, cluster = NULL)

sis_ael(formula, data = NULL, y = NULL, criterion = "bic", algorithm = "default",
  screen_size = NULL, robust = TRUE, family = NULL, likelihood = "adjusted",
  offset = NULL, keep = NULL, weights = NULL, max_terms = NULL, missing = NULL,
  subset = NULL, na.action = NULL, cluster = NULL)
}
\arguments{
  \item{formula}{\formulaarg}
  \item{data, y}{\dataarg}
  \item{criterion}{\code{"bic"} or \code{"aic"}: what a term must pay in the likelihood step.}
  \item{algorithm}{\code{"default"}, or the \code{"published"} algorithm of Li's thesis, which
    finds the true model far less often.}
  \item{screen_size}{How many terms each ranking passes on.}
  \item{robust}{Whether to adapt to skewed, heavy-tailed and uneven errors.}
  \item{likelihood}{\code{"adjusted"}, \code{"empirical"} or \code{"euclidean"}.}
  \item{family}{\familyarg{} \morefamilies}
  \item{offset, weights}{\rowsarg}
  \item{keep}{Names of terms that are always in the model.}
  \item{max_terms}{The most terms that may be selected, counting \code{keep}.}
  \item{missing}{\missingarg}
  \item{subset, na.action}{\subsetarg}
  \item{cluster}{\clusterarg}
}
\value{
A \link{pyvarsel_selection}.
}
\examples{
isis_ael(mpg ~ ., mtcars)
sis_ael(breaks ~ wool * tension, warpbreaks, family = poisson)
isis_ael(cbind(ncases, ncontrols) ~ ., esoph, family = binomial)$selected
isis_ael(Species ~ ., iris, family = "multinomial")
isis_ael(weight ~ ., ChickWeight, cluster = Chick)

if (requireNamespace("survival", quietly = TRUE)) {
  fit <- isis_ael(Surv(time, status) ~ . + strata(trt), survival::veteran)
  survival::survfit(as_lm(fit), survival::veteran[1:2, ])
}

x <- matrix(rnorm(100 * 5000), 100)
isis_ael(x, 3 * x[, 7] + rnorm(100))$selected
}
