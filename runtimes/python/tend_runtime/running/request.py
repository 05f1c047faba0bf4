"""What a handler is given."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import parse_qsl


class Headers(Mapping[str, str]):
    """Names are in any case. The values of a repeated header are joined."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._values: dict[str, str] = {}
        for written, value in pairs:
            name = written.lower()
            earlier = self._values.get(name)
            separator = "; " if name == "cookie" else ", "
            self._values[name] = value if earlier is None else earlier + separator + value

    def __getitem__(self, name: str) -> str:
        return self._values[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)

    def take(self, name: str) -> str:
        return self._values.pop(name, "")


def decode_pairs(encoded: str) -> dict[str, str]:
    return dict(parse_qsl(encoded, keep_blank_values=True)) if encoded else {}


class Request:
    def __init__(self, method: str, target: str, headers: Headers, body: io.RawIOBase) -> None:
        self.method = method
        self.path, _, self.query_string = target.partition("?")
        self.query = decode_pairs(self.query_string)
        self.params = decode_pairs(headers.take("tend-params"))
        self.headers = headers
        self.body = io.BufferedReader(body)
        self._content: bytes | None = None

    def read(self) -> bytes:
        """All that has not been read from `body`. It is kept, so may be asked for again."""
        if self._content is None:
            self._content = self.body.read()
        return self._content

    def text(self) -> str:
        return self.read().decode("utf-8-sig", "replace")

    def json(self) -> object:
        return json.loads(self.read())

    def __repr__(self) -> str:
        return f"<Request {self.method} {self.path}>"
