"""`python -m pyvarsel`."""

import sys

from pyvarsel.interfaces.cli import main

if __name__ == "__main__":
    sys.exit(main())
