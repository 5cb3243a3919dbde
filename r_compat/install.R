# Install the R package and its Python side from this clone: Rscript r_compat/install.R
# Python goes in the virtual environment "r-pyvarsel", where reticulate looks for it unasked.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
script <- gsub("~+~", " ", script, fixed = TRUE) # Rscript's spelling of a space
clone <- normalizePath(if (length(script)) file.path(dirname(script), "..") else ".")
if (!file.exists(file.path(clone, "pyproject.toml"))) {
  stop("run this from a clone of pyvarsel")
}

if (file.access(.libPaths()[1], 2) != 0) {
  personal <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
  dir.create(personal, recursive = TRUE, showWarnings = FALSE)
  .libPaths(c(personal, .libPaths()))
}

needed <- c(reticulate = "1.41", generics = "0.1", survival = "3.0", nnet = "7.3", sandwich = "3.0")
lacks <- function(name) !nzchar(system.file(package = name)) || packageVersion(name) < needed[name]
absent <- Filter(lacks, names(needed))
if (length(absent)) {
  if (!any(grepl("://", getOption("repos"), fixed = TRUE))) {
    chooseCRANmirror(ind = 1)
  }
  install.packages(absent)
}

if (!reticulate::virtualenv_exists("r-pyvarsel")) {
  reticulate::virtualenv_create("r-pyvarsel", version = ">=3.14", packages = FALSE)
}
status <- system2(
  reticulate::virtualenv_python("r-pyvarsel"),
  c("-m", "pip", "install", shQuote(clone))
)
if (status != 0) {
  stop("pip could not install the Python package")
}

options(warn = 2) # install.packages() only warns when it fails
install.packages(file.path(clone, "r_compat", "rpkg"), repos = NULL, type = "source")
