"""A generic instance: an HTTP server that is given one function, once, and then serves it."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 9):
        sys.exit("The python Runtime needs Python 3.9 or later on the node.")
    sys.dont_write_bytecode = True
    from tend_runtime.running.main import main

    main()
