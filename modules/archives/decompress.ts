import { spawn } from "node:child_process";
import { once } from "node:events";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { Problem, systemCodeOf } from "../../apis/problem.ts";

/** Node has none of these, so they are left to the host's own programs, as tar leaves them. */
const PROGRAMS = [
  { magic: /^fd377a585a00/, argv: ["xz", "-dc", "--memlimit=2GiB"], packages: "xz-utils or xz" },
  // pzstd starts with a frame that is to be skipped.
  { magic: /^(28b52ffd|5.2a4d18)/, argv: ["zstd", "-dc", "--long=31"], packages: "zstd" },
  { magic: /^425a683.(314159|177245)/, argv: ["bzip2", "-dc"], packages: "bzip2" },
];
const GZIP = /^1f8b/;
const MOST_COMPLAINT = 500;

/** `head` is the first bytes, in hexadecimal. */
export function isCompressed(head: string): boolean {
  return GZIP.test(head) || PROGRAMS.some(({ magic }) => magic.test(head));
}

export function decompressed(input: Readable, head: string): AsyncIterable<Buffer> {
  // Whoever reads the last stream is told of any error.
  if (GZIP.test(head)) return pipeline(input, createGunzip(), () => undefined);
  const program = PROGRAMS.find(({ magic }) => magic.test(head));
  return program ? through(program, input) : input;
}

async function* through(
  { argv: [name = "", ...words], packages }: (typeof PROGRAMS)[number],
  input: Readable,
): AsyncIterable<Buffer> {
  const child = spawn(name, words, { env: { PATH: process.env.PATH, LC_ALL: "C" } });
  try {
    await once(child, "spawn");
    const closing = once(child, "close");
    let complaint = "";
    child.stderr.on(
      "data",
      (text) => (complaint = (complaint + String(text)).slice(-MOST_COMPLAINT)),
    );
    pipeline(input, child.stdin, () => undefined);
    yield* child.stdout;
    const [status] = (await closing) as [number | null];
    if (status !== 0) throw new Error(complaint.trim().replace(/\s+/g, " ") || `${name} failed`);
  } catch (error) {
    if (systemCodeOf(error) !== "ENOENT") throw error;
    throw new Problem({
      code: "NotFound",
      message: `the archive needs ${name}, which this host does not have`,
      remedy: `Install the package ${packages} in an earlier step.`,
    });
  } finally {
    child.kill("SIGKILL");
  }
}
