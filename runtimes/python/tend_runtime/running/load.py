from __future__ import annotations

import os
import site
import sys
import time
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import cast

from ..artifact import ENTRY_FILE, HANDLER_NAMES, PACKAGES_FOLDER
from .parcel import Parcel
from .request import Request
from .unpack import unpack

Handler = Callable[[Request], object]


def import_file(path: Path) -> ModuleType:
    # A function in email.py must not take the place of the standard module.
    name = path.stem if path.stem not in sys.modules else "tend_function"
    spec = spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path.name} is not a Python file")
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load(parcel: Parcel, folder: str) -> Handler:
    """Gives this process over to the function in a parcel. There is no way back."""
    os.environ.update(parcel.env)
    time.tzset()
    unpack(parcel.tar, folder)
    os.chdir(folder)
    packages = os.path.join(folder, PACKAGES_FOLDER)
    sys.path[:0] = [folder, packages]
    site.addsitedir(packages)
    module = import_file(Path(folder, Path(ENTRY_FILE).read_text(encoding="utf-8")))
    for name in HANDLER_NAMES:
        if callable(handler := getattr(module, name, None)):
            return cast(Handler, handler)
    raise TypeError("the entry has no function named handler or main")
