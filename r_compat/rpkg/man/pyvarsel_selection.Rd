\name{pyvarsel_selection}
\alias{pyvarsel_selection}
\alias{predict.pyvarsel_selection}
\alias{confint.pyvarsel_selection}
\alias{tidy.pyvarsel_selection}
\alias{glance.pyvarsel_selection}
\alias{summary.pyvarsel_selection}
\alias{plot.pyvarsel_selection}
\alias{as_lm}
\alias{tidy}
\alias{glance}
\title{The Result of a Selector}
\description{
A plain list that survives \code{\link{saveRDS}}. \code{print}, \code{coef}, \code{formula},
\code{fitted}, \code{residuals} (on the response's scale) and \code{nobs} work too. Only
intervals, and the picture that shows them, need Python.

Standard errors, tests and intervals ignore the selection. \code{\link{split_inference}} allows
for it.
}
\usage{
\method{predict}{pyvarsel_selection}(object, newdata = NULL,
  type = c("response", "link"), offset = NULL, ...)

\method{confint}{pyvarsel_selection}(object, parm, level = 0.95, method = NULL, ...)

\method{tidy}{pyvarsel_selection}(x, conf.int = FALSE, conf.level = 0.95,
  method = NULL, ...)

\method{glance}{pyvarsel_selection}(x, ...)

\method{summary}{pyvarsel_selection}(object, ...)

\method{plot}{pyvarsel_selection}(x, kind = NULL, ...)

as_lm(fit)
}
\arguments{
  \item{object, x, fit}{The result of a selector.}
  \item{newdata}{New rows, matched by name; only the chosen columns are needed. After a fit to
    a matrix, rows without names go by position.}
  \item{type}{The scale of the predictions. Unlike \code{predict.glm}, the default is that of
    the response.}
  \item{offset}{The new rows' offset, if the fit took its own as a vector.}
  \item{parm}{Names or positions of coefficients.}
  \item{level, conf.level}{The confidence level.}
  \item{method}{\code{"ael"}, the default for the AEL selectors, inverts the likelihood test.
    \code{"t"} uses the standard errors.}
  \item{conf.int}{Whether to add intervals.}
  \item{kind}{Some of \code{"scores"}, \code{"r2"}, \code{"path"} and \code{"coef"}; by default
    all that the selector has.}
  \item{\dots}{Not used.}
}
\value{
\code{predict} gives a vector, \code{confint} a matrix, and \code{tidy} and \code{glance} data
frames with \pkg{broom}'s headings. \code{as_lm} gives the unpenalised \code{\link{lm}} or
\code{\link{glm}} of the chosen terms, on the same rows.
}
\section{Components}{
The list has the keys of Python's \code{to_dict()}. Among them are \code{selected} (the chosen
terms), \code{positions} (their places among the candidates, from 1), \code{formula},
\code{coef}, \code{path} (a data frame of steps), \code{notes} and \code{details}. \code{rows}
flags the rows used.
}
\examples{
fit <- isis_ael(mpg ~ ., mtcars)
summary(fit)
tidy(fit, conf.int = TRUE)
predict(fit, head(mtcars))
plot(fit)
anova(as_lm(fit))
}
