"""Counts whose dispersion is always estimated, as under R's quasipoisson."""

from pyvarsel.responses.dispersion import Quasi
from pyvarsel.responses.poisson import Poisson


class Quasipoisson(Quasi, Poisson):
    name = "quasipoisson"
