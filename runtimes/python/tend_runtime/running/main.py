import io
import os
import signal
import sys
import threading

from ..settings import setting
from .ed25519 import PublicKey
from .instance import Instance
from .server import Server

# Nothing shuts the server down, so it need not wake to look.
POLL_SECONDS = 3600


def unbuffered(descriptor: int) -> io.TextIOWrapper:
    file = io.FileIO(descriptor, "w", closefd=False)
    return io.TextIOWrapper(file, "utf-8", "backslashreplace", write_through=True)


def main() -> None:
    sys.stdout, sys.stderr = unbuffered(1), unbuffered(2)
    # The first process of a container has no default action for this signal.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    signer = PublicKey(bytes.fromhex(setting("TEND_SIGNER")))
    instance = Instance(setting("TEND_KEY"), signer, setting("TEND_SCRATCH"))
    del os.environ["TEND_KEY"]

    server = Server(setting("HOST"), int(setting("PORT")), instance.answer)
    serving = threading.Thread(target=server.serve_forever, args=[POLL_SECONDS], daemon=True)
    serving.start()
    instance.await_function()
    serving.join()
