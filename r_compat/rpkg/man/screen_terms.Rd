\name{screen_terms}
\alias{screen_terms}
\title{Rank Every Term}
\description{
Ranks the terms by their correlation with the response, as \code{\link{sis_ael}} does.
}
\usage{
screen_terms(formula, data = NULL, y = NULL, family = NULL, offset = NULL, keep = NULL,
  weights = NULL, missing = NULL, subset = NULL, na.action = NULL)
}
\arguments{
  \item{formula}{\formulaarg}
  \item{data, y}{\dataarg}
  \item{family}{\familyarg{} \morefamilies}
  \item{offset, weights}{\rowsarg}
  \item{keep}{Names of terms to allow for; the others are ranked by partial correlation.}
  \item{missing}{\missingarg}
  \item{subset, na.action}{\subsetarg}
}
\value{
A data frame of \code{term}, \code{score}, \code{df} and \code{rank}, with the attributes
\code{keep}, \code{constant} and \code{notes}.
}
\examples{
screen_terms(mpg ~ ., mtcars)
}
