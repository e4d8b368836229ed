"""`python -m earpoint` is the `earpoint` command."""

import sys

from earpoint.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
