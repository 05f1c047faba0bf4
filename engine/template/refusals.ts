// What Ansible offers and a template may not have, each with the way to get it in tend.
import type { Refusals } from "./runtime/builtin.ts";

function refusing(names: string, reason: string, remedy: string): Refusals {
  return Object.fromEntries(names.split(" ").map((name) => [name, { reason, remedy }]));
}

const FILES = "looks at the host's files";
const PROCESS = "starts a process";
const NETWORK = "uses the network";
const VAULT = "uses Ansible's vault";
const USE_COMMAND = 'Run a "command" step with "register", or define a computed Variable.';
const USE_SECRET = "Keep the value in a Secret, and read it as secrets.NAME.KEY.";

export const REFUSED_FILTERS: Refusals = {
  ...refusing("realpath", FILES, 'Run "realpath" in a "command" step with "register".'),
  ...refusing(
    "fileglob",
    FILES,
    `For the TaskBook's files use query('fileglob', ...). ${USE_COMMAND}`,
  ),
  ...refusing("expanduser", FILES, "Write the path out, or start it with facts.env.HOME."),
  ...refusing("expandvars", "reads the environment", "Take each variable from facts.env."),
  ...refusing("vault unvault", VAULT, USE_SECRET),
};

export const REFUSED_TESTS: Refusals = {
  ...refusing(
    "exists file is_file directory is_dir link is_link link_exists mount is_mount same_file is_same_file",
    FILES,
    'Run a "stat" step with "register", and test its result.',
  ),
  ...refusing("resolvable", NETWORK, USE_COMMAND),
  ...refusing("vault_encrypted", VAULT, USE_SECRET),
};

export const REFUSED_LOOKUPS: Refusals = {
  ...refusing("pipe lines", PROCESS, USE_COMMAND),
  ...refusing("url", NETWORK, 'Run an "http" step with "register", or define a computed Variable.'),
  ...refusing("dig dnstxt", NETWORK, USE_COMMAND),
  ...refusing("password", "writes a file", 'Define a Secret with "generate".'),
  ...refusing("unvault", VAULT, USE_SECRET),
  ...refusing("config", "reads Ansible's settings", "Define a Variable for the value."),
  ...refusing("inventory_hostnames", "reads Ansible's inventory", "Use groups.NAME or nodes."),
};
