import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from ..artifact import PACKAGES_FOLDER
from .mistake import Mistake

FILE = "requirements.txt"
DEADLINE_SECONDS = 15 * 60
FLAGS = ("--no-input", "--no-compile", "--disable-pip-version-check", "--no-warn-script-location")


def has_requirements(root: Path) -> bool:
    if not (root / FILE).is_file():
        return False
    lines = (root / FILE).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return any(line.partition("#")[0].strip() for line in lines)


def install_requirements(root: Path, scratch: Path) -> None:
    if not has_requirements(root):
        return
    if find_spec("pip") is None:
        raise Mistake(
            FILE,
            "there are requirements, but this node's Python has no pip",
            "Install pip on the nodes (python3-pip), or include the packages in the source.",
        )
    print("Running pip install.", flush=True)
    # Without -I, a file of the source could be imported in place of a module that pip uses.
    pip = [sys.executable, "-I", "-m", "pip"]
    folders = {"HOME": str(scratch), "TMPDIR": str(scratch)}
    try:
        subprocess.run(
            [*pip, "install", *FLAGS, "--target", PACKAGES_FOLDER, "--requirement", FILE],
            cwd=root,
            env={**os.environ, **folders, "PIP_ROOT_USER_ACTION": "ignore"},
            stdin=subprocess.DEVNULL,
            timeout=DEADLINE_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise Mistake(FILE, "pip install took too long", "Check the nodes' network.") from None
    except subprocess.CalledProcessError:
        raise Mistake(FILE, "pip install failed", "Correct what pip reports above.") from None
