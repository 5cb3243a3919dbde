\name{stability}
\alias{stability}
\alias{split_inference}
\alias{predict.pyvarsel_stability}
\title{How Sure Is a Selection?}
\description{
\code{stability} counts how often a selector chooses each term on half of the rows.
\code{split_inference} selects on one half and tests on the other, many times, for p-values and
intervals that stay valid after selection.
}
\usage{
stability(selector, formula, data = NULL, y = NULL, ..., pairs = 50, threshold = 0.6,
  seed = NULL, n_jobs = NULL, offset = NULL, weights = NULL, subset = NULL,
  na.action = NULL, cluster = NULL)

split_inference(selector, formula, data = NULL, y = NULL, ..., alpha = 0.05, splits = 50,
  quantile = 0.3, seed = NULL, n_jobs = NULL, offset = NULL, weights = NULL,
  subset = NULL, na.action = NULL, cluster = NULL)

\method{predict}{pyvarsel_stability}(object, newdata, type = "response",
  offset = NULL, unseen = c("raise", "nan"), ...)
}
\arguments{
  \item{selector}{One of the five selectors, or its name.}
  \item{formula}{\formulaarg}
  \item{data, y}{\dataarg}
  \item{\dots}{Options of the selector, such as \code{family} or \code{keep}.}
  \item{pairs, splits}{The number of splits.}
  \item{threshold}{The frequency that a term must reach, above 0.5.}
  \item{alpha}{The intervals hold all together with probability \code{1 - alpha}.}
  \item{quantile}{The share of splits that must agree.}
  \item{seed}{\seedarg}
  \item{n_jobs}{The number of Python processes, or -1 for all cores.}
  \item{offset, weights}{\rowsarg}
  \item{subset, na.action}{\subsetarg}
  \item{cluster}{\clusterarg{} The halves keep them whole.}
  \item{object}{The result of \code{stability}.}
  \item{newdata, type, unseen}{As for a \link{pyvarsel_selection}.}
}
\value{
\code{stability} gives a list with \code{frequency}, \code{selected} and \code{bound} (on the
expected number of false selections). It has \code{print}, \code{plot} and \code{tidy} methods,
and \code{predict} averages the half-samples' models.

\code{split_inference} gives a data frame of \code{term}, \code{estimate}, \code{lower},
\code{upper}, \code{pvalue} and \code{frequency}, with the attribute \code{notes}.
}
\examples{
set.seed(1)
stability(isis_ael, stations ~ ., quakes, pairs = 10)
split_inference(isis_ael, stations ~ ., quakes, splits = 10)
}
