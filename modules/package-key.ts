import { Problem } from "../apis/problem.ts";
import { matching, oneOf, parsedText, text, type Fields } from "../apis/schema/fields.ts";
import { absolutePath, defineResource, presence, type Host } from "../engine/module/index.ts";
import { chooseManager } from "./packaging/managers.ts";
import { asFile, contentOf, noFile } from "./paths/editing.ts";
import { readPlanned } from "./paths/kind.ts";
import { locate } from "./paths/locate.ts";
import { checked, fetchKey } from "./repositories/keys.ts";
import type { Keyring } from "./repositories/openpgp.ts";
import { APT_KEY, aptTrust, keysIn, RPM_KEY, rpmTrust } from "./repositories/trusted-keys.ts";
import { FILE_FACETS } from "./system/files.ts";
import { WEB_PARAMETERS } from "./web/parameters.ts";
import { shownUrl } from "./web/url.ts";

const keyId = parsedText(
  "a key's id",
  "Give its fingerprint, or the last 8 or 16 digits.",
  (id) => {
    const digits = id.replace(/^0x|\s/gi, "").toUpperCase();
    return /^[\dA-F]{8,40}$/.test(digits) ? digits : undefined;
  },
);

const PARAMETERS = {
  from: matching(/^(\/|file:\/\/\/|https?:\/\/)[^\0\n]+$/, "a URL or a path", "Give all of it.")
    .optional()
    .describe("The key's URL, or its path on the host."),
  key: text().optional().describe("The key itself, as armoured text."),
  keyserver: matching(/^\S+$/, "a server", "Write it like hkps://keyserver.example.com.")
    .optional()
    .describe("A key server, to ask for `id`."),
  id: keyId.optional().describe("Its fingerprint, or the end of that. Any other key is refused."),
  state: presence(),
  keyring: absolutePath().optional().describe("For apt: its file, if not `/etc/apt/trusted.gpg`."),
  proxy: WEB_PARAMETERS.proxy,
  validateCerts: WEB_PARAMETERS.validateCerts,
  manager: oneOf("apt", "dnf").optional().describe("The default is the first that the host has."),
};

type KeySpec = Fields<typeof PARAMETERS>;

export const packageKey = defineResource({
  name: "packageKey",
  summary: "A key that apt or rpm trusts, whichever repository a package comes from.",
  example: `
    - packageKey: { from: "https://example.com/key.asc", id: 0123456789ABCDEF }
    - packageKey: { id: 89ABCDEF01234567, state: absent }
  `,
  notes: [
    "Prefer [packageRepository](packageRepository.md), whose key vouches for one repository.",
    "With `id`, nothing is fetched while the host has that key. Without, a URL is fetched at " +
      "every run and plan, and trusted as far as its server is. A key that the host has is not " +
      "brought up to date. Neither `gpg` nor `apt-key` is needed.",
  ],
  givesWay: true,
  ...APT_KEY,
  facets: { apt: APT_KEY, rpm: RPM_KEY, folder: FILE_FACETS.folder },
  subject: ["id", "from"],
  showSubject: (subject) => (/^https?:/.test(subject) ? shownUrl(subject) : subject),
  parameters: PARAMETERS,
  exclusive: [["from", "key", "keyserver"]],
  needs: [{ anyOf: ["from", "key", "id"] }],

  async claims(spec, host) {
    const { id, manager = chooseManager({}).database.name === "deb" ? "apt" : "dnf" } = spec;
    const trust = manager === "apt" ? aptTrust(spec.keyring, host) : rpmTrust(host);
    const isTrusted = spec.state === "present";
    let keys = id === undefined ? [] : await trust.find(id);
    if (id === undefined || (isTrusted && keys.length === 0)) {
      const keyring = await obtain(spec, host);
      keys = keysIn(keyring, id);
      if (keys.length === 0) throw otherKeys(keyring, id);
    }
    return keys.flatMap((key) => trust.claim(key, isTrusted));
  },
});

async function obtain(spec: KeySpec, host: Host): Promise<Keyring> {
  const { key, keyserver, id, proxy, validateCerts } = spec;
  if (key !== undefined) return checked(Buffer.from(key), '"key"');
  const from =
    keyserver === undefined ? spec.from?.replace(/^file:\/\//, "") : urlAt(keyserver, id);
  if (from === undefined) {
    throw new Problem({
      code: "InvalidValue",
      message: `the host lacks the key ${id}, and the step does not say where it is`,
      remedy: 'Add "from", "key" or "keyserver".',
    });
  }
  if (!from.startsWith("/")) {
    return checked(await fetchKey({ url: from, proxy, validateCerts }, host), shownUrl(from));
  }
  const file = asFile(readPlanned(locate(from, host, { follow: true }).id, host), from);
  if (!file) throw noFile(from);
  return checked(contentOf(file) ?? Buffer.alloc(0), from);
}

/** HKP is HTTP with a port of its own. A bare name is asked over TLS. */
function urlAt(keyserver: string, id: string | undefined): string {
  const [, scheme, server = ""] = /^(?:(\w+):\/\/)?(.*?)\/*$/.exec(keyserver) ?? [];
  const hasPort = /:\d+$/.test(server);
  const isPlain = scheme === "hkp" || scheme === "http" || (scheme === undefined && hasPort);
  const port = scheme === "hkp" && !hasPort ? ":11371" : "";
  return `${isPlain ? "http" : "https"}://${server}${port}/pks/lookup?op=get&options=mr&search=0x${id}`;
}

function otherKeys({ fingerprints }: Keyring, id: string | undefined): Problem {
  return new Problem({
    code: "Refused",
    message: `the key that was found is ${fingerprints.join(" and ")}, not ${id}`,
    remedy: 'Ask the vendor whether its keys have changed before you correct "id".',
  });
}
