// The public keys that a step gives, as text or by a URL.
import { Problem } from "../../apis/problem.ts";
import { because, text } from "../../apis/schema/fields.ts";
import type { Host } from "../../engine/module/index.ts";
import { fetchKey } from "../repositories/keys.ts";
import { parseWebUrl, shownUrl } from "../web/url.ts";
import { isRemark, isWellFormed, splitKeyLine, type KeyLine } from "./public-keys.ts";

/** Its error does not quote the value, which may be a private key. */
export const keysOrUrl = text().refine(
  (given) => parseWebUrl(given) !== undefined || keysIn(given) !== undefined,
  because("this is not a whole public key", 'Give the line of a ".pub" file, unbroken.'),
);

export async function obtainKeys(given: string, host: Host): Promise<KeyLine[]> {
  const keys = keysIn(
    parseWebUrl(given) ? (await fetchKey({ url: given }, host)).toString() : given,
  );
  if (keys) return keys;
  throw new Problem({
    code: "StepFailed",
    message: `${shownUrl(given)} does not hold public keys`,
    remedy: "Check the URL.",
  });
}

function keysIn(all: string): KeyLine[] | undefined {
  const lines = all.split("\n").filter((line) => !isRemark(line));
  const keys = lines.flatMap((line) => splitKeyLine(line) ?? []).filter(isWellFormed);
  return keys.length > 0 && keys.length === lines.length ? keys : undefined;
}
