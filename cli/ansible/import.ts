// Converts a playbook or a role, with its inventory, into the files of a folder of manifests.
import { basename, dirname, join, relative, resolve } from "node:path";
import { statIfAny } from "../../apis/manifests/files.ts";
import { Problem } from "../../apis/problem.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { Importing, Site } from "./importing.ts";
import { readInventory } from "./inventory/index.ts";
import { Knowledge } from "./knowledge.ts";
import { makeSound } from "./output/checking.ts";
import { Output } from "./output/output.ts";
import { REPORT_FILE, reportPage } from "./output/report-page.ts";
import type { Project, Trait } from "./place.ts";
import { readPlays, type Play } from "./plays/playbook.ts";
import { convertPlays } from "./plays/taskbooks.ts";
import { Report } from "./report.ts";
import { isRoleFolder } from "./roles/finding.ts";
import { Settings } from "./settings.ts";
import { convertTasks } from "./tasks/tasks.ts";
import { finishTemplates } from "./templates/index.ts";
import { SealingVault } from "./vault/index.ts";
import type { VaultOptions } from "./vault/options.ts";
import { readPasswords, type Passwords } from "./vault/passwords.ts";

export interface Request {
  /** A playbook, or the folder of a role. */
  path: string;
  inventories: string[];
  rolePaths: string[];
  vault?: VaultOptions;
}

export interface Imported {
  output: Output;
  report: Report;
  taskBooks: string[];
}

/** What the first pass learns for the second. */
interface Hindsight {
  knowledge: Knowledge;
  traits: Set<Trait>;
  repeatedRoles: Set<string>;
}

export async function importAnsible(request: Request): Promise<Imported> {
  const hindsight: Hindsight = {
    knowledge: new Knowledge(),
    traits: new Set(),
    repeatedRoles: new Set(),
  };
  const settings = new Settings(isRole(request.path) ? request.path : dirname(request.path));
  const passwords = await readPasswords(request.vault ?? {}, settings);
  convert(request, hindsight, { settings, passwords });
  const { project, site, taskBooks } = convert(request, hindsight, { settings, passwords });
  const { output, report, vault } = project.importing;
  await vault.seal(site, request.vault ?? {});
  await makeSound(project, request.path);
  output.addFile(REPORT_FILE, Buffer.from(reportPage(request.path, report)));
  return { output, report, taskBooks };
}

function convert(
  { path, inventories, rolePaths }: Request,
  { knowledge, traits, repeatedRoles }: Hindsight,
  { settings, passwords }: { settings: Settings; passwords: Passwords },
): { project: Project; site: Site; taskBooks: string[] } {
  const isRoleAlone = isRole(path);
  const folder = isRoleAlone ? path : dirname(path);
  const importing: Importing = {
    knowledge,
    settings,
    report: new Report(),
    output: new Output(),
    vault: new SealingVault(passwords, knowledge),
  };
  const site = { importing, at: undefined, role: undefined };
  settings.noteDifferences(importing.report);

  const configured = settings.paths("inventory", ",").filter((it) => statIfAny(it));
  const sources = inventories.length > 0 || isRoleAlone ? inventories : configured;
  const inventory = readInventory(sources, isRoleAlone ? undefined : folder, site);
  if (isRoleAlone || settings.isOn("become") || knowledge.isDefined("ansible_become"))
    traits.add("alwaysBecome");
  const project: Project = {
    importing,
    inventory,
    traits,
    root: isRoleAlone ? path : rootAbove(folder),
    rolePaths: [...rolePaths, ...settings.paths("roles_path")],
    isRoleAlone,
    sources: new Map(),
    converted: new Map(),
    roles: new Map(),
    listedRoles: new Set(),
    repeatedRoles,
    retreats: new WeakMap(),
    origins: new WeakMap(),
    convertTasks,
  };
  const taskBooks = convertPlays(isRoleAlone ? [playFor(path)] : readPlays(path, site), project);
  inventory.finish();
  finishTemplates(site);
  return { project, site, taskBooks };
}

function isRole(path: string): boolean {
  const stats = statIfAny(path);
  if (stats?.isFile()) return false;
  if (stats && isRoleFolder(path)) return true;
  throw new Problem({
    code: stats ? "Usage" : "MissingFile",
    message: stats ? `${path} is no role, as it has no tasks/` : `${path} does not exist`,
    remedy: "Name a playbook, such as site.yml, or the folder of a role.",
  });
}

/** As if a playbook beside the role ran it on every host. */
function playFor(role: string): Play {
  const name = basename(resolve(role));
  const written = new Sourced(fromPlain({ hosts: "all", roles: [name] }));
  return { file: join(role, "..", `${name}.yml`), written, imports: [], remarks: [] };
}

/** The top of its repository, or else the folder above: playbooks often name `../files`. */
function rootAbove(folder: string): string {
  for (let path = resolve(folder); path !== dirname(path); path = dirname(path)) {
    if ([".git", "ansible.cfg"].some((name) => statIfAny(join(path, name)))) return path;
  }
  const above = dirname(resolve(folder));
  return above === "/" ? folder : relative(".", above) || ".";
}
