// The step `role`, and which files it stands for.
import { posix } from "node:path";
import { ROLE_FIELDS } from "../../apis/kinds/control-steps.ts";
import { rootOf } from "../../apis/manifests/repository-includes.ts";
import { ENDINGS, nameOfRole, ROLE_PARTS, ROLES } from "../../apis/manifests/roles.ts";
import type { RolePart } from "../../apis/manifests/roles.ts";
import { Wildcard } from "../../apis/manifests/wildcards.ts";
import { Problem } from "../../apis/problem.ts";
import { anyValue, fields } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { nearest } from "../../apis/suggest.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { isMap, textOf } from "../../apis/values/value.ts";
import type { Read } from "../job.ts";
import type { Signature } from "../module/module.ts";
import { givenIn, regrouped, type Compilation, type FileUse } from "./compilation.ts";
import type { BookFiles } from "./files.ts";
import type { Role, RoleChoice } from "./model.ts";
import { Parameters } from "./parameters.ts";
import { isTemplated } from "./value.ts";

const { private: isPrivate, unlessDone, ...NAMING_FIELDS } = ROLE_FIELDS;
const CHOICE: Signature = { name: "role", parameters: NAMING_FIELDS };
const OPTIONS = fields({
  ...Object.fromEntries(Object.keys(NAMING_FIELDS).map((key) => [key, anyValue().optional()])),
  private: isPrivate,
  unlessDone,
});

const USES: Record<RolePart, FileUse> = {
  steps: "include",
  handlers: "handlers",
  defaults: "loadVars",
  vars: "loadVars",
};

/** The places of a role's folder, and of those parts that it has. */
export type RoleFiles = { folder: string } & Partial<Record<RolePart, string>>;

/** Among the included files. A list of handlers is not what the same file would be as steps. */
export function handlersKeyOf(place: string): string {
  return `${place}#handlers`;
}

export function compileRole(part: Sourced, compilation: Compilation): Role | undefined {
  const { problems } = compilation;
  const written = isMap(part.value) ? part : regrouped([["name", part]], part);
  const options = problems.attempt(part.at, () => parseWith(OPTIONS, written, "role"));
  const naming = [...givenIn(written)].filter(([key]) => Object.hasOwn(NAMING_FIELDS, key));
  const parameters = new Parameters(CHOICE, regrouped(naming, written), problems);
  const texts = Object.fromEntries(naming.map(([key, { value }]) => [key, textOf(value)]));
  if (!options || texts["name"] === undefined) return undefined;

  const choice = texts as RoleChoice;
  const isLiteral = !isTemplated(written.value);
  const refer = (): string[] => (isLiteral ? referToOne : referToAny)(choice, compilation);
  return {
    type: "role",
    choose: (context) => parameters.render(context) as RoleChoice,
    literal: isLiteral ? choice : undefined,
    at: part.at,
    candidates: problems.attempt(part.at, refer) ?? [],
    isPrivate: options.private ?? false,
    isUnlessDone: options.unlessDone ?? false,
  };
}

/** Throws if there is no such role, or it lacks a file that is asked for by name. */
export function filesOfRole(choice: RoleChoice, files: BookFiles, reads: Set<Read>): RoleFiles {
  const all = rolesAmong(files);
  const folder = all.find((it) => nameOfRole(it) === choice.name);
  if (folder === undefined) {
    reads.add("files");
    throw noSuchRole(choice.name, files);
  }

  const role: RoleFiles = { folder };
  for (const part of ROLE_PARTS) {
    const name = choice[part];
    const places = ENDINGS.map((ending) => posix.join(part, (name ?? "main") + ending))
      .filter((path) => !path.startsWith("../"))
      .map((path) => folder + path);
    for (const place of places) reads.add(`file:${place}`);
    role[part] = places.find((place) => files.has(place));
    if (role[part] !== undefined || name === undefined) continue;
    throw new Problem({
      code: "MissingFile",
      message: `the role "${choice.name}" has no file "${name}" in its ${part}/`,
      remedy: `Create it in ${files.nameOf(folder + part)}/, or correct the name.`,
    });
  }
  return role;
}

/** The folders of the roles that these steps can name. Those of their own Repository come first. */
function rolesAmong(files: BookFiles): string[] {
  const roots = new Set([...files.outlook.roots.map(rootOf).filter((it) => it !== ""), ""]);
  return [...roots].flatMap((root) => files.roles.filter((role) => rootOf(role) === root));
}

function referToOne(choice: RoleChoice, compilation: Compilation): string[] {
  const role = filesOfRole(choice, compilation.files, compilation.reads);
  return ROLE_PARTS.flatMap((part) => refer(part, role[part], false, compilation));
}

function referToAny(choice: RoleChoice, compilation: Compilation): string[] {
  const { files, reads } = compilation;
  reads.add("files");
  const name = new Wildcard(choice.name);
  const folders = rolesAmong(files).filter((folder) => name.matches(nameOfRole(folder)));
  if (folders.length === 0 && !name.isVague) throw noSuchRole(choice.name, files);

  return folders.flatMap((folder) =>
    ROLE_PARTS.flatMap((part) => {
      const file = choice[part] ?? "main";
      const wildcards = ENDINGS.map((ending) => new Wildcard(`${folder}${part}/${file}${ending}`));
      const isGuess = name.isVague || new Wildcard(file).isVague;
      return files
        .under(`${folder}${part}/`, reads)
        .filter((place) => wildcards.some((it) => it.matches(place)))
        .flatMap((place) => refer(part, place, isGuess, compilation));
    }),
  );
}

/** Has the file checked. Returns its key among the included files, if it is one of them. */
function refer(
  part: RolePart,
  place: string | undefined,
  isGuess: boolean,
  compilation: Compilation,
): string[] {
  if (place === undefined) return [];
  compilation.note(USES[part], place, isGuess);
  if (part === "handlers") return [handlersKeyOf(place)];
  return part === "steps" ? [place] : [];
}

function noSuchRole(name: string, files: BookFiles): Problem {
  const guess = nearest(name, rolesAmong(files).map(nameOfRole));
  const main = files.nameOf(`${ROLES}/${name}/steps/main.yml`);
  return new Problem({
    code: "MissingFile",
    message: `there is no role "${name}" in ${ROLES}/ beside the manifest`,
    remedy:
      guess === undefined ? `Create ${main}, or correct the name.` : `Did you mean "${guess}"?`,
  });
}
