// Every module of Ansible's that has a counterpart. Control flow, such as includes, is in tasks/.
import { assemble } from "./assemble.ts";
import { blockinfile } from "./blockinfile.ts";
import { command } from "./command.ts";
import type { Converter } from "./converter.ts";
import { copy } from "./copy.ts";
import { file } from "./file.ts";
import { find } from "./find.ts";
import { getUrl } from "./get-url.ts";
import { git } from "./git.ts";
import { htpasswd } from "./htpasswd.ts";
import { iniFile } from "./ini-file.ts";
import { lineinfile } from "./lineinfile.ts";
import { assert, debug, fail } from "./messages.ts";
import { meta } from "./meta.ts";
import { pause } from "./pause.ts";
import { acl, capabilities } from "./permissions.ts";
import { replace } from "./replace.ts";
import { script } from "./script.ts";
import { setFact } from "./set-fact.ts";
import { shell } from "./shell.ts";
import { slurp, stat } from "./stat.ts";
import { fetch, synchronize } from "./synchronize.ts";
import { tempfile } from "./tempfile.ts";
import { template } from "./template.ts";
import { unarchive } from "./unarchive.ts";
import { uri } from "./uri.ts";
import { waitFor, waitForConnection } from "./wait-for.ts";

const ALL: Converter[] = [
  // The language
  setFact,
  debug,
  assert,
  fail,
  meta,

  // Commands
  command,
  shell,
  script,
  pause,

  // Files
  assemble,
  blockinfile,
  copy,
  file,
  find,
  getUrl,
  git,
  htpasswd,
  iniFile,
  lineinfile,
  acl,
  capabilities,
  replace,
  slurp,
  stat,
  fetch,
  synchronize,
  tempfile,
  template,
  unarchive,
  uri,
  waitFor,
  waitForConnection,

  // The system
];

export const CONVERTERS = new Map(
  ALL.flatMap((converter) => converter.names.map((name) => [name, converter] as const)),
);
