import type { Value } from "../../../apis/values/value.ts";
import { isTemplate } from "../templates/index.ts";
import { step, type Converter, type Step, type Task } from "./converter.ts";
import {
  attributesOf,
  hasAny,
  mayLackParents,
  newModeOf,
  type Attributes,
} from "./paths/common.ts";
import { exactPath } from "./paths/exact-path.ts";
import { choose, lacksFields, onlyIfOn, type Flag } from "./paths/values.ts";

const STATES = ["absent", "directory", "file", "hard", "link", "touch"] as const;
type State = (typeof STATES)[number];

interface Given {
  path: Value;
  attributes: Attributes;
  recurse: Flag;
  follow: Flag;
  force: Flag;
}

export const file: Converter = {
  names: ["file"],
  aliases: { dest: "path", name: "path" },
  convert(task) {
    const { args } = task;
    const given: Given = {
      path: args.require("path"),
      attributes: attributesOf(task),
      recurse: onlyIfOn(args.flag("recurse")),
      follow: args.flag("follow"),
      force: onlyIfOn(args.flag("force")),
    };
    args.pass("src", "unsafe_writes", "modification_time_format", "access_time_format");
    const isTouched = touchesOf(task);
    lacksFields(task, "uid", "gid", "size");

    const values = STATES.filter((it) => args.has("src") || (it !== "link" && it !== "hard"));
    const fallback = given.recurse ? "directory" : args.has("src") ? "link" : "file";
    const possible = isTemplate(args.take("state")) ? values : STATES;
    return args.cases("state", { values: possible, fallback }, (state) => {
      const converted = convertState(task, state, given, isTouched ?? state === "touch");
      const derive = task.derive({ path: given.path, dest: given.path, state });
      return derive ? converted.set("derive", derive) : converted;
    });
  },
};

/** Undefined where the state decides. */
function touchesOf({ args }: Task): boolean | undefined {
  const [modified, accessed] = [args.literal("modification_time"), args.literal("access_time")];
  for (const [name, time = "now"] of [
    ["modification_time", modified],
    ["access_time", accessed],
  ]) {
    if (time !== "now" && time !== "preserve") args.drop(name ?? "", "a time can only be now");
  }
  return modified === undefined ? undefined : modified !== "preserve";
}

function convertState(task: Task, state: State, given: Given, isTouched: boolean): Step {
  const { path, attributes, force, follow } = given;
  if (state === "absent") {
    return step({ file: { path: exactPath(task, path), state, recursive: true } });
  }
  if (state === "directory") return directoryOf(task, given);
  if (state === "link" || state === "hard") {
    const target = task.args.require("src");
    const manner =
      state === "hard" ? { hard: true } : { follow: linkFollowing(follow, attributes) };
    return step({ link: { path, target, force, ...attributes, ...manner } });
  }

  if (follow === false) task.differs("if the path is a link, it is followed");
  // Without a state, it is about whatever is there.
  const orDirectory = state === "touch" || task.args.take("state") !== "file" || undefined;
  if (state === "touch" || isTouched) {
    const existence = isTouched ? { touch: true } : { content: "", onlyIfMissing: true };
    const newMode = newModeOf(task, attributes);
    return step({ file: { path, ...existence, ...attributes, newMode, orDirectory } });
  }
  if (hasAny(attributes)) return step({ file: { path, ...attributes, orDirectory } });
  const failedWhen = orDirectory ? "not result.exists" : "not (result.exists and result.isreg)";
  return step({ stat: { path, follow: true }, failedWhen });
}

function linkFollowing(follow: Flag, attributes: Attributes): Value | undefined {
  return hasAny(attributes) ? choose(follow, true, [undefined, false]) : undefined;
}

function directoryOf(task: Task, { path, attributes, recurse }: Given): Step {
  if (!hasAny(attributes)) return step({ directory: { path } });
  if (recurse && (attributes.owner ?? attributes.group) !== undefined) {
    task.differs("links in the directory keep their owners, and are not followed");
  }
  return step({
    directory: {
      path: recurse ? exactPath(task, path) : path,
      ...attributes,
      withParents: mayLackParents(path) || undefined,
      recursive: recurse,
      fileMode:
        attributes.mode === undefined
          ? undefined
          : choose(recurse, false, [attributes.mode, undefined]),
    },
  });
}
