\name{model_average}
\alias{model_average}
\alias{term_groups}
\alias{predict.pyvarsel_average}
\title{Average over Models}
\description{
Averages over sparse models, each with a ridge term for all the other columns. It gives each term's
probability, groups of correlated terms that hold a true one, and predictions whose intervals allow
for the search.
}
\usage{
model_average(formula, data = NULL, y = NULL, robust = TRUE, seed = NULL,
  family = NULL, offset = NULL, keep = NULL, weights = NULL, max_terms = NULL,
  missing = NULL, subset = NULL, na.action = NULL, cluster = NULL)

term_groups(object, level = 0.95)

\method{predict}{pyvarsel_average}(object, newdata, type = c("response", "link"),
  offset = NULL, interval = c("none", "confidence", "prediction"), level = 0.95,
  weights = NULL, unseen = c("raise", "nan"), ...)
}
\arguments{
  \item{formula}{\formulaarg}
  \item{data, y}{\dataarg}
  \item{robust}{Whether to adapt to skewed, heavy-tailed and uneven errors.}
  \item{seed}{\seedarg}
  \item{family}{\familyarg}
  \item{offset, weights}{\rowsarg In \code{predict}, those of the new rows, as vectors.}
  \item{keep}{The names of terms that are in every model, and are not shrunk.}
  \item{max_terms}{The most terms in one model. The ridge term still has all the columns.}
  \item{missing}{\missingarg}
  \item{subset, na.action}{\subsetarg}
  \item{cluster}{\clusterarg}
  \item{unseen}{Whether a level that the fit has not seen is refused, or gives \code{NA}.}
  \item{object}{The result of \code{model_average}.}
  \item{level}{The probability with which a group holds a true term, from 0.5 to 1; or the level of
    the intervals.}
  \item{newdata}{New rows, with all the columns.}
  \item{type}{The response's scale or the link's.}
  \item{interval}{For the mean, or for a new response of a linear model.}
  \item{\dots}{Not used.}
}
\value{
\code{model_average} gives a list with \code{probability}, \code{coef}, \code{notes} and
\code{details}. It has \code{print}, \code{summary}, \code{plot}, \code{tidy}, \code{coef} and
\code{nobs} methods, and \code{saveRDS} stores it.

\code{term_groups} gives a data frame with a row for each group: its \code{terms}, the likeliest
first, and the \code{probability} that one of them is in the model.
}
\examples{
average <- model_average(mpg ~ ., mtcars, seed = 1)
term_groups(average, level = 0.9)
predict(average, head(mtcars), interval = "prediction")
}
