"""Makes an answer of what a handler returns. All that can be wrong shows before a byte is sent."""

from __future__ import annotations

import json
import re
from collections.abc import Generator, Iterable, Iterator, Mapping
from io import BufferedIOBase
from typing import NamedTuple

TEXT = "text/plain; charset=utf-8"
BINARY = "application/octet-stream"
HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9a-z]+")
HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")
# How a body is framed is the server's to say.
FRAMING = {"connection", "content-length", "keep-alive", "trailer", "transfer-encoding", "upgrade"}

Stream = Generator[object, None, None]


class Answer(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    # The whole body, or its first piece if there is a rest.
    content: bytes
    rest: Stream | None = None


def plain(status: int, text: str) -> Answer:
    return Answer(status, [("content-type", TEXT)], f"{text}\n".encode(errors="replace"))


def as_bytes(piece: object) -> bytes:
    if isinstance(piece, str):
        return piece.encode()
    if isinstance(piece, (bytes, bytearray, memoryview)):
        return bytes(piece)
    raise TypeError(
        "A handler must return text, bytes, a dict, a list, None, or an iterator of text or bytes,"
        f" but gave {type(piece).__name__}"
    )


def pieces_of(source: Iterator[object]) -> Stream:
    try:
        # Iterating over a file gives lines, which may be long, or long in coming.
        yield from iter(source.read1, b"") if isinstance(source, BufferedIOBase) else source
    finally:
        if close := getattr(source, "close", None):
            close()


def headers_from(given: object) -> list[tuple[str, str]]:
    if not isinstance(given, Iterable):
        raise TypeError("A handler's headers must be a dict, or a list of pairs")
    headers = []
    for written, values in given.items() if isinstance(given, Mapping) else given:
        name = str(written).lower()
        for value in map(str, values if isinstance(values, (list, tuple)) else [values]):
            if not (HEADER_NAME.fullmatch(name) and HEADER_VALUE.fullmatch(value)):
                raise ValueError(f"The header {name!r} has a character that HTTP does not allow")
            if name not in FRAMING:
                headers.append((name, value))
    return headers


def answer_from(result: object) -> Answer:
    if not isinstance(result, tuple):
        result = (result, 204 if result is None else 200)
    if len(result) not in (2, 3) or not isinstance(result[1], int) or not 200 <= result[1] <= 599:
        raise TypeError(
            "A tuple must be (body, status) or (body, status, headers), with 200 to 599"
        )
    body, status = result[0], int(result[1])
    headers = headers_from(result[2]) if len(result) == 3 else []
    if body is None:
        return Answer(status, headers, b"")

    rest = None
    if isinstance(body, (dict, list)):
        content_type = "application/json"
        body = json.dumps(body, separators=(",", ":"), allow_nan=False)
    else:
        if isinstance(body, Iterator):
            rest = pieces_of(body)
            body = next(rest, b"")
        content_type = TEXT if isinstance(body, str) else BINARY
    if all(name != "content-type" for name, _ in headers):
        headers.append(("content-type", content_type))
    return Answer(status, headers, as_bytes(body), rest)
