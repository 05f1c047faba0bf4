import { bitLength } from "../python/exact.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asInteger, asNumber } from "../runtime/expect.ts";

export const INTEGER_METHODS: Builtins = {
  bit_length: ["self", (self) => BigInt(bitLength(asInteger(self)))],
  bit_count: ["self", (self) => BigInt(asInteger(self).toString(2).replace(/[-0]/g, "").length)],
};

export const FLOAT_METHODS: Builtins = {
  is_integer: ["self", (self) => Number.isInteger(asNumber(self))],
};
