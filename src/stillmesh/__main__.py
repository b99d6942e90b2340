"""`python -m stillmesh` is the `stillmesh` command."""

import sys

from stillmesh.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
