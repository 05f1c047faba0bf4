// Paths into the project, where `tasks/` has become `steps/`, and what asks about the controller's.
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { type Code, filtered, tested, tight } from "./code.ts";
import { guesserOf } from "./guesses.ts";
import type { Rewriter } from "./rewriter.ts";
import { appliedName, literalText, lookupOf, rootOf } from "./shapes.ts";
import { isExpression, type Node } from "./source.ts";

/** Folds the folders that translation has made literal into the text around them. */
export function withProjectPaths(template: string): string {
  return template.replace(
    /\{\{ *'(roles\/[\w.-]+|\.)' *\}\}(\/tasks\b(?![.-]))?/g,
    (_, folder: string, tasks?: string) => (tasks ? `${folder}/steps` : folder),
  );
}

/** For `role_path ~ '/tasks/a.yml'`, and for `tasks` among the terms of `first_found`. */
export function tasksFolderRule(node: Expr, rewriter: Rewriter): Code | undefined {
  if (!/^\/?tasks(?:\/|$)/.test(literalText(node) ?? "")) return undefined;
  let around: Node | undefined = rewriter.parentOf(node);
  const before =
    around?.typename === "Add" || around?.typename === "Concat" ? around.left : undefined;
  const isAppended =
    rewriter.isName(before, "role_path") || rewriter.isName(before, "playbook_dir");
  while (around && isExpression(around) && !lookupOf(around)) around = rewriter.parentOf(around);
  const isSearched = around !== undefined && lookupOf(around)?.plugin === "first_found";
  return isAppended || isSearched
    ? tight(rewriter.source.textOf(node).replace("tasks", "steps"))
    : undefined;
}

function isOnController(path: Expr, rewriter: Rewriter): boolean {
  if (path.typename === "Add" || path.typename === "Concat")
    return isOnController(path.left, rewriter);
  const lookup = lookupOf(path);
  if (lookup) return lookup.plugin === "env" && literalText(lookup.terms[0]) === "HOME";
  const guesses = guesserOf(rewriter.setting.site.importing).of(path);
  return guesses.length > 0 && guesses.every(({ sample = "" }) => /^[/~]/.test(sample));
}

/** Reports a path outside the project. A variable may yet be given another, so it stays. */
export function unreachable(
  reader: string,
  paths: Expr[],
  node: Expr,
  rewriter: Rewriter,
): Code | undefined {
  const path = paths.find((it) => isOnController(it, rewriter));
  if (!path) return undefined;
  const shown = literalText(path) ?? rewriter.source.textOf(path);
  const failing = rewriter.gap(
    node,
    `"${reader}" looks for ${shown}, which is on the controller and not in the project`,
  );
  return rootOf(path) === undefined ? failing : undefined;
}

const NOW = "now looks among the TaskBook's files, not the controller's";
const NOT_REAL = "now follows no links, and leaves a relative path relative";

function mappedBy(node: Expr): string | undefined {
  if (node.typename !== "Filter" || appliedName(node, "Filter") !== "map") return undefined;
  return literalText(node.applied.args.positional[0])?.split(".").at(-1);
}

export function controllerFilesRule(node: Expr, rewriter: Rewriter): Code | undefined {
  if (node.typename !== "Filter" && node.typename !== "Test") return undefined;
  const name = appliedName(node, node.typename);
  const instead = (code: Code, difference: string): Code => {
    const outside = difference === NOW && unreachable(name, [node.input], node, rewriter);
    if (outside) return outside;
    rewriter.differs(node, `"${mappedBy(node) ?? name}" ${difference}`);
    return code;
  };
  const path = (): string => rewriter.text(node.input, "filtered");
  const isFile = (): string => `query('first_found', ${rewriter.text(node.input)}, skip=true)`;
  const isFolder = (): string => `query('fileglob', ${path()} ~ '/*')`;
  switch (`${node.typename === "Test" ? "is" : "|"} ${name}`) {
    case "| realpath":
      return instead(filtered(`${path()} | normpath`), NOT_REAL);
    case "| expanduser":
      return instead(
        filtered(`${path()} | regex_replace('^~(?=/|$)', facts.user_dir)`),
        "now gives the home of tend's user on the node, and knows no other user's",
      );
    case "| map":
      if (mappedBy(node) === "realpath")
        return instead(filtered(`${path()} | map('normpath')`), NOT_REAL);
      // The files of all the patterns come in one list.
      return mappedBy(node) === "fileglob" &&
        appliedName(rewriter.parentOf(node), "Filter") === "flatten"
        ? instead(tight(`query('fileglob', *${path()})`), NOW)
        : undefined;
    case "| fileglob":
      return instead(tight(`query('fileglob', ${rewriter.text(node.input)})`), NOW);
    case "is file":
    case "is is_file":
      return instead(tested(`${isFile()} != []`), NOW);
    case "is directory":
    case "is is_dir":
      return instead(tested(`${isFolder()} != []`), NOW);
    case "is exists":
      return instead(tested(`${isFile()} + ${isFolder()} != []`), NOW);
    default:
      return undefined;
  }
}
