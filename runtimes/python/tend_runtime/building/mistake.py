from __future__ import annotations

from pathlib import PurePath


class Mistake(Exception):
    """Something that the function's author can put right. Its message ends the build's log."""

    def __init__(
        self, file: str | PurePath, what: str, remedy: str, line: int = 1, column: int = 1
    ) -> None:
        super().__init__(f"{file}:{line}:{column}: {what}\n{remedy}")
