// Reads the plays of a playbook, and of those that it imports, in order.
import { realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { statIfAny } from "../../../apis/manifests/files.ts";
import { Problem, type ProblemData } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap, quoted, textOf } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";
import { END, remarkAt, type Remark } from "../remarks.ts";
import { shortName } from "../tasks/action.ts";
import { readAnsibleFile } from "../yaml/read.ts";

export interface Play {
  file: string;
  written: Sourced;
  /** The `import_playbook` entries that lead to it, the outermost first. */
  imports: Sourced[];
  /** The comments above it and those entries, and after it at the end of a file. */
  remarks: Remark[];
}

export function readPlays(file: string, site: Site, imports: Sourced[] = []): Play[] {
  const playbook = readAnsibleFile(file, site);
  const list = playbook?.value;
  if (!playbook || !Array.isArray(list) || list.length === 0) {
    throw notAPlaybook(
      playbook?.at ?? { file, line: 1, column: 1 },
      "this file holds no list of plays",
    );
  }
  const plays = playbook.items().flatMap((written, index) => {
    const above = remarkAt(list, index) ?? [];
    const [, path] =
      written.entries().find(([key]) => ["import_playbook", "include"].includes(shortName(key))) ??
      [];
    if (!path && !(isMap(written.value) && written.value.has("hosts"))) {
      throw notAPlaybook(written.at, 'this is no play, as it has no "hosts"');
    }
    const chain = [...imports, written];
    const found = path
      ? readPlays(importedFile(path, file, chain), site, chain)
      : [{ file, written, imports, remarks: [] }];
    found[0]?.remarks.unshift(...[above].flat());
    return found;
  });
  plays.at(-1)?.remarks.push(...[remarkAt(list, END) ?? []].flat());
  return plays;
}

function importedFile({ value, at }: Sourced, from: string, chain: Sourced[]): string {
  const name =
    textOf(value)
      ?.trim()
      .replace(/^\{\{\s*playbook_dir\s*\}\}\//, "") ?? "";
  const file = isAbsolute(name) ? name : join(dirname(from), name);
  if (!statIfAny(file)?.isFile()) {
    const remedy = "Write out the path of a playbook, from the folder of this one.";
    throw new Problem({
      code: "MissingFile",
      at,
      message: `there is no playbook ${quoted(name)}`,
      remedy,
    });
  }
  if (chain.some((it) => realpathSync(it.at?.file ?? from) === realpathSync(file))) {
    const message = `${quoted(name)} imports itself`;
    throw new Problem({ code: "InvalidValue", at, message, remedy: "Break the circle." });
  }
  return file;
}

function notAPlaybook(at: ProblemData["at"], message: string): Problem {
  return new Problem({
    code: "InvalidValue",
    at,
    message,
    remedy: "Name a playbook, or the folder of a role.",
  });
}
