import { Problem } from "../apis/problem.ts";
import { defineResource, type Claims } from "../engine/module/index.ts";
import { chooseManager } from "./packaging/managers.ts";
import { parseMode } from "./paths/mode.ts";
import { refuseTwin } from "./repositories/apt-twins.ts";
import { FORMATS } from "./repositories/formats.ts";
import { findKey } from "./repositories/keys.ts";
import { REPOSITORY_PARAMETERS, type RepositorySpec } from "./repositories/parameters.ts";
import { claimFile, FILE_FACETS, managedText, type WholeWish } from "./system/files.ts";

const TRUST = ["key", "keySource", "keyUrl", "unsigned"];
/** apt checks signatures as a user without rights. */
const PUBLIC = { mode: parseMode("a+r") };
const PRIVATE = { mode: parseMode("go-rwx") };

export const packageRepository = defineResource({
  name: "packageRepository",
  summary: "A repository for apt or dnf, and the key that signs it.",
  example: `
    - packageRepository:
        name: shop
        url: https://packages.example.com/debian
        suite: "{{ facts.distribution_release }}"
        keyUrl: https://packages.example.com/key.asc
        fingerprint: 0123 4567 89AB CDEF 0123  4567 89AB CDEF 0123 4567
    - package: { name: shop-agent }
    - packageRepository: { name: old-vendor, state: absent }
  `,
  notes: [
    "For apt it keeps `/etc/apt/sources.list.d/NAME.sources` and `/etc/apt/keyrings/NAME.asc`, " +
      "and the key vouches for this repository alone. For dnf it keeps " +
      "`/etc/yum.repos.d/NAME.repo` and `/etc/pki/rpm-gpg/RPM-GPG-KEY-NAME`. dnf hands the key " +
      "to rpm at the first installation, where it stays until `rpm --erase gpg-pubkey-ID`.",
    "`keyUrl` is fetched, in a plan too, only while the host lacks the keys of `fingerprint`. " +
      "So a key whose expiry is put off is not fetched again: ship such a key with `keySource`.",
    "The next `package` step that needs the lists refreshes them, and is `unknown` in a plan. " +
      "A repository that another of apt's files names is refused. With a password in `url` or " +
      "`options`, only root can read the file.",
  ],
  ...FILE_FACETS.file,
  facets: FILE_FACETS,
  subject: ["name"],
  parameters: REPOSITORY_PARAMETERS,
  syntax: { keySource: "file" },
  exclusive: [TRUST],
  needs: [
    { anyOf: ["url"], state: "present" },
    { anyOf: TRUST, state: "present" },
  ],

  async claims(spec, host, files): Promise<Claims<WholeWish>> {
    const format = FORMATS[chooseManager({ manager: spec.manager }).database.name];
    const [path, keyPath] = [format.pathOf(spec.name), format.keyPathOf(spec.name)];
    if (spec.state === "absent") {
      return [...claimFile(path, null, host), ...claimFile(keyPath, null, host)];
    }
    const text = managedText(format.linesOf(spec, spec.unsigned ? undefined : keyPath));
    if (format === FORMATS.deb && spec.enabled) refuseTwin(spec, path, host);
    const key = await findKey(spec, keyPath, host, files);
    if (!key && !spec.unsigned) throw noKey();
    return [
      ...(key ? claimFile(keyPath, key.armoured, host, PUBLIC) : []),
      ...claimFile(path, text, host, holdsPassword(spec) ? PRIVATE : {}),
    ];
  },
});

function holdsPassword({ url = "", options }: RepositorySpec): boolean {
  return /:\/\/[^/]*@/.test(url) || [...(options?.keys() ?? [])].some((it) => /password/.test(it));
}

function noKey(): Problem {
  return new Problem({
    code: "InvalidValue",
    message: "a repository that is signed needs its key",
    remedy: 'Give it "key", "keySource" or "keyUrl".',
  });
}
