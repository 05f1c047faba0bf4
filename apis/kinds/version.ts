import { matching, type Schema } from "../schema/fields.ts";

/** That of a Component. */
export function version(): Schema<string> {
  return matching(
    /^[A-Za-z\d][\w.+-]{0,62}$/,
    "a version",
    'Use up to 63 letters, digits, ".", "_", "+" and "-", such as "1.0".',
  );
}
