import { matching, wholeNumber } from "../../apis/schema/fields.ts";

export const accountName = matching(
  /^(?!\d+$)\w[\w.@-]{0,30}[\w.@$-]?$/,
  "an account's name",
  'Use at most 32 letters, digits, "_", "." and "-", and start with a letter.',
);

export const accountId = wholeNumber(0, 2 ** 32 - 2);

export const nameOrId = matching(
  /^[^\0\n:,]+$/,
  "a name or an id",
  "Write it like adm or 4, and several as a list.",
);
