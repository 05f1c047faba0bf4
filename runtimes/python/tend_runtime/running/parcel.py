"""What a node sends to specialise an instance: a line of JSON, and then a signed tar."""

from __future__ import annotations

import json
from hashlib import sha256
from io import BufferedIOBase
from typing import NamedTuple

from .ed25519 import PublicKey
from .refusal import Refusal

MAX_PARCEL_BYTES = 1024**3


class Parcel(NamedTuple):
    env: dict[str, str]
    timeout_ms: float
    tar: bytes


def read_parcel(body: BufferedIOBase, signer: PublicKey) -> Parcel:
    """Refuses all that the cluster has not signed."""
    received = bytearray()
    while chunk := body.read1(64 * 1024):
        received += chunk
        if len(received) > MAX_PARCEL_BYTES:
            raise Refusal(413, "The artifact is larger than 1 GiB.")
    line, _, tar = bytes(received).partition(b"\n")
    try:
        label = json.loads(line)
        signature = bytes.fromhex(label["signature"])
    except (ValueError, TypeError, KeyError):
        raise Refusal(403, "The artifact has no signature.") from None
    if not signer.has_signed(f"tend artifact 1\n{sha256(tar).hexdigest()}".encode(), signature):
        raise Refusal(403, "The artifact's signature is wrong.")
    return Parcel(label.get("env", {}), label.get("timeoutMs", float("inf")), tar)
