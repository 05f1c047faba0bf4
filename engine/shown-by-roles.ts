import { nameOfRole } from "../apis/manifests/roles.ts";
import type { RoleFile } from "../apis/variables/book-layers.ts";
import { compileTaskBook } from "./compile/taskbook.ts";
import type { TaskBook } from "./job.ts";
import type { ModuleSet } from "./module/module-set.ts";
import { rolesWithin } from "./run/roles/announce.ts";

/** The files of variables that roles show to all of a TaskBook from its start. Later ones win. */
export function shownByRoles(taskBook: TaskBook, modules: ModuleSet): RoleFile[] {
  const { steps, library, problems } = compileTaskBook(taskBook, modules);
  if (problems.length > 0) return [];
  const roles = rolesWithin(steps, library);
  return [...new Map(roles.map(({ key, files }) => [key, files])).values()].flatMap((files) =>
    (["defaults", "vars"] as const).flatMap((part) => {
      const values = files[part] === undefined ? undefined : library.files.yaml(files[part]);
      return values ? [{ role: nameOfRole(files.folder), part, values }] : [];
    }),
  );
}
