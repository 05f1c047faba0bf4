"""Finds the file that defines the function, and checks that it does."""

import ast
import symtable
from pathlib import Path

from ..artifact import HANDLER_NAMES
from .mistake import Mistake

ENTRY_NAMES = ("main.py", "handler.py")
REMEDY = "Define the function as: def handler(request):"


def find_entry(root: Path, given: str) -> Path:
    if given and not given.endswith(".py"):
        raise Mistake(given, "not a Python file", "Give it a name that ends in .py.")
    for name in [given] if given else ENTRY_NAMES:
        if (root / name).is_file():
            return Path(name)
    raise Mistake("main.py", "the source has no entry file", "Add main.py or handler.py.")


def takes_one_argument(arguments: ast.arguments) -> bool:
    positional = len(arguments.posonlyargs) + len(arguments.args)
    has_room = positional > 0 or arguments.vararg is not None
    return has_room and positional - len(arguments.defaults) <= 1


def check_definition(file: Path, node: ast.stmt, name: str) -> None:
    if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return
    # A decorator may turn it into anything.
    if node.name != name or node.decorator_list:
        return
    place = (node.lineno, node.col_offset + 1)
    if isinstance(node, ast.AsyncFunctionDef):
        remedy = "Make it a plain function, which may call asyncio.run()."
        raise Mistake(file, f"{name} cannot be async", remedy, *place)
    if not takes_one_argument(node.args):
        raise Mistake(file, f"{name} must take one argument, the request", REMEDY, *place)


def check_handler(file: Path, tree: ast.Module) -> None:
    if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree)):
        return
    symbols = symtable.symtable(ast.unparse(tree), str(file), "exec").get_symbols()
    defined = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    name = next((name for name in HANDLER_NAMES if name in defined), None)
    if name is None:
        raise Mistake(file, "there is no handler", REMEDY)
    for node in tree.body:
        check_definition(file, node, name)
