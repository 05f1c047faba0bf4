import { FROM_MANIFEST, type Outlook } from "../../../apis/manifests/places.ts";
import type { Library } from "../../compile/library.ts";
import type { IncludedFile, Step } from "../../compile/model.ts";
import type { RoleFiles } from "../../compile/roles.ts";
import type { Variables } from "../../compile/value.ts";
import { Frame } from "../frame.ts";
import type { Commons, RoleValues } from "./commons.ts";

const NONE: Variables = new Map();

/** A role with its files compiled. */
export interface LoadedRole extends RoleValues {
  files: RoleFiles;
  script: IncludedFile | undefined;
  handlers: IncludedFile | undefined;
}

export function loadRole(files: RoleFiles, library: Library): LoadedRole {
  const { steps, handlers, defaults, vars } = files;
  return {
    files,
    key: JSON.stringify([defaults, vars]),
    defaults: defaults === undefined ? NONE : library.variables(defaults),
    vars: vars === undefined ? NONE : library.variables(vars),
    script: steps === undefined ? undefined : library.included(steps),
    handlers: handlers === undefined ? undefined : library.handlers(handlers),
  };
}

/** That of the role's steps or handlers. `commons` has what the roles that it runs show to it. */
export function frameWithin(
  role: LoadedRole,
  { vars, locals }: Step,
  around: Frame | undefined,
  part: "steps" | "handlers",
  commons?: Commons,
): Frame {
  const shown = new Frame(around, NONE, { defaults: commons?.defaults, roleVars: commons?.vars });
  const variables = new Map([...(role.script?.params?.defaults ?? []), ...vars]);
  const given = new Frame(shown, variables, { isRole: true, locals });
  const outlook = outlookWithin(role, part, around?.outlook);
  return new Frame(given, NONE, { defaults: role.defaults, roleVars: role.vars, outlook });
}

function outlookWithin(role: LoadedRole, part: string, outer = FROM_MANIFEST): Outlook {
  const { folder } = role.files;
  const file = part === "steps" ? role.script : role.handlers;
  return {
    roots: [folder, ...outer.roots.filter((root) => root !== folder)],
    beside: file?.path.replace(/\/[^/]*$/, ""),
  };
}
