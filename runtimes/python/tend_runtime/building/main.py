import compileall
import os
import platform
import sys
from pathlib import Path
from py_compile import PycInvalidationMode

from ..artifact import ENTRY_FILE
from ..settings import setting
from .entry import check_handler, find_entry
from .files import check_links, copy_folder
from .imports import check_imports, parse
from .mistake import Mistake
from .requirements import install_requirements


def build(source: Path, output: Path, scratch: Path) -> None:
    copy_folder(source, output)
    check_links(output)
    entry = find_entry(output, os.environ.get("TEND_ENTRY", ""))
    check_handler(entry, parse(output, entry))
    install_requirements(output, scratch)
    check_imports(output, entry)
    # An artifact never changes, and its files' times are not kept. What does not compile here is
    # not imported by the function, and may be data.
    compileall.compile_dir(
        output, quiet=2, stripdir=str(output), invalidation_mode=PycInvalidationMode.UNCHECKED_HASH
    )
    (output / ENTRY_FILE).write_text(str(entry), encoding="utf-8")
    print(f"Built {entry} for Python {platform.python_version()}.")


def main() -> None:
    folders = (Path(setting(f"TEND_{name}")).resolve() for name in ("SOURCE", "OUTPUT", "SCRATCH"))
    try:
        build(*folders)
    except Mistake as mistake:
        sys.exit(str(mistake))
    except OSError as error:
        sys.exit(f"{error}\nThe build could not be completed.")
