"""HTTP/1.1, with a thread for each connection. The router owns the deadlines."""

from __future__ import annotations

import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import closing
from http.client import responses
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from .answer import Answer, as_bytes, plain
from .body import Body
from .refusal import Refusal
from .request import Headers, Request

MAX_THREADS = 4096
BODILESS = (204, 304)


class CallerGone(Exception):
    """Told apart from the errors of a handler's own connections, which belong in the log."""


def log_error() -> None:
    # In one write, so that the errors of two threads do not mingle.
    sys.stderr.write(traceback.format_exc())


def head_of(answer: Answer) -> bytes:
    lines = [f"HTTP/1.1 {answer.status} {responses.get(answer.status, '')}"]
    lines += [f"{name}: {value}" for name, value in answer.headers]
    if answer.status not in BODILESS:
        length = f"content-length: {len(answer.content)}"
        lines.append("transfer-encoding: chunked" if answer.rest else length)
    return "\r\n".join([*lines, "", ""]).encode("latin-1")


def chunk_of(piece: bytes) -> bytes:
    """An empty chunk would end the body."""
    return b"%x\r\n%b\r\n" % (len(piece), piece) if piece else b""


class Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def __getattr__(self, name: str) -> Callable[[], None]:
        """The base class looks for do_GET, do_POST and so on. A function takes any method."""
        if name.startswith("do_"):
            return self._exchange
        raise AttributeError(name)

    def log_message(self, format: str, *args: object) -> None:
        """The router keeps the access log."""

    def _exchange(self) -> None:
        headers = Headers(self.headers.items())
        try:
            body = Body(self.rfile, headers)
        except Refusal as refusal:
            self.send_error(refusal.status, str(refusal))
            return
        answer = self._answer(Request(self.command, self.path, headers, body))
        try:
            self._send(answer)
        except CallerGone:
            self.close_connection = True
        except BaseException:
            # The answer lacks its last chunk, and so cannot pass for whole.
            log_error()
            self.close_connection = True
        else:
            self.close_connection |= not body.discard_rest()

    def _answer(self, request: Request) -> Answer:
        try:
            return self.server.answer(request)
        except Refusal as refusal:
            return plain(refusal.status, str(refusal))
        except BaseException:
            log_error()
            return plain(500, "Internal Server Error")

    def _send(self, answer: Answer) -> None:
        has_body = self.command != "HEAD" and answer.status not in BODILESS
        if answer.rest is None:
            self._write(head_of(answer) + (answer.content if has_body else b""))
            return
        with closing(answer.rest):
            self._write(head_of(answer) + (chunk_of(answer.content) if has_body else b""))
            if has_body:
                for piece in answer.rest:
                    self._write(chunk_of(as_bytes(piece)))
                self._write(b"0\r\n\r\n")

    def _write(self, data: bytes) -> None:
        try:
            self.connection.sendall(data)
        except OSError as error:
            raise CallerGone from error


class Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 4096

    def __init__(self, host: str, port: int, answer: Callable[[Request], Answer]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.answer = answer
        super().__init__((host, port), Connection)

    def verify_request(self, request: object, client_address: object) -> bool:
        return threading.active_count() < MAX_THREADS

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):
            log_error()
