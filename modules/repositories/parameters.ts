import { because, flag, mapOf, matching, oneOf, oneOrMany } from "../../apis/schema/fields.ts";
import { parsedText, text, type Fields } from "../../apis/schema/fields.ts";
import { presence, printable } from "../../engine/module/index.ts";
import { WEB_PARAMETERS } from "../web/parameters.ts";

/** apt passes over a file whose name holds anything else. */
const name = matching(/^\w[\w.-]{0,99}$/, "a repository's name", "Write it like nginx or pgdg-16.");
const word = matching(/^[\w.$/][\w.+~$()/-]*$/, "one word", "Give several as a list.");

// These two may hold a password, so their messages never quote them.
const url = text().refine(
  (value) => /^[a-z][a-z0-9+]*:\/[!-~]*$/.test(value),
  because("it is not one URL", "Write it like https://example.com/debian, with no suite after it."),
);
const optionValue = printable().refine(
  (value) => /^[^\p{Cc}]+$/u.test(value),
  because("an option's value must be one line", "Trim it, or leave the option out."),
);

/** The other parameters decide these, and with them what is trusted. */
const RESERVED =
  "types|uris|suites|components|architectures|enabled|signed-by|trusted|baseurl|gpgcheck|gpgkey";
const optionName = matching(
  new RegExp(`^(?!(?:${RESERVED})$)[a-z][\\w-]*$`, "i"),
  "an option that may be set here",
  'Use a name such as "priority", and a parameter for what has one.',
);

const fingerprint = parsedText(
  "a key's fingerprint",
  'Give all 40 digits, as "gpg --show-keys" prints them.',
  (value) => /^[\dA-F]{40}$/.exec(value.replaceAll(" ", "").toUpperCase())?.[0],
);

export const REPOSITORY_PARAMETERS = {
  name: name.describe("Names its files, and for dnf the repository."),
  state: presence(),
  url: url.optional().describe("Where it is. dnf fills in `$releasever` and `$basearch`."),
  suite: oneOrMany(word)
    .optional()
    .describe("For apt: such as `bookworm`, or `./` for a flat repository."),
  components: oneOrMany(word).optional().describe("For apt. The default is `main`."),
  architectures: oneOrMany(word).optional().describe("For apt. The default is the host's."),
  key: text().optional().describe("The public key that signs it, as armoured text."),
  keySource: text().optional().describe("The same as a file, beside the manifest or in `files/`."),
  keyUrl: WEB_PARAMETERS.url.optional().describe("Where to fetch it. This needs `fingerprint`."),
  proxy: WEB_PARAMETERS.proxy.describe("An HTTP proxy through which to fetch `keyUrl`."),
  fingerprint: oneOrMany(fingerprint).optional().describe("Any other key is refused."),
  unsigned: flag().optional().describe("Trusts it with no key, and so whoever can pose as it."),
  enabled: flag().default(true).describe("If false, it is kept but not used."),
  options: mapOf(optionValue, optionName)
    .optional()
    .describe("More fields of its file, such as dnf's `priority` or apt's `Check-Valid-Until`."),
  manager: oneOf("apt", "dnf").optional().describe("The default is the first that the host has."),
};

export type RepositorySpec = Fields<typeof REPOSITORY_PARAMETERS>;
