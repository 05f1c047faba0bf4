import { Problem } from "../../apis/problem.ts";
import type { Encoding } from "../queries/content.ts";

/** The inverse of what `read` does. Node would drop what it cannot encode, and say nothing. */
export function bytesOf(text: string, encoding: Encoding = "utf-8"): Buffer {
  if (encoding === "utf-8") return Buffer.from(text);

  const exact = encoding === "base64" ? text.replace(/\s/g, "") : text;
  const bytes = Buffer.from(exact, encoding);
  if (bytes.toString(encoding) === exact) return bytes;
  throw new Problem({
    code: "InvalidValue",
    message: `the content is not ${encoding}`,
    remedy:
      encoding === "base64"
        ? 'Check that it is whole, with any "=" at its end. After "read", pass on its result\'s "encoding".'
        : 'Leave out "encoding", to write it as UTF-8.',
  });
}
