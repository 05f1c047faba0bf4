// The lines of an authorized_keys file.
import { createHash } from "node:crypto";
import type { Lines } from "../paths/lines.ts";

export interface KeyLine {
  options: string;
  type: string;
  /** In base64. It alone says which key this is. */
  key: string;
  comment: string;
}

/** How many length-prefixed fields each type of key has, its own name included. */
const FIELD_COUNTS = new Map([
  ["ssh-ed25519", 2],
  ["ssh-rsa", 3],
  ["ssh-dss", 5],
  ["ecdsa-sha2-nistp256", 3],
  ["ecdsa-sha2-nistp384", 3],
  ["ecdsa-sha2-nistp521", 3],
  ["sk-ssh-ed25519@openssh.com", 3],
  ["sk-ecdsa-sha2-nistp256@openssh.com", 4],
]);

const OPTION = String.raw`[A-Za-z][\w-]*(?:="(?:\\"|\\(?!")|[^"\\\0\r\n])*")?`;
export const OPTIONS = new RegExp(`^${OPTION}(?:,${OPTION})*$`);
const LINE =
  /^(?:((?:[^\s"]|"(?:\\"|\\(?!")|[^"\\])*")+)\s+)??(\S+)\s+(AAAA[\w+/=]+)(?:\s+(.*))?$/s;

export function isRemark(line: string): boolean {
  return /^\s*(?:#|$)/.test(line);
}

/** Splits any line that sshd might take for a key. */
export function splitKeyLine(line: string): KeyLine | undefined {
  const [, options = "", type, key, comment = ""] = LINE.exec(line.trim()) ?? [];
  if (isRemark(line) || type === undefined || key === undefined) return undefined;
  return { options, type, key: Buffer.from(key, "base64").toString("base64"), comment };
}

function joinKeyLine({ options, type, key, comment }: KeyLine): string {
  return [options, type, key, comment].filter((part) => part !== "").join(" ");
}

export function isWellFormed({ options, type, key, comment }: KeyLine): boolean {
  const fields: Buffer[] = [];
  let rest = Buffer.from(key, "base64");
  while (rest.length >= 4 && rest.length >= 4 + rest.readUInt32BE()) {
    const end = 4 + rest.readUInt32BE();
    fields.push(rest.subarray(4, end));
    rest = rest.subarray(end);
  }
  const isWhole = rest.length === 0 && fields.length === FIELD_COUNTS.get(type);
  const isPlain = !/[\0\r]/.test(comment) && (options === "" || OPTIONS.test(options));
  return isWhole && isPlain && fields[0]?.toString() === type;
}

/** As `ssh-keygen -l` prints it. */
export function fingerprintOf({ key }: KeyLine): string {
  const digest = createHash("sha256").update(key, "base64").digest("base64");
  return `SHA256:${digest.replace(/=+$/, "")}`;
}

/** Leaves one line for the key, which keeps its comment if it is given none. */
export function ensureKey(lines: Lines, wanted: KeyLine): void {
  const comments: string[] = [];
  const [first, ...copies] = lines.find((text) => {
    const found = splitKeyLine(text);
    if (found?.key === wanted.key) comments.push(found.comment);
    return found?.key === wanted.key;
  });
  const line = joinKeyLine({ ...wanted, comment: wanted.comment || (comments[0] ?? "") });
  if (first === undefined) lines.insert(lines.length, line);
  else if (lines.find((text) => text === line)[0] !== first) lines.replace(first, line);
  lines.remove(copies);
}
