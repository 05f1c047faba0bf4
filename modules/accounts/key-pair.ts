// An SSH key pair. Its id is the private key's path, whose content never enters a state.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { oneOf, wholeNumber } from "../../apis/schema/fields.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { Change, Facet, Finding, Host, ResourceKind } from "../../engine/module/index.ts";
import { locate, locateToChange } from "../paths/locate.ts";
import { readPath, type Attributes } from "../paths/state.ts";
import { writePath } from "../paths/write.ts";
import type { FacetClaim } from "../system/files.ts";
import { textIfThere } from "../system/text-files.ts";
import { runTool, tryTool } from "../system/tools.ts";
import { fingerprintOf, splitKeyLine } from "./public-keys.ts";

export const keyType = oneOf("ed25519", "rsa", "ecdsa", "dsa").default("ed25519");
export const keyBits = wholeNumber(256, 16_384).optional();

interface Shape {
  type: string;
  /** Null for ssh-keygen's default, or where it cannot tell. */
  bits: number | null;
}

export type KeyWish = (Shape & { replaces: boolean }) | null;

export interface Making {
  comment: string;
  attributes: Attributes;
}

const KEY_PAIR: ResourceKind<Shape, Making> = {
  name: "keyPair",
  read,
  write,
  view({ id, before, after }) {
    if (!after) return { lines: [`remove key pair ${id}`] };
    return { lines: [`${before ? "replace with a new" : "new"} ${after.type} key pair ${id}`] };
  },
  doubtOf: ({ id }) => `depends on the key pair ${id}, which a plan does not change`,
  watched: (id) => [id],
  undo: { obstacle: () => "a key that others may trust can never be made again" },
};

export const KEY_PAIR_FACET: Facet<Shape, KeyWish, Making> = {
  kind: KEY_PAIR,
  want(wish, current) {
    if (!wish) return null;
    const { type, bits, replaces } = wish;
    const hasSize = type === "ed25519" || bits === null || bits === current?.bits;
    const isRight = current?.type === type && hasSize;
    return current && (isRight || !replaces) ? current : { type, bits };
  },
};

/** For a module that has the facet `keyPair`. */
export function claimKeyPair(path: string, wish: KeyWish, making: Making, host: Host): FacetClaim {
  const { id } = locateToChange(path, host, { follow: false });
  return { facet: "keyPair", id, part: "whole", wish, options: making };
}

/** `prefix` goes before the name of each field. */
export function detailsOfKey(path: string, prefix: string, host: Host): Finding {
  const values: ValueMap = new Map([[`${prefix}key_file`, path]]);
  const { id } = locate(path, host, { follow: false });
  if (host.overlay(KEY_PAIR).get(id)) {
    return { values, unforeseen: `depends on the key pair ${id}, which a plan does not make` };
  }
  const line = splitKeyLine(textIfThere(`${id}.pub`) ?? "");
  values.set(
    `${prefix}public_key`,
    line ? `${line.type} ${line.key} ${line.comment}`.trim() : null,
  );
  return { values: values.set(`${prefix}fingerprint`, line ? fingerprintOf(line) : null) };
}

async function read(id: string, host: Host): Promise<Shape | null> {
  if (!existsSync(id)) return null;
  const { stdout } = await tryTool(["ssh-keygen", "-l", "-f", id], host);
  const [, bits, type = "unknown"] = /^(\d+) .*\((\S+)\)$/m.exec(stdout) ?? [];
  return { type: type.toLowerCase(), bits: bits === undefined ? null : Number(bits) };
}

/** The pair is made where only root can go, since its own folder may be a user's. */
async function write({ id, after }: Change<Shape>, host: Host, making?: Making): Promise<void> {
  const put = (path: string, content: Buffer | null, attributes?: Attributes): Promise<void> => {
    const before = readPath(path, { withContent: false });
    const file = content && attributes ? { type: "file" as const, ...attributes, content } : null;
    return before || file
      ? writePath({ id: path, before, after: file }, host, {})
      : Promise.resolve();
  };
  if (!after || !making) {
    for (const path of [`${id}.pub`, id]) await put(path, null);
    return;
  }
  const folder = mkdtempSync(join(tmpdir(), "tend-key-"));
  try {
    const draft = join(folder, "key");
    const size = after.bits === null ? [] : ["-b", String(after.bits)];
    const manner = ["-t", after.type, ...size, "-C", making.comment, "-N", ""];
    await runTool(["ssh-keygen", "-q", ...manner, "-f", draft], host);
    await put(`${id}.pub`, readFileSync(`${draft}.pub`), { ...making.attributes, mode: 0o644 });
    await put(id, readFileSync(draft), making.attributes);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
