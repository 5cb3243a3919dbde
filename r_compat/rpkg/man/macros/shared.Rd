\newcommand{\formulaarg}{A formula; or the candidates as a numeric matrix, a \pkg{Matrix} or a data frame. See \link{pyvarsel-package}.}
\newcommand{\dataarg}{The data frame of a formula, or the response that goes with a matrix.}
\newcommand{\familyarg}{\code{gaussian} (the default), \code{binomial}, \code{poisson}, \code{quasibinomial} or \code{quasipoisson} with its default link, as a name, a function or a family object.}
\newcommand{\morefamilies}{Also \code{Gamma(link = "log")} or \code{"gamma"}, \code{"multinomial"}, and \code{"cox"}, which a \code{Surv} response implies.}
\newcommand{\clusterarg}{Labels of groups of rows that are not independent: a column of \code{data} or its name, a formula such as \code{~ state}, or a vector. \code{cluster(state)} in the formula means the same.}
\newcommand{\rowsarg}{As in \code{\link{glm}}: a vector, or an expression in the columns of \code{data}; or a column's name.}
\newcommand{\missingarg}{\code{"drop"} incomplete rows, \code{"raise"} an error, or put the \code{"mean"} of a model matrix column in place of its missing values. By default rows are dropped, unless over half of them would go.}
\newcommand{\subsetarg}{As in \code{\link{lm}}. No row may be repeated, and the action is \code{na.omit}, \code{na.exclude} or \code{na.fail}.}
\newcommand{\covariancearg}{How to decorrelate the columns: \code{"auto"}, \code{"sample"}, \code{"independent"}, a known covariance matrix, or a data frame of extra rows that have no response.}
\newcommand{\seedarg}{A whole number that fixes the random draws. By default it is drawn from R's generator, so \code{\link{set.seed}} is honoured.}
