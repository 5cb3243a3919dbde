"""Check pyvarsel against real R, and hand its results to R.

>>> import r_compat
>>> r_compat.check().passed
True
"""

from r_compat.checks import check
from r_compat.objects import to_r
from r_compat.report import Report
from r_compat.rscript import RError

__all__ = ["RError", "Report", "check", "to_r"]
