// The step that copy and template become for one file.
import { statSync } from "node:fs";
import { posix } from "node:path";
import { textOf, type Value } from "../../../../apis/values/value.ts";
import { step, type Step, type Task } from "../converter.ts";
import { attributesOf, hasAny, isExact, newModeOf, writingOf } from "./common.ts";
import { choose, lacksFields, mayBe } from "./values.ts";

/** `original` is on this machine. */
export function fileOf(
  task: Task,
  origin: Record<string, Value | undefined>,
  original?: string,
): Step {
  const { args } = task;
  const attributes = attributesOf(task);
  const isPreserved = attributes.mode === "preserve";
  const isFromNode = origin["from"] !== undefined;
  if (isPreserved) attributes.mode = isFromNode ? undefined : modeAt(task, original);
  const isNewModeOpen = isFromNode && !isPreserved && !isExact(attributes.mode);

  const dest = args.require("dest");
  const isUnnamed = original !== undefined && "content" in origin && textOf(dest)?.endsWith("/");
  const keeping = hasAny(attributes) || isPreserved ? "leaveExisting" : "onlyIfMissing";
  if (mayBe(task, "dest", /\/$/)) args.drop("directory_mode", "a new directory is 0755");
  args.pass("directory_mode");
  lacksFields(task, "backup_file", "checksum", "md5sum");
  return step({
    file: {
      path: isUnnamed ? `${textOf(dest) ?? ""}${posix.basename(original)}` : dest,
      ...origin,
      ...attributes,
      sameMode: (isPreserved && isFromNode) || undefined,
      newMode: isNewModeOpen ? "0644" : newModeOf(task, attributes),
      [keeping]: choose(args.flag("force"), true, [undefined, true]),
      ...writingOf(task),
      follow: choose(args.flag("follow"), false, [undefined, false]),
    },
    derive: task.derive({ dest: "{{ result.path | default(omit) }}" }),
  });
}

function modeAt(task: Task, original: string | undefined): string | undefined {
  if (original !== undefined)
    return (statSync(original).mode & 0o7777).toString(8).padStart(4, "0");
  task.differs('"mode: preserve" is left out, as the file is not known yet: give its mode');
  return undefined;
}
