"""`python -m r_compat`: compare with R's model fits, step, sandwich, glmnet and emplik."""

import argparse
import sys
from collections.abc import Sequence

from pyvarsel.errors import InputError
from pyvarsel.inputs.files.read import read_table
from pyvarsel.responses import FAMILIES
from r_compat.checks import check, record
from r_compat.rscript import RError


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 if all agree, 1 on a mismatch, and 2 if the check could not be made."""
    parser = argparse.ArgumentParser(prog="python -m r_compat", description=__doc__)
    add = parser.add_argument
    add("file", metavar="FILE", nargs="?", help="your own table, in place of the examples")
    add("formula", metavar="FORMULA", nargs="?", help="such as 'y ~ .'")
    add("--family", choices=FAMILIES, help="by default gaussian, or cox for a Surv")
    add("--weights", metavar="COLUMN", help="precision weights")
    add("--cluster", metavar="COLUMN", help="also check the clustered standard errors")
    add("--recorded", action="store_true", help="compare with the recordings, even if R is here")
    add("--record", action="store_true", help="record R's values for the examples again")
    args = parser.parse_args(argv)
    if args.file and (not args.formula or args.record):
        parser.error("FILE goes with a FORMULA, and without --record")
    try:
        if args.record:
            print(f"Recorded in {record()}")
        data = read_table(args.file) if args.file else None
        options = {name: getattr(args, name) for name in ("family", "weights", "cluster")}
        report = check(args.formula, data, live=not args.recorded, **options)
    except (InputError, RError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(report)
    return 0 if report.passed else 2 if report.table.empty else 1


if __name__ == "__main__":
    sys.exit(main())
