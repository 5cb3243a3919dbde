#!/bin/sh
# R CMD check on the R package, failing on an error or a warning. It writes only to a temporary
# directory. RETICULATE_PYTHON, or else the python on the PATH, must have pyvarsel.
set -eu

package=$(cd "$(dirname "$0")/rpkg" && pwd)
RETICULATE_PYTHON=${RETICULATE_PYTHON:-$(command -v python)}
export RETICULATE_PYTHON
export _R_CHECK_TESTS_NLINES_=0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# An empty repository spares the check from asking CRAN about cyclic dependencies.
mkdir -p repository/src/contrib
: > repository/src/contrib/PACKAGES
echo 'options(repos = paste0("file://", Sys.getenv("EMPTY_REPOSITORY")))' > profile.R
export EMPTY_REPOSITORY="$scratch/repository" R_PROFILE_USER="$scratch/profile.R"

R CMD build "$package"
R CMD check --no-manual pyvarsel_*.tar.gz
grep "^\[ FAIL" pyvarsel.Rcheck/tests/testthat.Rout | tail -n 1
grep "^Status:" pyvarsel.Rcheck/00check.log
! grep -E '^Status:.*(ERROR|WARNING)' pyvarsel.Rcheck/00check.log
