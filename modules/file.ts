import { defineResource } from "../engine/module/index.ts";
import { DIRECTORY } from "./paths/attributes.ts";
import { STRANGER } from "./paths/copied-tree.ts";
import { claimFile, WHOLE_FILE_PARAMETERS } from "./paths/file-claims.ts";
import { COPIED_LINK } from "./paths/host-copies.ts";
import { reachOfPath } from "./paths/locate.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_REMOVING, ON_WRITING } from "./paths/notes.ts";
import { PATH_RESULT, pathResultOf } from "./paths/results.ts";
import { TOUCHED } from "./paths/times.ts";
import { WHOLE_FILE } from "./paths/whole-file.ts";

const CONTENT = ["content", "template", "source", "from"];

export const file = defineResource({
  name: "file",
  summary: "A file with exactly this content, or only with this mode and owner.",
  example: `
    - file: { path: /etc/motd, content: "Welcome to {{ node.name }}\\n" }
    - file:
        path: /etc/web/web.conf
        template: web.conf.j2
        mode: "0640"
        group: www-data
        validate: web --check %s
    - file: { path: /etc/web/local.conf, from: /usr/share/web/example.conf, onlyIfMissing: true }
    - file: { path: /etc/web/seed, content: AAECAw==, encoding: base64 }
    - file: { path: /etc/crontab, mode: "0600" }
    - file: { path: /etc/web/old.conf, state: absent }
  `,
  notes: [
    "With no content of any kind, the file must exist, and only its attributes are set. A new " +
      "copy made with `from` starts with the original's permissions, so a private file stays so.",
    "If `path` is a directory, a `template`, `source` or `from` goes into it under its own name. " +
      "So it does if `path` ends in `/`, and then what is missing of that directory is made, " +
      "with the file's `owner` and `group`.",
    "With `recursive`, a directory named by `from` goes into `path`, or only its contents if " +
      "`from` ends in `/`. It may hold 64 MiB. `owner` and `group` apply to all of the copy, and `mode` to its top.",
    ON_ATTRIBUTES,
    ON_WRITING,
    ON_LINKS,
    ON_REMOVING,
  ],
  ...WHOLE_FILE,
  facets: { directory: DIRECTORY, link: COPIED_LINK, time: TOUCHED, anything: STRANGER },
  result: PATH_RESULT,
  resultOf: pathResultOf,
  subject: ["path"],
  parameters: WHOLE_FILE_PARAMETERS,
  syntax: { path: "path", template: "templateFile", source: "file", validate: "words" },
  exclusive: [CONTENT, ["encoding", "source", "from"], ["mode", "sameMode"]],
  needs: [{ anyOf: [...CONTENT, "mode", "owner", "group", "touch"], state: "present" }],
  reach: reachOfPath,
  isSelfContained: ({ from, recursive }) => from === undefined && !recursive,
  claims: claimFile,
});
