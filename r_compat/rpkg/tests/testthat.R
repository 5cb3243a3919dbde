library(testthat)
library(pyvarsel)

test_check("pyvarsel")
