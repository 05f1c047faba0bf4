"""Turns a function's source into an artifact, without running any of it."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 9):
        sys.exit("The python Runtime needs Python 3.9 or later on the node.")
    sys.dont_write_bytecode = True
    from tend_runtime.building.main import main

    main()
