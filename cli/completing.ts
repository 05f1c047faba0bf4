// What may come next on a command line. It is worked out from the commands themselves.
import type { Command, Option } from "commander";
import { KIND_NAMES } from "../apis/kinds/index.ts";
import { pause } from "../apis/waiting.ts";
import { contextNames } from "../client/contexts.ts";
import { defaultNamespace } from "./current-config.ts";
import { KINDS_BY_GROUP } from "./usage.ts";

/** A prompt must not hang on a cluster that is out of reach. */
const PATIENCE_MS = 1500;
/** By the name of an argument or an option. */
const KINDS_BY_NAME: Partial<Record<string, string>> = {
  node: "Node",
  nodes: "Node",
  old: "Node",
  new: "Node",
  run: "Run",
  runs: "Run",
  taskbook: "TaskBook",
  repository: "Repository",
  namespace: "Namespace",
  user: "User",
};

interface Position {
  command: Command;
  operands: string[];
  values: Map<string, string>;
  /** The option whose value comes next. */
  awaited?: Option;
}

/** The last word is the one being typed. */
export async function candidatesFor(program: Command, words: string[]): Promise<string[]> {
  const typed = words.at(-1) ?? "";
  const before = words.slice(0, -1);
  if (before.includes("--")) return [];
  const all = await candidatesAt(positionAfter(program, before), typed);
  return all.filter((candidate) => candidate.startsWith(typed));
}

function positionAfter(program: Command, words: string[]): Position {
  const position: Position = { command: program, operands: [], values: new Map() };
  for (const word of words) {
    const { command, awaited } = position;
    const option = command.options.find(({ long, short }) => word === long || word === short);
    position.awaited = !awaited && option?.required ? option : undefined;
    if (awaited) position.values.set(awaited.name(), word);
    if (awaited ?? word.startsWith("-")) continue;
    const inner = command.commands.find((it) => it.name() === word);
    if (inner) position.command = inner;
    else position.operands.push(word);
  }
  return position;
}

async function candidatesAt(position: Position, typed: string): Promise<readonly string[]> {
  const { command, operands, awaited } = position;
  if (awaited) return awaited.argChoices ?? valuesOf(awaited.name(), position);
  if (typed.startsWith("-")) {
    return command.options.flatMap(({ long, hidden }) => (long && !hidden ? [long] : []));
  }
  if (command.commands.length > 0) return command.commands.map((it) => it.name());
  const last = command.registeredArguments.at(-1);
  const argument =
    command.registeredArguments[operands.length] ?? (last?.variadic ? last : undefined);
  return argument?.argChoices ?? valuesOf(argument?.name().toLowerCase() ?? "", position);
}

async function valuesOf(what: string, { command, operands, values }: Position): Promise<string[]> {
  const group = command.parent?.name() ?? "";
  const isName = what === "name" || what === "names";
  if (what === "context" || (isName && group === "context")) return contextNames();
  if (what === "kind") return KIND_NAMES.map((name) => name.toLowerCase());
  const kind = isName ? (KINDS_BY_GROUP[group] ?? operands[0]) : KINDS_BY_NAME[what];
  if (kind === undefined) return [];
  const names = namesOf(kind, values).catch(() => []);
  return (await Promise.race([names, pause(PATIENCE_MS)])) ?? [];
}

async function namesOf(kind: string, values: Position["values"]): Promise<string[]> {
  const context = values.get("context");
  if (context !== undefined) process.env["TEND_CONTEXT"] = context;
  const { withClient } = await import("./connect.ts");
  const namespace = values.get("namespace") ?? defaultNamespace();
  const { items } = await withClient({}, (client) => client.list({ kind, namespace }));
  return items.map(({ metadata }) => metadata.name);
}
