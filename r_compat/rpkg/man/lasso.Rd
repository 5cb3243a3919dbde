\name{lasso}
\alias{lasso}
\title{The Lasso and the Elastic Net}
\description{
Follows the conventions of \pkg{glmnet}. A term is selected if any of its columns has a
coefficient, and terms in \code{keep} are not penalised.
}
\usage{
lasso(formula, data = NULL, y = NULL, lam = "1se", alpha = 1, folds = 10, seed = NULL,
  exact = NULL, family = NULL, offset = NULL, keep = NULL, weights = NULL,
  max_terms = NULL, missing = NULL, subset = NULL, na.action = NULL, grid = NULL,
  lambda = NULL, nfolds = NULL, foldid = NULL, s = NULL, cluster = NULL)
}
\arguments{
  \item{formula}{\formulaarg}
  \item{data, y}{\dataarg}
  \item{lam}{\code{"1se"} or \code{"min"} to choose lambda by cross-validation, or its value.}
  \item{alpha}{From 0 (ridge) to 1 (lasso).}
  \item{folds}{The number of folds, or a fold id for each row.}
  \item{seed}{\seedarg}
  \item{exact}{Whether to solve the whole path to rounding error. By default that is done up to
    100 rows or 100 columns.}
  \item{grid}{Values of lambda to cross-validate, in place of the usual hundred.}
  \item{lambda, nfolds, foldid, s}{The names of \pkg{glmnet}: one \code{lambda} or \code{s} is
    \code{lam}, several \code{lambda} are \code{grid}, and the others are \code{folds}.}
  \item{family}{\familyarg}
  \item{offset, weights}{\rowsarg}
  \item{keep}{Names of terms that are always in the model.}
  \item{max_terms}{The most terms that may be selected, counting \code{keep}.}
  \item{missing}{\missingarg}
  \item{subset, na.action}{\subsetarg}
  \item{cluster}{\clusterarg{} The folds keep them whole.}
}
\value{
A \link{pyvarsel_selection} with penalised coefficients. \code{details} has the lambdas,
and \code{coef} and \code{predict} take \code{s} for any other point of the path.
}
\examples{
set.seed(1)
lasso(mpg ~ ., mtcars)
}
