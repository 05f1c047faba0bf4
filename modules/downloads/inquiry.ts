// Asks a server what a file should be, for a step that gives no checksum. It writes nothing.
import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import { posix } from "node:path";
import * as z from "zod";
import { checksum } from "../../apis/checksum.ts";
import { Problem } from "../../apis/problem.ts";
import { writtenAs } from "../../apis/schema/form.ts";
import { text, type Schema } from "../../apis/schema/fields.ts";
import type { Host } from "../../engine/module/index.ts";
import { Gathered } from "../queries/content.ts";
import { request, type WebRequest } from "../web/request.ts";
import { parseWebUrl, shownUrl } from "../web/url.ts";
import { pour, wrongStatus, type Origin } from "./fetch.ts";

const LISTED = /^\w+: *(https?:\/\/.*)$/s;

/** A checksum, or `sha256:` and the URL of a list of them. */
export function checksumOrList(): Schema<string> {
  const plain = checksum();
  const either = text().transform((given, context) => {
    if (parseWebUrl(LISTED.exec(given)?.[1] ?? "")) return given;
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
  const found = checksum().safeParse(`${given.split(":", 1).join()}:${row?.[1] ?? ""}`).data;
  if (found !== undefined) return found;
  throw new Problem({
    code: "StepFailed",
    message: `${shownUrl(url)} lists no such checksum for ${name}`,
    remedy: "Compare the two URLs and the algorithm with what its makers publish.",
  });
}

/** That of what the server has now. Undefined if it says that the file at `since` is as new. */
export function presentChecksum(
  origin: Omit<Origin, "checksum">,
  since: string | undefined,
  host: Host,
): Promise<string | undefined> {
  const time = since === undefined ? undefined : lstatSync(since).mtime.toUTCString();
  const headers = { ...origin.request.headers, ...(time && { "if-modified-since": time }) };
  return request({ ...origin.request, headers }, host, async (response) => {
    if (response.status === 304) return undefined;
    const hash = createHash("sha256");
    await pour(response, origin.maxSize, (chunk) => hash.update(chunk));
    return `sha256:${hash.digest("hex")}`;
  });
}
