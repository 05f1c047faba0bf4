// Large contents stay out of the journal's entries and the records, in files named by their digest.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { Problem } from "../../apis/problem.ts";
import { Numeral, parseNumber, Verbatim } from "../../apis/values/value.ts";
import { journalFolder } from "./folder.ts";

const LARGEST_INLINE = 16 * 1024;
const TAG = "\0stowed";
const DIGEST = /^[\da-f]{64}$/;

/** Stands for what `v8.serialize` should not, or cannot, hold. */
interface Token {
  [TAG]: "content" | "numeral" | "verbatim";
  text: string;
}

export class Contents {
  /** Whether a file has been added since the last sweep. */
  hasGrown = false;
  private readonly folder: string;

  constructor(stateFolder: string) {
    this.folder = join(journalFolder(stateFolder), "contents");
  }

  /** The same data, fit to be stored. The contents that it names are durable, and join `digests`. */
  stow<Data>(data: Data, digests: Set<string>): Data {
    return replacing(data, (part): Token | undefined => {
      if (part instanceof Numeral) return { [TAG]: "numeral", text: part.text };
      if (part instanceof Verbatim) return { [TAG]: "verbatim", text: part.text };
      const isLarge = Buffer.isBuffer(part) && part.length > LARGEST_INLINE;
      const token: object = isLarge ? { [TAG]: "content", text: this.write(part) } : part;
      if (!isToken(token)) return undefined;
      if (token[TAG] === "content") digests.add(token.text);
      return token;
    });
  }

  /** The reverse of `stow`. Data that was never stowed stays as it is. */
  fetch<Data>(data: Data): Data {
    return replacing(data, (part) => {
      if (!isToken(part)) return undefined;
      if (part[TAG] === "content") return this.read(part.text);
      return part[TAG] === "numeral" ? parseNumber(part.text) : new Verbatim(part.text);
    });
  }

  sizeOf(digest: string): number {
    return statSync(join(this.folder, digest), { throwIfNoEntry: false })?.size ?? 0;
  }

  sweep(kept: ReadonlySet<string>): void {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    for (const name of names) if (!kept.has(name)) rmSync(join(this.folder, name), { force: true });
    this.hasGrown = false;
  }

  private write(content: Buffer): string {
    const digest = digestOf(content);
    const path = join(this.folder, digest);
    if (!existsSync(path)) {
      writePrivateFile(path, content);
      this.hasGrown = true;
    }
    return digest;
  }

  private read(digest: string): Buffer {
    const path = join(this.folder, digest);
    const content = DIGEST.test(digest) && existsSync(path) ? readFileSync(path) : undefined;
    if (content && digestOf(content) === digest) return content;
    throw new Problem({
      code: "Environment",
      message: `the content that tend kept as ${path} is missing or damaged`,
      remedy: "Remove that file if it is there, and run the TaskBook again.",
    });
  }
}

/** The size of all the contents in some data. */
export function bytesIn(data: unknown): number {
  if (Buffer.isBuffer(data)) return data.length;
  if (typeof data !== "object" || data === null) return 0;
  return Object.values(data).reduce((sum: number, part) => sum + bytesIn(part), 0);
}

function isToken(part: object): part is Token {
  return TAG in part;
}

/** What holds nothing to replace is not copied, so that data which is shared stays shared. */
function replacing<Data>(data: Data, replace: (part: object) => unknown): Data {
  if (typeof data !== "object" || data === null) return data;
  const replacement = replace(data);
  if (replacement !== undefined) return replacement as Data;
  if (ArrayBuffer.isView(data)) return data;

  if (data instanceof Map) {
    const parts = [...(data as Map<unknown, unknown>).values()];
    const replaced = replacing(parts, replace);
    if (replaced === parts) return data;
    return new Map(Array.from(data.keys(), (key, index) => [key, replaced[index]])) as Data;
  }

  const fields = data as Record<string, unknown>;
  let copy: Record<string, unknown> | undefined;
  for (const name of Object.keys(fields)) {
    const part = fields[name];
    if (typeof part !== "object") continue;
    const replaced = replacing(part, replace);
    if (replaced === part) continue;
    copy ??= (Array.isArray(data) ? [...data] : { ...data }) as Record<string, unknown>;
    copy[name] = replaced;
  }
  return (copy ?? data) as Data;
}
