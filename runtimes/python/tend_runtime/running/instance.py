"""The life of an instance: generic, then loading, then serving or broken."""

from __future__ import annotations

import hmac
import threading
import time
import traceback
from queue import SimpleQueue

from .answer import Answer, answer_from
from .ed25519 import PublicKey
from .load import Handler, load
from .parcel import Parcel, read_parcel
from .refusal import Refusal
from .request import Request

# The node asks as soon as the router gives up, and the router's clock started before ours.
SLACK_MS = 100
MAX_REASON_LENGTH = 500
DONE = Answer(204, [], b"")
SPENT = "This instance already has a function."


class Instance:
    def __init__(self, key: str, signer: PublicKey, folder: str) -> None:
        self._key = key.encode()
        self._signer = signer
        self._folder = folder
        # Taken by the first signed parcel, and never released.
        self._claim = threading.Lock()
        self._parcels: SimpleQueue[Parcel] = SimpleQueue()
        self._loaded = threading.Event()
        self._handler: Handler | None = None
        self._failure: str | None = None
        self._patience_seconds = 0.0
        # By thread, when each handler started that has not yet begun its answer.
        self._started: dict[int, float] = {}

    def await_function(self) -> None:
        """For the main thread, as only there may a module set signal handlers when imported."""
        parcel = self._parcels.get()
        try:
            patience_ms = max(parcel.timeout_ms - SLACK_MS, parcel.timeout_ms / 2)
            self._patience_seconds = patience_ms / 1000
            self._handler = load(parcel, self._folder)
        except BaseException as error:
            traceback.print_exc()
            reason = f"{type(error).__name__}: {error}".replace(f"{self._folder}/", "")
            self._failure = f"The function could not be loaded: {reason[:MAX_REASON_LENGTH]}"
        finally:
            self._loaded.set()

    def answer(self, request: Request) -> Answer:
        key = request.headers.get("tend-key")
        if key is None:
            return self._invoke(request)
        if not hmac.compare_digest(key.encode("latin-1"), self._key):
            raise Refusal(403, "Wrong key.")
        if request.method == "POST":
            return self._specialise(request)
        if request.method == "GET":
            return self._check_health()
        raise Refusal(405, "Use GET or POST.")

    def _invoke(self, request: Request) -> Answer:
        if self._handler is None:
            raise Refusal(503, "This instance has no function.")
        thread = threading.get_ident()
        self._started[thread] = time.monotonic()
        try:
            return answer_from(self._handler(request))
        finally:
            del self._started[thread]

    def _specialise(self, request: Request) -> Answer:
        if self._claim.locked():
            raise Refusal(409, SPENT)
        parcel = read_parcel(request.body, self._signer)
        if not self._claim.acquire(blocking=False):
            raise Refusal(409, SPENT)
        self._parcels.put(parcel)
        # The deadline is the node's: only it can end a module that never finishes loading.
        self._loaded.wait()
        if self._failure:
            raise Refusal(500, self._failure)
        return DONE

    def _check_health(self) -> Answer:
        if self._failure:
            raise Refusal(503, "The function could not be loaded.")
        overdue = time.monotonic() - self._patience_seconds
        if any(started < overdue for started in self._started.copy().values()):
            raise Refusal(503, "A handler is running past its timeout.")
        return DONE
