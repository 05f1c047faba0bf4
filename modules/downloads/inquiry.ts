// Finds out what a file should be, asking its server if the step does not say. It writes nothing.
import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import { algorithmOf } from "../../apis/checksum.ts";
import { hasCode } from "../../apis/problem.ts";
import { Unknowable, type Host } from "../../engine/module/index.ts";
import { digestsOf } from "../paths/digests.ts";
import { plannedAt } from "../paths/kind.ts";
import type { Place } from "../paths/locate.ts";
import { request } from "../web/request.ts";
import { FOREIGN, resolveChecksum } from "./checksums.ts";
import { pour, wrongChecksum, type Origin } from "./fetch.ts";

interface Question extends Origin {
  refresh: "always" | "ifNewer" | undefined;
}

/** Undefined if any content will do. */
export async function wantedChecksum(
  question: Question,
  place: Place,
  host: Host,
): Promise<string | undefined> {
  try {
    return await ask(question, place, host);
  } catch (error) {
    // The server itself may be among those changes.
    if (!hasCode(error, "StepFailed") || !host.forecast.hasChanges) throw error;
    throw new Unknowable("depends on a server that gives no good answer before the changes above");
  }
}

async function ask(
  question: Question,
  { id, exists }: Place,
  host: Host,
): Promise<string | undefined> {
  const { checksum: given, refresh } = question;
  if (given === undefined) {
    if (!refresh || !exists) return undefined;
    if (refresh === "always") return look(question, undefined, host);
    // A file that a plan has changed would be new by now.
    return plannedAt(id, host) === undefined
      ? look(question, lstatSync(id).mtime, host)
      : undefined;
  }

  const checksum = await resolveChecksum(given, question.request, host);
  if (!FOREIGN.test(checksum)) return checksum;
  const [theirs, ours] = exists ? await digestsOf(id, [algorithmOf(checksum), "sha256"], host) : [];
  const isRight = theirs !== undefined && checksum.endsWith(`:${theirs}`);
  return isRight ? `sha256:${ours ?? ""}` : look({ ...question, checksum }, undefined, host);
}

/** The SHA-256 of what the server has. Undefined if that has not been modified `since`. */
function look(origin: Origin, since: Date | undefined, host: Host): Promise<string | undefined> {
  const condition = since && { "if-modified-since": since.toUTCString() };
  const headers = { ...origin.request.headers, ...condition };
  return request({ ...origin.request, headers }, host, async (response) => {
    if (since && response.status === 304) return undefined;
    const { checksum } = origin;
    const algorithm = checksum === undefined ? "sha256" : algorithmOf(checksum);
    const [theirs, ours] = [createHash(algorithm), createHash("sha256")];
    const size = await pour(response, origin.maxSize, (chunk) => {
      theirs.update(chunk);
      ours.update(chunk);
    });
    const found = `${algorithm}:${theirs.digest("hex")}`;
    if (checksum !== undefined && found !== checksum) {
      throw wrongChecksum(response.url, size, { found, checksum });
    }
    return `sha256:${ours.digest("hex")}`;
  });
}
