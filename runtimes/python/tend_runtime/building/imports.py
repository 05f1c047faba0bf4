"""Checks the modules that the entry leads to. Paths are relative to the root of the source."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from ..artifact import PACKAGES_FOLDER
from .mistake import Mistake


def parse(root: Path, file: Path) -> ast.Module:
    source = (root / file).read_bytes()
    try:
        # Some errors, such as `return` outside a function, are found only by compiling.
        compile(source, str(file), "exec", dont_inherit=True)
        return ast.parse(source, str(file))
    except SyntaxError as error:
        remedy = "Correct the syntax there. This node has Python {}.{}.".format(*sys.version_info)
        column = max(error.offset or 1, 1)
        raise Mistake(file, error.msg, remedy, error.lineno or 1, column) from None
    except ValueError as error:
        raise Mistake(file, str(error), "Save the file as UTF-8.") from None


def exists(root: Path, module: Path) -> bool:
    return PathFinder.find_spec(module.name, [str(root / module.parent)]) is not None


def files_of(root: Path, module: Path) -> Iterator[Path]:
    """The source files that importing a module runs: its own, and its packages'."""
    for each in [module, *module.parents][:-1]:
        for file in (each / "__init__.py", each.with_name(f"{each.name}.py")):
            if (root / file).is_file():
                yield file
                break


def modules_of(file: Path, node: ast.Import | ast.ImportFrom) -> list[Path]:
    if isinstance(node, ast.Import):
        return [Path(*alias.name.split(".")) for alias in node.names]
    base = Path(*file.parts[: -node.level]) if node.level else Path()
    module = base.joinpath(*(node.module or "").split("."))
    return [module, *(module / alias.name for alias in node.names)]


def check_relative(root: Path, file: Path, node: ast.ImportFrom) -> None:
    written = "." * node.level + (node.module or "")
    if node.level >= len(file.parts):
        remedy = 'The top folder is not a package: write "import x", not "from . import x".'
    elif node.module and not exists(root, modules_of(file, node)[0]):
        remedy = "Correct the name, or add the file."
    else:
        return
    raise Mistake(file, f'cannot find "{written}"', remedy, node.lineno, node.col_offset + 1)


def check_absolute(root: Path, file: Path, node: ast.Import | ast.ImportFrom) -> None:
    for name in [module.parts[0] for module in modules_of(file, node)]:
        is_here = exists(root, Path(name)) or exists(root, Path(PACKAGES_FOLDER, name))
        if not (is_here or name in sys.modules or find_spec(name)):
            remedy = "Add it to the source's folder, or its package to a requirements.txt there."
            raise Mistake(file, f'cannot find "{name}"', remedy, node.lineno, node.col_offset + 1)


def check_imports(root: Path, entry: Path) -> None:
    """Only an import that is sure to run can fail a build. Others are followed where they lead."""
    files = [entry]
    is_path_altered = False
    for file in files:
        tree = parse(root, file)
        is_path_altered |= b"sys.path" in (root / file).read_bytes()
        for node in ast.walk(tree):
            if not isinstance(node, (ast.Import, ast.ImportFrom)):
                continue
            if node in tree.body:
                if isinstance(node, ast.ImportFrom) and node.level:
                    check_relative(root, file, node)
                elif not is_path_altered:
                    check_absolute(root, file, node)
            for module in modules_of(file, node):
                files.extend(found for found in files_of(root, module) if found not in files)
