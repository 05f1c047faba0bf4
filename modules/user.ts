import { defineResource } from "../engine/module/index.ts";
import { GROUP_FACET } from "./accounts/group-kind.ts";
import { HOME_FACET, OLD_HOME_FACET } from "./accounts/home.ts";
import { KEY_PAIR_FACET } from "./accounts/key-pair.ts";
import { detailsOfUser } from "./accounts/user-details.ts";
import { claimUser } from "./accounts/user-claims.ts";
import { USER, wantUser } from "./accounts/user-kind.ts";
import { USER_PARAMETERS } from "./accounts/user-parameters.ts";
import { claimNoUser } from "./accounts/user-removal.ts";
import { FILE_FACETS } from "./system/files.ts";

export const user = defineResource({
  name: "user",
  summary: "A local user, of which only the fields given are managed.",
  example: `
    - user: { name: deploy, shell: /bin/bash, groups: [adm, sudo] }
    - user: { name: web, system: true, home: /var/lib/web, shell: /usr/sbin/nologin }
    - user: { name: guest, state: absent, removeHome: true }
  `,
  notes: [
    "A new user follows `/etc/login.defs` and `/etc/default/useradd`, and has no password. It " +
      "gets a copy of `/etc/skel` as its home, and the group of its own name, which is made if " +
      "it is missing. Removing a user removes that group too, unless others are in it.",
    "Repair gives a deleted user its old id again, and fails if another has taken that id. " +
      "Revert and prune remove a home only if it holds nothing but the skeleton, and leave a " +
      "user alone while a process runs as it.",
    "Changing `uid` or `group` passes on the user's files in its home, which a plan does not " +
      "list, and no files elsewhere.",
    "A hash is never shown, nor put on a command line. Give `password_hash` a fixed salt, or " +
      "use `updatePassword: onCreate`. A locked password stays locked when it is changed.",
    "A user from a directory service such as LDAP counts as present, and is never changed.",
  ],
  result: {
    uid: "With `details`: its id. So too `name`, `gid`, `home`, `shell` and `comment`.",
    ssh_public_key: "With `generateKey` too. So too `ssh_key_file` and `ssh_fingerprint`.",
  },
  kind: USER,
  facets: {
    folder: FILE_FACETS.folder,
    group: GROUP_FACET,
    home: HOME_FACET,
    keyPair: KEY_PAIR_FACET,
    oldHome: OLD_HOME_FACET,
  },
  subject: ["name"],
  shorthand: "name",
  parameters: USER_PARAMETERS,
  reach: ({ name }) => (name === undefined ? [] : [{ kind: USER, id: name }]),
  claims: (spec, host) => (spec.state === "absent" ? claimNoUser : claimUser)(spec, host),
  want: wantUser,
  details: { moment: "after", read: detailsOfUser },
});
