"""Verifies Ed25519 signatures, by RFC 8032. It holds no secret, so need not take constant time."""

from __future__ import annotations

from hashlib import sha512

# Extended coordinates (X, Y, Z, T): x = X/Z, y = Y/Z and xy = T/Z.
Point = tuple[int, int, int, int]

P = 2**255 - 19
ORDER = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P
NEUTRAL: Point = (0, 1, 1, 0)


def add(a: Point, b: Point) -> Point:
    """Section 5.1.4. The formulas are complete, so they double as well."""
    minus = (a[1] - a[0]) * (b[1] - b[0]) % P
    plus = (a[1] + a[0]) * (b[1] + b[0]) % P
    t = 2 * D * a[3] * b[3] % P
    z = 2 * a[2] * b[2] % P
    e, f, g, h = plus - minus, z - t, z + t, plus + minus
    return (e * f % P, g * h % P, f * g % P, e * h % P)


def encode(point: Point) -> bytes:
    """Section 5.1.2."""
    inverse = pow(point[2], -1, P)
    x, y = point[0] * inverse % P, point[1] * inverse % P
    return (y | (x & 1) << 255).to_bytes(32, "little")


def decode(encoded: bytes) -> Point:
    """Section 5.1.3."""
    sign, y = divmod(int.from_bytes(encoded, "little"), 2**255)
    square = (y * y - 1) * pow(D * y * y + 1, -1, P) % P
    x = pow(square, (P + 3) // 8, P)
    if x * x % P != square:
        x = x * pow(2, (P - 1) // 4, P) % P
    if len(encoded) != 32 or y >= P or x * x % P != square or (x == 0 and sign):
        raise ValueError("not an Ed25519 public key")
    if x & 1 != sign:
        x = P - x
    return (x, y, 1, x * y % P)


def doublings(point: Point) -> list[Point]:
    table = [point]
    while len(table) < ORDER.bit_length():
        table.append(add(table[-1], table[-1]))
    return table


def multiply(scalar: int, table: list[Point]) -> Point:
    total = NEUTRAL
    for bit, point in enumerate(table):
        if scalar >> bit & 1:
            total = add(total, point)
    return total


class PublicKey:
    """Doubles its points in advance, which is two thirds of the work of verifying."""

    def __init__(self, encoded: bytes) -> None:
        x, y, z, t = decode(encoded)
        self._encoded = encoded
        self._negated = doublings((P - x, y, z, P - t))
        self._base = doublings(decode((4 * pow(5, -1, P) % P).to_bytes(32, "little")))

    def has_signed(self, message: bytes, signature: bytes) -> bool:
        """Section 5.1.7, as R = [S]B - [k]A. Comparing encodings also refuses a malformed R."""
        r, s = signature[:32], int.from_bytes(signature[32:], "little")
        if len(signature) != 64 or s >= ORDER:
            return False
        k = int.from_bytes(sha512(r + self._encoded + message).digest(), "little") % ORDER
        return encode(add(multiply(s, self._base), multiply(k, self._negated))) == r
