// Has commander's complaints about a command line read like all of tend's other problems.
import type { Command, CommanderError } from "commander";
import { Problem } from "../apis/problem.ts";

/** The groups of commands that are about one kind, which `get` and its like also know. */
export const KINDS_BY_GROUP: Partial<Record<string, string>> = {
  env: "Environment",
  function: "Function",
  network: "Network",
  node: "Node",
  secret: "Secret",
  user: "User",
};

const FOR_ANY_KIND: Partial<Record<string, string>> = {
  list: "get",
  get: "get",
  describe: "describe",
  delete: "delete",
  remove: "delete",
};

/** In these, the second part is the reason that the value's parser gave. */
const INVALID_VALUE = [
  /^option '(?<name>.*?)' argument '(?<value>.*)' is invalid\. (?<remedy>.*)$/s,
  /^command-argument value '(?<value>.*)' is invalid for argument '(?<name>.*?)'\. (?<remedy>.*)$/s,
];

export function refuseMisuse(command: Command): void {
  command.configureOutput({ outputError: () => undefined }).exitOverride((error) => {
    const wasShown = /^commander\.(help|helpDisplayed|version)$/.test(error.code);
    throw wasShown ? error : new Problem({ code: "Usage", ...inOurWords(error, command) });
  });
}

/** As it is typed, such as `tend dev up`. */
export function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}

function inOurWords(error: CommanderError, command: Command): { message: string; remedy: string } {
  const text = error.message.replace(/^error: /, "");
  const invalid = INVALID_VALUE.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  if (invalid) {
    const { name = "", value = "", remedy = "" } = invalid;
    return {
      message: `${/--[\w-]+/.exec(name)?.[0] ?? `the ${name}`} cannot be "${value}"`,
      remedy: remedy.replace("Allowed choices are", "Use one of:"),
    };
  }

  const [what = "", guess] = text.split(/\n\((Did you mean .*\?)\)$/);
  const message = what.replace(/ for '.*'\. Expected/, ": expected").replace(/\.$/, "");
  const elsewhere = error.code === "commander.unknownCommand" ? commandForKind(command) : undefined;
  return {
    message: message.replaceAll("'", '"'),
    remedy:
      elsewhere ??
      guess?.replace(/(?<=mean )(\S+)\?/, '"$1"?') ??
      `See "${pathOf(command)} --help".`,
  };
}

function commandForKind(group: Command): string | undefined {
  const [kind, verb] = [KINDS_BY_GROUP[group.name()], FOR_ANY_KIND[group.args[0] ?? ""]];
  return kind && verb && `Use "tend ${verb} ${kind.toLowerCase()}".`;
}
