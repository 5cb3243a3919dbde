\name{explained_variation}
\alias{explained_variation}
\alias{confint.pyvarsel_variation}
\alias{tidy.pyvarsel_variation}
\title{The Share of Variance That All Terms Explain}
\description{
Hua Yun Chen's estimator needs neither a sparse model nor more rows than columns. With the
sample covariance it equals adjusted \eqn{R^2}.
}
\usage{
explained_variation(formula, data = NULL, y = NULL, covariance = "auto", lam = "auto",
  y_variance = NULL, weights = NULL, missing = NULL, subset = NULL, na.action = NULL)

\method{confint}{pyvarsel_variation}(object, parm, level = 0.95, ...)

\method{tidy}{pyvarsel_variation}(x, conf.level = 0.95, ...)
}
\arguments{
  \item{formula}{\formulaarg}
  \item{data, y}{\dataarg}
  \item{covariance}{\covariancearg}
  \item{lam}{The weighting, or \code{"auto"} to iterate to the best.}
  \item{y_variance}{The response's variance, if it is known.}
  \item{weights}{\rowsarg}
  \item{missing}{\missingarg}
  \item{subset, na.action}{\subsetarg}
  \item{object, x}{A result.}
  \item{level, conf.level}{The confidence level.}
  \item{parm, \dots}{Not used.}
}
\value{
A list with \code{estimate} (within 0 to 1), \code{raw}, \code{se} and \code{conf_int}. It also
has \code{print}, \code{summary}, \code{coef} and \code{glance} methods.
}
\examples{
confint(explained_variation(mpg ~ ., mtcars), level = 0.9)
}
