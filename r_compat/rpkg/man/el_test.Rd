\name{el_test}
\alias{el_test}
\title{Empirical Likelihood Ratio Test}
\description{
Tests some coefficients, with the others profiled out. It needs only the mean to be right. By
default every term is tested against zero.
}
\usage{
el_test(formula, data = NULL, y = NULL, drop = NULL, coef = NULL, likelihood = "adjusted",
  family = NULL, weights = NULL, offset = NULL, missing = NULL, subset = NULL,
  na.action = NULL, calibration = "calibrated", cluster = NULL)
}
\arguments{
  \item{formula}{\formulaarg}
  \item{data, y}{\dataarg}
  \item{drop}{Names of the terms that are zero under the hypothesis.}
  \item{coef}{Values to test instead: named as by \code{coef}, or one for each coefficient.
    Those of a multinomial model are named as by \code{vcov}, or are a matrix like \code{coef}'s.}
  \item{likelihood}{\code{"adjusted"}, \code{"empirical"} or \code{"euclidean"}.}
  \item{calibration}{\code{"calibrated"} holds the level in small samples, and
    \code{"chi-squared"} is the usual approximation.}
  \item{family}{\familyarg{} \morefamilies}
  \item{offset, weights}{\rowsarg}
  \item{missing}{\missingarg}
  \item{subset, na.action}{\subsetarg}
  \item{cluster}{\clusterarg}
}
\value{
An \code{htest} that also has \code{coef}, \code{probabilities} and \code{converged}.
}
\examples{
el_test(mpg ~ wt + hp, mtcars, drop = "hp")
}
