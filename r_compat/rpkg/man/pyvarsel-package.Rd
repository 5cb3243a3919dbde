\name{pyvarsel-package}
\alias{pyvarsel-package}
\alias{pyvarsel}
\title{Which Variables Matter in a Regression}
\description{
Start with \code{\link{isis_ael}}. The other selectors are \code{\link{sis_ael}},
\code{\link{r2_select}}, \code{\link{stepwise}} and \code{\link{lasso}}.
\code{\link{stability}} and \code{\link{split_inference}} say how sure a selection is.
}
\section{Formulas}{
Formulas are coded by \code{\link{model.matrix}}, and a factor or a spline is one term. Numeric
columns that stand alone bypass it, so \code{y ~ .} works on any number of them. A dot leaves
out the columns named as \code{weights}, \code{offset} or \code{cluster}, those of the response and
of strata, and identifiers. Text, dates in
text and \pkg{haven}'s labelled columns are read by the rules of the Python package. A matrix in a
formula offers each of its columns, except to \code{stepwise} and \code{el_test}.
 When \code{data} is given, every variable must use one of its columns.

The columns of a matrix without names are called \code{V1}, \code{V2} and so on.
}
\section{Responses}{
A binomial response is one column, \code{cbind(successes, failures)}, or shares with their trials
as \code{weights}. A multinomial one is a factor, text or whole numbers, and its first class is the
reference.

A right-censored \code{Surv} gives a Cox model with Efron's ties, and so do two columns of time and
status with \code{family = "cox"}. \code{strata(centre)} may be added to the formula. Start and stop
times, competing events, strata in interactions, \code{tt} and penalised terms are refused.
}
\section{Python}{
The work is done by the Python package \code{pyvarsel}, through \pkg{reticulate}. \code{Rscript
r_compat/install.R}, in a clone, puts it in the virtual environment \code{r-pyvarsel}. To use
another Python that has it, set \env{RETICULATE_PYTHON}.
}
\section{Conditions}{
Refused input is an error of class \code{pyvarsel_error}. A warning from Python has the class
\code{pyvarsel_warning}.
}
\examples{
isis_ael(mpg ~ ., mtcars)
}
