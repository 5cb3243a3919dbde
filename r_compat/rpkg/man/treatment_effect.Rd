\name{treatment_effect}
\alias{treatment_effect}
\title{The Effect of One Treatment}
\description{
Chooses controls both for the response and for the treatment, and fits the effect with them all.
Its sandwich (HC3) interval stays valid after that selection.
}
\usage{
treatment_effect(formula, data = NULL, y = NULL, treatment = NULL, keep = NULL,
  weights = NULL, offset = NULL, missing = NULL, subset = NULL, na.action = NULL,
  cluster = NULL)
}
\arguments{
  \item{formula}{\formulaarg}
  \item{data, y}{\dataarg}
  \item{treatment}{The name of one term: numeric, or with two levels.}
  \item{keep}{Names of the controls that are always in the model.}
  \item{offset, weights}{\rowsarg}
  \item{missing}{\missingarg}
  \item{subset, na.action}{\subsetarg}
  \item{cluster}{\clusterarg}
}
\value{
A list with \code{estimate}, \code{se} and \code{controls}, which has \code{print}, \code{coef},
\code{confint} and \code{tidy} methods.
}
\examples{
treatment_effect(mpg ~ ., mtcars, treatment = "am")
treatment_effect(uptake ~ ., CO2, treatment = "Treatment", keep = "Type", cluster = Plant)
}
