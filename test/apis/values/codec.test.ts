import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeMap, decodeValue, encodeValue } from "../../../apis/values/codec.ts";
import { formatFloat } from "../../../apis/values/value.ts";
import { anyValue, SEEDED } from "../arbitraries.ts";

test("any value is encoded as JSON, and comes back the same and in order", () => {
  const roundTrips = fc.property(anyValue, (value) => {
    const text = encodeValue(value);
    expect(() => JSON.parse(text)).not.toThrow();
    expect(decodeValue(text)).toStrictEqual(value);
    expect(encodeValue(decodeValue(text))).toBe(text);
  });
  fc.assert(roundTrips, SEEDED);
});

test.each([
  '{"b":1.10,"10":2.0}',
  "[123456789012345678901234567890,-0,1e3]",
  '{"$$number":{"$number":"0644"},"__proto__":{"$verbatim":"{{"}}',
])("keeps %s", (text) => {
  expect(encodeValue(decodeValue(text))).toBe(text);
});

test.each([
  ['{"a":1,"a":2}', "given twice"],
  ['{"a":1,}', "at character 8"],
  ['{"a":1} 2', "at character 9"],
  ['{"a":{"$number":"x"}}', "not a number"],
  ['{"a":{"$verbatim":"x","b":1}}', "stand alone"],
  ["[]", "expected a JSON object"],
  ["[".repeat(200), "nested more than 100 deep"],
])("refuses %s", (text, cause) => {
  expect(() => decodeMap(text)).toThrow(cause);
});

test.each([
  [2, "2.0"],
  [-0, "-0.0"],
  [0.0001, "0.0001"],
  [0.00001, "1e-05"],
  [1e16, "1e+16"],
  [-Infinity, "-inf"],
])("prints %d as Python does", (float, text) => {
  expect(formatFloat(float)).toBe(text);
});
