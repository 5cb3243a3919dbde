"""`python -m pyvarsel`."""

import sys

from pyvarsel.cli import main

if __name__ == "__main__":
    sys.exit(main())
