// The checksums that a step may give, and the lists of them that makers publish.
import { posix } from "node:path";
import * as z from "zod";
import { algorithmOf, checksum } from "../../apis/checksum.ts";
import { Problem } from "../../apis/problem.ts";
import { text, type Schema } from "../../apis/schema/fields.ts";
import { writtenAs } from "../../apis/schema/form.ts";
import type { Host } from "../../engine/module/index.ts";
import { Gathered } from "../queries/content.ts";
import { request, type WebRequest } from "../web/request.ts";
import { parseWebUrl, shownUrl } from "../web/url.ts";
import { wrongStatus } from "./fetch.ts";

const LISTED = /^\w+: *(https?:\/\/.*)$/s;
/** Of algorithms by which tend does not keep track of files. */
export const FOREIGN = /^(?:md5:[\da-f]{32}|sha224:[\da-f]{56}|sha384:[\da-f]{96})$/;

function foreignIn(text: string): string | undefined {
  return FOREIGN.exec(text.toLowerCase().replace(/\s/g, ""))?.[0];
}

/** A checksum, or `sha256:` and the URL of a list of them. */
export function checksumOrList(): Schema<string> {
  const plain = checksum();
  const either = text().transform((given, context) => {
    if (parseWebUrl(LISTED.exec(given)?.[1] ?? "")) return given;
    const foreign = foreignIn(given);
    if (foreign !== undefined) return foreign;
    const { data, error } = plain.safeParse(given);
    for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
    return data ?? z.NEVER;
  });
  return writtenAs({ type: "text", what: "a checksum", also: [] }, either);
}

/** The name that a URL gives its file. */
export function nameIn(url: string): string {
  return posix.basename(parseWebUrl(url)?.pathname.replace(/\/$/, "/index.html") ?? "");
}

/** Looks one up, if it is in a list such as sha256sum prints. */
export async function resolveChecksum(
  given: string,
  asked: WebRequest,
  host: Host,
): Promise<string> {
  const url = LISTED.exec(given)?.[1];
  if (url === undefined) return given;
  const isSameOrigin = new URL(url).origin === new URL(asked.url).origin;
  const { proxy, caFile, validateCerts, idleMs } = asked;
  const own = isSameOrigin ? { ...asked, url } : { url, proxy, caFile, validateCerts, idleMs };
  const list = await request(own, host, async (response) => {
    if (response.status !== 200) throw wrongStatus(response.url, response.status);
    const gathered = new Gathered(`the answer from ${response.url}`);
    for await (const chunk of response.body) gathered.add(chunk);
    return gathered.bytes.toString();
  });

  const name = nameIn(asked.url);
  const rows = Array.from(list.matchAll(/^(\w+)(?: +\*?(?:\.\/)?(.*?))?\s*$/gm));
  const row = rows.find(([, , file]) => file === name || (!file && rows.length === 1));
  const listed = `${algorithmOf(given)}:${row?.[1] ?? ""}`;
  const found = foreignIn(listed) ?? checksum().safeParse(listed).data;
  if (found !== undefined) return found;
  throw new Problem({
    code: "StepFailed",
    message: `${shownUrl(url)} lists no such checksum for ${name}`,
    remedy: "Compare the two URLs and the algorithm with what its makers publish.",
  });
}
