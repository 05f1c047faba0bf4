"""The variables that tend sets for a Runtime's programs."""

import os
import sys


def setting(name: str) -> str:
    value = os.environ.get(name)
    if not value:
        sys.exit(f"{name} is not set. This program is meant to be started by tend.")
    return value
