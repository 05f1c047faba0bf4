// The key that a repository step gives, from wherever it says.
import { Problem } from "../../apis/problem.ts";
import type { Host, StepFiles } from "../../engine/module/index.ts";
import { readPlanned } from "../paths/kind.ts";
import { locate } from "../paths/locate.ts";
import { request, type WebRequest } from "../web/request.ts";
import { shownUrl } from "../web/url.ts";
import { readKeyring, type Keyring } from "./openpgp.ts";
import type { RepositorySpec } from "./parameters.ts";

const LARGEST_KEY_BYTES = 1024 * 1024;

/** `path` is where the host keeps it. Undefined if the step gives none. */
export async function findKey(
  spec: RepositorySpec,
  path: string,
  host: Host,
  files: StepFiles,
): Promise<Keyring | undefined> {
  const { key, keySource, keyUrl, proxy, fingerprint } = spec;
  if (key !== undefined) return checked(Buffer.from(key), '"key"', fingerprint);
  if (keySource !== undefined) return checked(files.read(keySource), keySource, fingerprint);
  if (keyUrl === undefined) return undefined;
  if (!fingerprint?.length) {
    throw new Problem({
      code: "InvalidValue",
      message: '"keyUrl" needs "fingerprint", or whoever answers could choose the key',
      remedy: 'Take it from the vendor\'s instructions, or ship the key itself with "keySource".',
    });
  }
  const kept = keptAt(path, host);
  if (kept && sameSet(kept.fingerprints, fingerprint)) return kept;
  return checked(await fetchKey({ url: keyUrl, proxy }, host), shownUrl(keyUrl), fingerprint);
}

export function fetchKey(asked: WebRequest, host: Host): Promise<Buffer> {
  return request(asked, host, async ({ url, status, body }) => {
    if (status !== 200) throw unfetched(`${url} answered with status ${status}`);
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > LARGEST_KEY_BYTES) throw unfetched(`${url} holds more than 1 MiB`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  });
}

export function keptAt(path: string, host: Host): Keyring | undefined {
  const state = readPlanned(locate(path, host, { follow: true }).id, host);
  return state?.type === "file" && state.content ? readKeyring(state.content) : undefined;
}

function sameSet(some: string[], others: string[]): boolean {
  return some.every((it) => others.includes(it)) && others.every((it) => some.includes(it));
}

export function checked(content: Buffer, origin: string, expected?: string[]): Keyring {
  const keyring = readKeyring(content);
  if (!keyring) {
    throw new Problem({
      code: "InvalidValue",
      message: `${origin} is not a whole OpenPGP public key`,
      remedy: 'Give what "gpg --armor --export" prints, with its line breaks.',
    });
  }
  if (!expected || sameSet(keyring.fingerprints, expected)) return keyring;
  throw new Problem({
    code: "Refused",
    message: `${origin} holds ${keyring.fingerprints.join(" and ")}, not ${expected.join(" and ")}`,
    remedy: 'Ask the vendor whether its keys have changed before you correct "fingerprint".',
  });
}

function unfetched(message: string): Problem {
  return new Problem({ code: "StepFailed", message, remedy: "Check the key's URL." });
}
