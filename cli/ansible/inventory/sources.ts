// What `-i` may name: a file, a folder of them, or a list of hosts.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { LIMITS } from "../../../apis/limits.ts";
import { decodeText, withPlainLines } from "../../../apis/manifests/text.ts";
import { messageOf, Problem, type Location } from "../../../apis/problem.ts";
import type { Site } from "../importing.ts";
import { isEncrypted } from "../vault/index.ts";
import { readAnsibleYaml } from "../yaml/read.ts";
import { addHosts } from "./entries.ts";
import { readIni } from "./ini.ts";
import { UNGROUPED, type Roster } from "./roster.ts";
import { readYamlInventory } from "./yaml.ts";

const PASSED_OVER =
  /^\.|^(?:host_vars|group_vars|vars_plugins)$|(?:~|\.(?:py[co]|swp|bak|rpm|md|txt|rst|orig|cfg|retry))$/;
const YAML_START = /^(?:---|%YAML|\{|[^\s=[#;][^=]*?:(?:\s|$))/;

/** Returns the folder in which its `group_vars` and `host_vars` would be. */
export function readSource(path: string, roster: Roster, site: Site): string | undefined {
  if (existsSync(path)) {
    readPath(path, roster, site, []);
    return statSync(path).isDirectory() ? path : dirname(path);
  }
  if (!path.includes(",")) {
    const remedy = `Give a file, a folder, or hosts with a comma: -i ${path},`;
    throw new Problem({ code: "MissingFile", message: `there is no inventory ${path}`, remedy });
  }
  for (const pattern of path.split(",").flatMap((name) => name.trim() || [])) {
    addHosts(roster, roster.group(UNGROUPED), { pattern, at: undefined });
  }
  return undefined;
}

/** `around` are the folders that it is in, which a link may lead back to. */
function readPath(path: string, roster: Roster, site: Site, around: string[]): void {
  const at = { file: path, line: 1, column: 1 };
  if (!statSync(path).isDirectory()) return readFile(at, roster, { ...site, at });
  const real = realpathSync(path);
  if (around.includes(real)) return;

  const names = readdirSync(path)
    .filter((name) => !PASSED_OVER.test(name) && existsSync(join(path, name)))
    .sort();
  // Later versions of Ansible read them, and a folder of nothing else can only be meant so.
  const readsIni = names.every((name) => name.endsWith(".ini"));
  for (const name of names) {
    const file = join(path, name);
    if (readsIni || !name.endsWith(".ini")) readPath(file, roster, site, [...around, real]);
    else {
      const message =
        "Ansible 2.14 passes over .ini files in a folder, so this one was not read; name it with -i if it counts";
      site.importing.report.note("difference", { ...at, file }, message);
    }
  }
}

function readFile(at: Location, roster: Roster, site: Site): void {
  const content = contentOf(at);
  if (!isEncrypted(content)) return readContent(content, at, roster, site);

  const { vault } = site.importing;
  const [start, groups] = [roster.layers.length, new Set(roster.groups.keys())];
  vault.discreetly(content, site, (plain, quiet) => readContent(plain, at, roster, quiet));
  for (const layer of roster.layers.slice(start)) {
    Object.assign(layer, { variables: vault.hide(layer.variables, site), remark: undefined });
  }
  for (const group of roster.groups.values()) {
    if (!groups.has(group.name)) group.remark = undefined;
    for (const host of group.hosts.keys()) group.hosts.set(host, undefined);
  }
}

function readContent(content: Buffer, at: Location, roster: Roster, site: Site): void {
  const { file } = at;
  const head = content.toString("latin1", 0, 4);
  if (head.startsWith("#!") || head === "\x7fELF") throw notStatic("a program", at);
  if (file.endsWith(".toml")) throw notStatic("TOML", at);
  const text = withPlainLines(decodeText(content, file));
  const first = /^[ \t]*([^\s#;].*)/m.exec(text)?.[1] ?? "";
  if (!YAML_START.test(first)) return readIni(text, file, roster, site.importing.report);

  const document = readAnsibleYaml(text, file, site);
  const plugin = document?.get("plugin");
  if (plugin?.value) throw notStatic("the settings of a plugin", plugin.keyAt ?? at);
  if (document) readYamlInventory(document, roster, site.importing.report);
}

function contentOf(at: Location): Buffer {
  try {
    if (statSync(at.file).size <= LIMITS.manifestBytes) return readFileSync(at.file);
  } catch (cause) {
    const message = `cannot read the inventory: ${messageOf(cause)}`;
    throw new Problem({ code: "MissingFile", at, message, remedy: "Check its mode.", cause });
  }
  const message = "an inventory file may hold at most 16 MiB";
  throw new Problem({ code: "LimitExceeded", at, message, remedy: "Split it." });
}

function notStatic(what: string, at: Location): Problem {
  return new Problem({
    code: "Refused",
    at,
    message: `this inventory is ${what}, and only INI and YAML lists of hosts are read; nothing was run`,
    remedy: `Save its hosts with "ansible-inventory -i ${at.file} --list -y > hosts.yml", and give that to -i.`,
  });
}
