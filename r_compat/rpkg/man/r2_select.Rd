\name{r2_select}
\alias{r2_select}
\title{Select by Explained Variation}
\description{
Chooses the terms with the highest explained variation, less a penalty. There may be more
columns than rows.
}
\usage{
r2_select(formula, data = NULL, y = NULL, penalty = "auto", covariance = "auto",
  keep = NULL, weights = NULL, max_terms = NULL, missing = NULL, subset = NULL,
  na.action = NULL)
}
\arguments{
  \item{formula}{\formulaarg}
  \item{data, y}{\dataarg}
  \item{penalty}{What each column must add to the explained share. \code{"auto"} scales with
    what is unexplained and with the number of candidates.}
  \item{covariance}{\covariancearg}
  \item{weights}{\rowsarg}
  \item{keep}{Names of terms that are always in the model.}
  \item{max_terms}{The most terms that may be selected, counting \code{keep}.}
  \item{missing}{\missingarg}
  \item{subset, na.action}{\subsetarg}
}
\value{
A \link{pyvarsel_selection}.
}
\examples{
r2_select(mpg ~ ., mtcars)
}
