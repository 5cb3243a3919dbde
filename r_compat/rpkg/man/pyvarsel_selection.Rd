\name{pyvarsel_selection}
\alias{pyvarsel_selection}
\alias{predict.pyvarsel_selection}
\alias{confint.pyvarsel_selection}
\alias{tidy.pyvarsel_selection}
\alias{glance.pyvarsel_selection}
\alias{summary.pyvarsel_selection}
\alias{plot.pyvarsel_selection}
\alias{coef.pyvarsel_selection}
\alias{residuals.pyvarsel_selection}
\alias{as_lm}
\alias{augment}
\alias{tidy}
\alias{glance}
\title{The Result of a Selector}
\description{
A plain list that survives \code{\link{saveRDS}}. \code{print}, \code{formula}, \code{fitted},
\code{nobs}, \code{deviance}, \code{df.residual}, \code{sigma}, \code{weights}, \code{model.frame} and
\code{model.matrix} work too. \code{vcov}, \code{logLik}, \code{AIC}, \code{BIC}, \code{anova},
\code{augment} and \code{update} are those of \code{as_lm(fit)}, and are refused where that would have
other coefficients. Python is needed only for \code{confint}, its picture, and new text or labelled
columns that have to be read.

Standard errors, tests and intervals ignore the selection. \code{\link{split_inference}} allows
for it.
}
\usage{
\method{coef}{pyvarsel_selection}(object, s = NULL, complete = TRUE, ...)

\method{predict}{pyvarsel_selection}(object, newdata = NULL, type = "response",
  offset = NULL, interval = c("none", "confidence", "prediction"), level = 0.95,
  se.fit = FALSE, weights = NULL, s = NULL, unseen = c("raise", "nan"), ...)

\method{residuals}{pyvarsel_selection}(object, type = NULL, ...)

\method{confint}{pyvarsel_selection}(object, parm, level = 0.95, method = NULL, ...)

\method{tidy}{pyvarsel_selection}(x, conf.int = FALSE, conf.level = 0.95, method = NULL,
  exponentiate = FALSE, ...)

\method{glance}{pyvarsel_selection}(x, ...)

\method{summary}{pyvarsel_selection}(object, trace = FALSE, ...)

\method{plot}{pyvarsel_selection}(x, kind = NULL, ...)

as_lm(fit)
}
\arguments{
\item{trace}{Whether to print the whole path.}
  \item{object, x, fit}{The result of a selector.}
  \item{newdata}{New rows, matched by name; only the chosen columns are needed. After a fit to
    a matrix, rows without names go by position.}
  \item{type}{As for a \code{glm}, but the default is the scale of the response. See below for
    Cox and multinomial models.}
  \item{interval, se.fit, weights}{As for \code{\link{predict.lm}}. A \code{glm} has only a
    confidence interval, and so has a model that was screened from very many terms.}
  \item{s}{For the lasso: \code{"lambda.min"}, \code{"lambda.1se"} or values of lambda.}
  \item{unseen}{Whether a new level is refused, or gives \code{NA} in its row.}
  \item{complete}{Whether to include aliased coefficients, as \code{NA}.}
  \item{exponentiate}{Whether to give the estimates and bounds as odds, rate or hazard ratios.}
  \item{offset}{The new rows' offset, if the fit took its own as a vector.}
  \item{parm}{Names or positions of coefficients.}
  \item{level, conf.level}{The confidence level.}
  \item{method}{\code{"ael"}, the default for the AEL selectors, inverts the likelihood test.
    \code{"t"} uses the standard errors.}
  \item{conf.int}{Whether to add intervals.}
  \item{kind}{Some of \code{"scores"}, \code{"r2"}, \code{"path"} and \code{"coef"}; by default
    all that the selector has.}
  \item{\dots}{Any other argument is an error.}
}
\value{
\code{predict} gives a vector, \code{confint} a matrix, and \code{tidy} and \code{glance} data
frames with \pkg{broom}'s headings. \code{as_lm} gives the unpenalised \code{\link{lm}},
\code{\link{glm}}, \code{coxph} or \code{multinom} of the chosen terms, on the same rows.
}
\section{Cox models}{
\code{predict} and \code{fitted} give the linear predictor, which is that of \code{coxph} with
\code{reference = "zero"}, but with any offset uncentred.
\code{type} is \code{"lp"} or \code{"risk"}; for survival curves use
\code{survfit(as_lm(fit), newdata)}. \code{residuals} takes the types of \code{coxph}, with
\code{collapse} and \code{weighted}, and \code{nobs} counts the events.
}
\section{Multinomial models}{
\code{coef} has a row for each class but the first. \code{vcov}, \code{confint} and \code{summary}
label the coefficients \code{class:column}, and \code{tidy} has \code{y.level}. \code{predict} gives
a column of probabilities for each class, or with \code{type} the \code{"class"} or the log odds
(\code{"link"}). The residuals are on the scale of the response. \code{anova} needs a second model,
and \code{augment} is refused.
}
\section{Clusters}{
\code{vcov}, \code{summary}, \code{confint} and \code{predict} allow for the clusters, with one
degree of freedom fewer than there are clusters. \code{anova} is refused; use
\code{\link{el_test}}. The summary of \code{as_lm(fit)} ignores them, unless it is a \code{coxph}.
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
