import os
import shutil
from pathlib import Path

from ..artifact import is_inside
from .mistake import Mistake


def copy_folder(source: Path, target: Path) -> None:
    """The copy is writable, though the source is not. Bytecode, perhaps stale, is left out."""
    for original in source.iterdir():
        copy = target / original.name
        if original.is_symlink():
            copy.symlink_to(os.readlink(original))
        elif original.is_file():
            shutil.copyfile(original, copy)
            copy.chmod(0o755 if original.stat().st_mode & 0o100 else 0o644)
        elif original.is_dir() and original.name != "__pycache__":
            copy.mkdir()
            copy_folder(original, copy)


def check_links(root: Path) -> None:
    for link in filter(Path.is_symlink, root.rglob("*")):
        text = os.readlink(link)
        if os.path.isabs(text) or not is_inside(str(root), os.path.realpath(link)):
            raise Mistake(
                link.relative_to(root),
                f"this link leads out of the source, to {text}",
                "Put what it leads to in the function's folder, or remove it.",
            )
