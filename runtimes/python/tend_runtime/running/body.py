"""The body of a request, read from the connection no sooner than it is wanted."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from .refusal import Refusal

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_LINE_BYTES = 8192
MAX_TRAILERS = 100
MAX_DISCARDED_BYTES = 64 * 1024**2
CHUNK_HEAD = re.compile(rb"([0-9A-Fa-f]{1,15})[ \t]*(;.*)?\r\n")


class Body(io.RawIOBase):
    def __init__(self, connection: io.BufferedIOBase, headers: Mapping[str, str]) -> None:
        coding, length = headers.get("transfer-encoding"), headers.get("content-length", "0")
        if not length.isdecimal() or (coding is not None and coding.lower() != "chunked"):
            raise Refusal(400, "The length of the request's body is not clear.")
        self._connection = connection
        self._has_more_chunks = coding is not None
        self._is_first_chunk = True
        # Of the current chunk, or else of the whole body.
        self._remaining = 0 if coding else int(length)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer)
        data = self._take(len(view))
        view[: len(data)] = data
        return len(data)

    def discard_rest(self) -> bool:
        """Says whether the connection is now at the start of the next request."""
        discarded = 0
        while discarded < MAX_DISCARDED_BYTES:
            data = self._take(64 * 1024)
            if not data:
                return True
            discarded += len(data)
        return False

    def _take(self, limit: int) -> bytes:
        if self._remaining == 0 and self._has_more_chunks:
            self._begin_chunk()
        if self._remaining == 0 or limit == 0:
            return b""
        data = self._connection.read1(min(limit, self._remaining))
        if not data:
            raise ConnectionError("The request's body was cut short")
        self._remaining -= len(data)
        return data

    def _begin_chunk(self) -> None:
        is_in_step = self._is_first_chunk or self._line() == b"\r\n"
        head = CHUNK_HEAD.fullmatch(self._line()) if is_in_step else None
        if head is None:
            raise ConnectionError("The request's body was cut short, or its chunks are malformed")
        self._is_first_chunk = False
        self._remaining = int(head[1], 16)
        if self._remaining == 0:
            if not any(self._line() == b"\r\n" for _ in range(MAX_TRAILERS)):
                raise ConnectionError("The request's trailers do not end")
            self._has_more_chunks = False

    def _line(self) -> bytes:
        return self._connection.readline(MAX_LINE_BYTES)
