import { createHmac, randomBytes } from "node:crypto";
import { Problem } from "../apis/problem.ts";
import { flag, matching, text } from "../apis/schema/fields.ts";
import { defineResource, presence } from "../engine/module/index.ts";
import { findUser } from "./accounts/lookup.ts";
import type { Lines } from "./paths/lines.ts";
import { claimEdit, editFacet } from "./system/files.ts";

const LINE = /^\s*(?:(@\S+)\s+)?([^\s#]\S*)\s+(\S+)\s+(AAAA\S+)/;
const SALT_BYTES = 20;

interface Edit {
  name: string;
  /** Without a line, all of the host's keys are meant. */
  line: string | undefined;
  isPresent: boolean;
}

const KNOWN = editFacet(setKey);

export const knownHost = defineResource({
  name: "knownHost",
  summary: "The keys by which SSH knows another host.",
  example: `
    - knownHost: { name: git.example.com, key: "{{ git_host_key }}" }
    - knownHost: { name: old.example.com, state: absent, path: /home/web/.ssh/known_hosts }
  `,
  notes: [
    "A key replaces the host's other key of the same type, hashed or not. Without `key`, " +
      "`state: absent` removes every line that names the host.",
  ],
  givesWay: true,
  ...KNOWN,
  facets: { edit: KNOWN },
  subject: ["name"],
  parameters: {
    name: matching(
      /^[^\s,]+$/,
      "a host",
      "Write it like example.com or [example.com]:2222.",
    ).describe("The host, as its lines name it."),
    key: text().optional().describe("Whole lines, as `ssh-keyscan` prints them."),
    state: presence(),
    hash: flag().default(false).describe("Hashes the name in a line that is written."),
    path: matching(/^~?\/[^\0]+$/, "an absolute path", 'Start it with "/" or "~/".')
      .default("/etc/ssh/ssh_known_hosts")
      .describe("The file. `~` is the home of `runAs`, or of root."),
  },
  needs: [{ anyOf: ["key"], state: "present" }],

  async claims({ key = "", state, hash, ...spec }, host) {
    const { home } = await findUser(host.surroundings?.runAs ?? "0", host);
    const path = spec.path.replace(/^~/, () => home);
    const name = spec.name.toLowerCase();
    const given = key.split("\n").filter((line) => !/^\s*(#|$)/.test(line));
    const isPresent = state === "present";
    if (given.some((line) => !names(line, name)) || (isPresent && given.length === 0))
      throw notItsKey(name);
    return (given.length > 0 ? given : [undefined]).map((plain) => {
      const line = hash ? plain?.replace(LINE.exec(plain)?.[2] ?? "", hashed(name)) : plain;
      const part = `${kindOf(line) || "keys"} of ${name}`;
      const edit: Edit = { name, line, isPresent };
      return claimEdit(path, { part, edit, adds: isPresent ? key : null }, host);
    });
  },
});

function hashed(name: string, salt = randomBytes(SALT_BYTES).toString("base64")): string {
  const digest = createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64");
  return `|1|${salt}|${digest}`;
}

function names(line: string, name: string): boolean {
  const hosts = LINE.exec(line)?.[2] ?? "";
  if (hosts.startsWith("|1|")) return hosts === hashed(name, hosts.split("|")[2]);
  return hosts.toLowerCase().split(",").includes(name);
}

/** Its type, after any mark such as `@revoked`. */
function kindOf(line = ""): string {
  const [, mark = "", , type = ""] = LINE.exec(line) ?? [];
  return `${mark} ${type}`.trim();
}

function setKey(lines: Lines, { name, line, isPresent }: Edit): void {
  const isAlike = (text: string): boolean =>
    names(text, name) &&
    (line === undefined ? !text.startsWith("@") : kindOf(text) === kindOf(line));
  const isSame = (text: string): boolean =>
    isAlike(text) && LINE.exec(text)?.[4] === LINE.exec(line ?? "")?.[4];
  if (isPresent && lines.find(isSame).length > 0) return;
  lines.remove(lines.find(isAlike));
  if (isPresent && line !== undefined) lines.insert(lines.length, line);
}

function notItsKey(name: string): Problem {
  return new Problem({
    code: "InvalidValue",
    message: `"key" is not made of lines for ${name}`,
    remedy: `Write each like "${name} ssh-ed25519 AAAA...".`,
  });
}
