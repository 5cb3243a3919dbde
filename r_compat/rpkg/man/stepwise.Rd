\name{stepwise}
\alias{stepwise}
\title{Stepwise Selection by AIC}
\description{
Makes the moves of \code{\link[stats]{step}}, without refitting a linear model for each
candidate. The rows are settled once, for the largest model.
}
\usage{
stepwise(formula, data = NULL, y = NULL, direction = NULL, scope = NULL, start = NULL,
  k = 2, trace = FALSE, family = NULL, offset = NULL, keep = NULL, weights = NULL,
  max_terms = NULL, missing = NULL, subset = NULL, na.action = NULL)
}
\arguments{
  \item{formula}{\formulaarg{} A fitted \code{lm}, \code{glm}, \code{coxph} or \code{multinom} is
    the start, as for \code{step}. It brings its own data, and \code{scope} may come second. Strata
    always stay.}
  \item{data, y}{\dataarg}
  \item{direction}{\code{"backward"}, \code{"forward"} or \code{"both"}. By default
    \code{"both"} with an upper scope or a \code{start}, and otherwise \code{"backward"}.}
  \item{scope}{The largest model, or a list of \code{lower} and \code{upper} formulas, in which
    a dot stands for the starting terms. With an upper scope, \code{formula} is the start.}
  \item{start}{Names of the terms to start from, in place of a scope.}
  \item{k}{The penalty for each coefficient: 2 for AIC, \code{log(n)} for BIC.}
  \item{trace}{Whether to print each step's table.}
  \item{family}{\familyarg{} \morefamilies{} A quasi family has no AIC, and is refused.}
  \item{offset, weights}{\rowsarg}
  \item{keep}{Names of terms that are always in the model.}
  \item{max_terms}{The most terms that may be selected, counting \code{keep}.}
  \item{missing}{\missingarg}
  \item{subset, na.action}{\subsetarg}
}
\value{
A \link{pyvarsel_selection}, whose \code{path} is the \code{anova} of \code{step}.
}
\examples{
stepwise(mpg ~ ., mtcars)$path
stepwise(lm(mpg ~ 1, mtcars), ~ wt * hp + qsec)
}
