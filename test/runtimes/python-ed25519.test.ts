import { execFileSync } from "node:child_process";
import { createHash, createPrivateKey, createPublicKey, sign, verify } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RUNTIMES } from "../support/runtimes.ts";

const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
const VERIFY = `
import json, sys
from tend_runtime.running.ed25519 import PublicKey
def verdicts(key, cases):
    key = PublicKey(bytes.fromhex(key))
    return [key.has_signed(*map(bytes.fromhex, case)) for case in cases]
print(json.dumps([verdicts(*each) for each in json.load(sys.stdin)]))`;

function flipped(bytes: Buffer, bit: number) {
  return Buffer.from(bytes.map((byte, at) => (at === bit >> 3 ? byte ^ (1 << (bit & 7)) : byte)));
}

/** The same number modulo the group's order, which only the check of its range refuses. */
function withLargerS(signature: Buffer) {
  const s = BigInt(`0x${Buffer.from(signature.subarray(32)).reverse().toString("hex")}`);
  const larger = Buffer.from((s + ORDER).toString(16).padStart(64, "0"), "hex").reverse();
  return Buffer.concat([signature.subarray(0, 32), larger]);
}

function trial(seed: number) {
  const secret = createHash("sha256").update(String(seed)).digest();
  const der = Buffer.concat([PKCS8_PREFIX, secret]);
  const privateKey = createPrivateKey({ key: der, format: "der", type: "pkcs8" });
  const message = Buffer.from("message ".repeat(seed + 1));
  const good = sign(null, message, privateKey);
  const damaged = [
    ...[seed, 255, 256 + seed, 511].map((bit) => flipped(good, bit)),
    withLargerS(good),
    good.subarray(0, 63),
    Buffer.concat([good, Buffer.alloc(1)]),
    Buffer.alloc(64),
  ];
  const cases = [
    [message, good],
    [flipped(message, seed), good],
    ...damaged.map((each) => [message, each]),
  ];
  const publicKey = createPublicKey(privateKey);
  const raw = publicKey.export({ format: "der", type: "spki" }).subarray(-32);
  return {
    input: [raw.toString("hex"), cases.map((pair) => pair.map((bytes) => bytes.toString("hex")))],
    verdicts: cases.map(([text, signature]) => verify(null, text!, publicKey, signature!)),
  };
}

test("Python judges good and damaged signatures as node:crypto does", () => {
  const trials = Array.from({ length: 16 }, (_, seed) => trial(seed));
  const output = execFileSync("python3", ["-B", "-c", VERIFY], {
    cwd: join(RUNTIMES, "python"),
    input: JSON.stringify(trials.map(({ input }) => input)),
  });
  expect(JSON.parse(String(output))).toEqual(trials.map(({ verdicts }) => verdicts));
  expect(trials.flatMap(({ verdicts }) => verdicts).filter(Boolean)).toHaveLength(trials.length);
});
