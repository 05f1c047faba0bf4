import fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../apis/limits.ts";
import { framed, FrameReader } from "../../client/frames.ts";

test("messages come out whole and in order, wherever the stream is cut", () => {
  const messages = fc.array(fc.uint8Array({ maxLength: 40 }).map((it) => Buffer.from(it)));
  const lengths = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });
  const property = fc.property(messages, lengths, (sent, cuts) => {
    const reader = new FrameReader();
    const read: Buffer[] = [];
    let rest = Buffer.concat(sent.map(framed));
    for (let turn = 0; rest.length > 0; turn++) {
      const length = cuts[turn % cuts.length]!;
      read.push(...reader.read(rest.subarray(0, length)));
      rest = rest.subarray(length);
    }
    expect(read).toEqual(sent);
    expect(reader.isBetweenMessages).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([1, 5, 7])("a message of which %i bytes have come is known to be unfinished", (count) => {
  const reader = new FrameReader();
  expect(reader.read(framed(Buffer.from("abc")).subarray(0, count))).toEqual([]);
  expect(reader.isBetweenMessages).toBe(false);
});

test("a message over the limit is refused by its prefix, and one to be sent before it is", () => {
  const prefix = Buffer.from([0, 0, 0, 0, 0]);
  prefix.writeUInt32BE(LIMITS.messageBytes + 1, 1);
  expect(() => new FrameReader().read(prefix)).toThrow("the limit is 128");
  expect(() => framed(new Uint8Array(LIMITS.messageBytes + 1))).toThrow("the limit is 128");
});

test("a compressed message is refused", () => {
  expect(() => new FrameReader().read(Buffer.from([1, 0, 0, 0, 0]))).toThrow("compressed");
});
