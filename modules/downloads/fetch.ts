import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import { formatSize } from "../../apis/schema/units.ts";
import type { Host } from "../../engine/module/index.ts";
import { request, type WebRequest, type WebResponse } from "../web/request.ts";
import { algorithmOf } from "../../apis/checksum.ts";

export interface Origin {
  request: WebRequest;
  checksum: string | undefined;
  maxSize: number;
}

/** Streams an answer into an open file. It throws unless all of it came, and is right. */
export function fetchInto(descriptor: number, origin: Origin, host: Host): Promise<void> {
  const { checksum, maxSize } = origin;
  return request(origin.request, host, async (response) => {
    const { url } = response;
    const algorithm = checksum === undefined ? "sha256" : algorithmOf(checksum);
    const hash = createHash(algorithm);
    const size = await pour(response, maxSize, (chunk) => {
      hash.update(chunk);
      writeFileSync(descriptor, chunk);
    });
    const found = `${algorithm}:${hash.digest("hex")}`;
    if (checksum !== undefined && found !== checksum) {
      throw wrongChecksum(url, size, { found, checksum });
    }
  });
}

/** Hands over all of a good answer, and gives its size. */
export async function pour(
  { url, status, headers, body }: WebResponse,
  maxSize: number,
  take: (chunk: Buffer) => void,
): Promise<number> {
  if (status !== 200) throw wrongStatus(url, status);
  if (Number(headers["content-length"]) > maxSize) throw tooLarge(url, maxSize);
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxSize) throw tooLarge(url, maxSize);
    take(chunk);
  }
  return size;
}

export function wrongChecksum(
  url: string,
  size: number,
  { found, checksum }: { found: string; checksum: string },
): Problem {
  return new Problem({
    code: "StepFailed",
    message: `the ${size} bytes from ${url} have the checksum ${found}, not ${checksum}`,
    remedy: "Nothing was replaced. Compare the URL and the checksum with what its makers publish.",
  });
}

export function wrongStatus(url: string, status: number): Problem {
  return new Problem({
    code: "StepFailed",
    message: `${url} answered with status ${status}`,
    remedy: "Check the URL, and any credentials that it needs.",
  });
}

function tooLarge(url: string, maxSize: number): Problem {
  return new Problem({
    code: "LimitExceeded",
    message: `${url} holds more than the limit of ${formatSize(maxSize)} bytes`,
    remedy: 'If that is as it should be, raise "maxSize".',
  });
}
