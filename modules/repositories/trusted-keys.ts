// The keys that apt and rpm trust for every repository.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Problem } from "../../apis/problem.ts";
import type { Change, Facet, Host, ResourceKind } from "../../engine/module/index.ts";
import { attempt, output } from "../packaging/running.ts";
import { initialAttributes, type AttributeWish } from "../paths/attributes.ts";
import { asFile, contentOf, wantFile } from "../paths/editing.ts";
import { PATH } from "../paths/kind.ts";
import { everythingUnder, locateToChange } from "../paths/locate.ts";
import type { PathState } from "../paths/state.ts";
import { claimFolders, type FacetClaim } from "../system/files.ts";
import { keptAt } from "./keys.ts";
import { armoured, readKeyring, type Keyring } from "./openpgp.ts";

const APT_KEYRING = "/etc/apt/trusted.gpg";

export interface Key {
  fingerprint: string;
  packets: Buffer;
}

export interface Trust {
  /** Those whose fingerprint ends like this. */
  find(id: string): Promise<Key[]>;
  claim(key: Key, isTrusted: boolean): FacetClaim[];
}

export function keysIn(keyring: Keyring | undefined, id = ""): Key[] {
  const { fingerprints = [], keys = [] } = keyring ?? {};
  const all = keys.map((packets, index) => ({ fingerprint: fingerprints[index] ?? "", packets }));
  return all.filter(({ fingerprint }) => fingerprint.endsWith(id));
}

export const APT_KEY: Facet<PathState, Key & { isTrusted: boolean; attributes: AttributeWish }> = {
  kind: PATH,
  want({ isTrusted, attributes, ...key }, current, id) {
    const file = asFile(current, id);
    const content = file && contentOf(file);
    const keys = keysIn(content?.length ? (readKeyring(content) ?? refuse(id)) : undefined);
    const others = keys.filter(({ fingerprint }) => fingerprint !== key.fingerprint);
    if (isTrusted === others.length < keys.length) return file;
    const kept = (isTrusted ? [...keys, key] : others).map(({ packets }) => packets);
    if (kept.length === 0) return null;
    const bytes = id.endsWith(".asc")
      ? Buffer.from(kept.map(armoured).join(""))
      : Buffer.concat(kept);
    return wantFile(bytes, attributes, file);
  },
};

function refuse(path: string): never {
  throw new Problem({
    code: "Refused",
    message: `${path} holds something other than OpenPGP public keys`,
    remedy: 'Name another "keyring", or replace it with what "gpg --export" prints.',
  });
}

/** A key stays in the file that has it. */
export function aptTrust(keyring: string | undefined, host: Host): Trust {
  const parts = Array.from(everythingUnder(`${APT_KEYRING}.d`, host), ([id]) => id);
  const paths = keyring
    ? [keyring]
    : [APT_KEYRING, ...parts.filter((it) => /\.(gpg|asc)$/.test(it))];
  return {
    find: (id) => Promise.resolve(paths.flatMap((path) => keysIn(keptAt(path, host), id))),
    claim(key, isTrusted) {
      const holders = paths.filter(
        (path) => keysIn(keptAt(path, host), key.fingerprint).length > 0,
      );
      return (holders.length > 0 ? holders : paths.slice(0, 1)).flatMap((path) => {
        const place = locateToChange(path, host, { follow: true });
        const wish = {
          ...key,
          isTrusted,
          attributes: { initial: initialAttributes(place, "file") },
        };
        const claim = { facet: "apt", id: place.id, part: `key ${key.fingerprint}`, wish };
        return [...(isTrusted ? claimFolders(place) : []), claim];
      });
    },
  };
}

/** Its ids are fingerprints. */
const RPM_KEYS: ResourceKind<{ packets: Buffer }> = {
  name: "rpmKey",
  async read(id, host) {
    const [key] = await rpmTrust(host).find(id);
    return key ? { packets: key.packets } : null;
  },
  write: writeToRpm,
  view: ({ id, after }) => ({ lines: [`${after ? "trust" : "stop trusting"} the key ${id}`] }),
};

export const RPM_KEY: Facet<{ packets: Buffer }, { packets: Buffer } | null> = {
  kind: RPM_KEYS,
  want: (wish, current) => wish && (current ?? wish),
};

export function rpmTrust(host: Host): Trust {
  return {
    async find(id) {
      const query = ["rpm", "--query", "--queryformat", "%{DESCRIPTION}\\n", "gpg-pubkey"];
      const blocks = (await attempt(query, host)).stdout.split(/(?=-----BEGIN)/);
      return blocks.flatMap((block) => keysIn(readKeyring(Buffer.from(block)), id));
    },
    claim: ({ fingerprint, packets }, isTrusted) => [
      { facet: "rpm", id: fingerprint, part: "whole", wish: isTrusted ? { packets } : null },
    ],
  };
}

async function writeToRpm({ id, after }: Change<{ packets: Buffer }>, host: Host): Promise<void> {
  if (!after) {
    await output(
      ["rpm", "--erase", "--allmatches", `gpg-pubkey-${id.slice(-8).toLowerCase()}`],
      host,
    );
    return;
  }
  const folder = mkdtempSync(join(tmpdir(), "tend-key-"));
  try {
    writeFileSync(join(folder, "key"), armoured(after.packets));
    await output(["rpm", "--import", join(folder, "key")], host);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
