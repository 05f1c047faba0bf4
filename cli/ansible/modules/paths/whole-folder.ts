// The steps that copy becomes for a folder of the project's.
import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { textOf, type Value } from "../../../../apis/values/value.ts";
import { expressionOf } from "../../templates/index.ts";
import { step, type Step, type Task } from "../converter.ts";
import { attributesOf, hasAny, modeOf, type Attributes } from "./common.ts";

export function folderOf(
  task: Task,
  source: Value,
  isContents: boolean,
  original?: string,
): Step[] {
  const { args } = task;
  const { mode, ...owners } = attributesOf(task);
  const attributes: Attributes = { mode: modeOf(task, "directory_mode"), ...owners };
  const isPreserved = mode === "preserve";
  if (isPreserved) task.differs("of the files' modes, only whether each is executable is kept");
  if (args.flag("force") === false) throw args.gap("force", "cannot be false for a folder");
  for (const name of ["backup", "validate"]) args.drop(name, "it is not done for a folder");
  args.pass("follow", "unsafe_writes");

  const dest = args.require("dest");
  const within = (name: string): string => `${(textOf(dest) ?? "").replace(/\/$/, "")}/${name}`;
  const own =
    original === undefined ? `{{ ${expressionOf(source)} | basename }}` : posix.basename(original);
  const top = isContents ? "" : own;
  const inheriting = hasAny(attributes) || undefined;
  const directory = {
    path: isContents ? dest : within(top),
    source,
    ...attributes,
    fileMode: isPreserved ? undefined : mode,
    programs: isPreserved ? undefined : false,
    withParents: inheriting,
    leaveExisting: inheriting,
  };
  const hollow = original === undefined ? [] : emptyFoldersIn(original);
  return [
    task.main(step({ directory, derive: task.derive({ dest }) })),
    ...hollow.map((name) =>
      step({
        directory: { path: within(join(top, name)), ...attributes, withParents: inheriting },
      }),
    ),
  ];
}

/** These do not travel with a TaskBook. */
function emptyFoldersIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => {
      const inner = join(folder, name);
      return readdirSync(inner).length === 0
        ? [name]
        : emptyFoldersIn(inner).map((it) => join(name, it));
    });
}
