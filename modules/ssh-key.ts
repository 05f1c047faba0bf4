import { flag, text } from "../apis/schema/fields.ts";
import { absolutePath, defineResource, details, presence } from "../engine/module/index.ts";
import {
  claimKeyPair,
  detailsOfKey,
  KEY_PAIR_FACET,
  keyBits,
  keyType,
} from "./accounts/key-pair.ts";
import {
  ATTRIBUTE_PARAMETERS,
  initialAttributes,
  wantAttributes,
  wishForAttributes,
} from "./paths/attributes.ts";
import { locate, requireParent } from "./paths/locate.ts";

export const sshKey = defineResource({
  name: "sshKey",
  summary: "An SSH key pair without a passphrase, which is made on the host.",
  example: `
    - sshKey: { path: /etc/backup/id_ed25519, owner: backup, details: true }
      register: pair
    - sshKey: { path: /etc/ssh/ssh_host_rsa_key, type: rsa, bits: 4096, replace: true }
  `,
  notes: [
    "The private key enters no plan, journal or report, so revert and prune leave a pair as it " +
      "is. Repair makes another if it was deleted. `comment`, `mode`, `owner` and `group` are " +
      "for a new pair, whose private key is otherwise 0600.",
  ],
  result: {
    key_file: "With `details`: the private key's path.",
    public_key: "With `details`: the line of the `.pub` file.",
    fingerprint: "With `details`: such as `SHA256:...`.",
  },
  givesWay: true,
  ...KEY_PAIR_FACET,
  facets: { keyPair: KEY_PAIR_FACET },
  subject: ["path"],
  shorthand: "path",
  parameters: {
    path: absolutePath().describe("The private key. The public one has `.pub` after it."),
    state: presence(),
    type: keyType.describe("Its algorithm."),
    bits: keyBits.describe("Its size. The default is ssh-keygen's."),
    comment: text().default("").describe("What follows the public key."),
    replace: flag().default(false).describe("Replaces a pair of another type or size, for good."),
    ...ATTRIBUTE_PARAMETERS,
    details: details(),
  },
  syntax: { path: "path" },

  async claims(spec, host) {
    const { path, type, bits = null, comment } = spec;
    const place = locate(path, host, { follow: false });
    const wish = spec.state === "present" ? { type, bits, replaces: spec.replace } : null;
    if (wish) requireParent(place);
    const initial = { ...initialAttributes(place, "file"), mode: 0o600 };
    const attributes = wantAttributes(await wishForAttributes(spec, initial, host), null, "file");
    return [claimKeyPair(path, wish, { comment, attributes }, host)];
  },

  details: {
    moment: "after",
    read: ({ path }, host) => Promise.resolve(detailsOfKey(path, "", host)),
  },
});
