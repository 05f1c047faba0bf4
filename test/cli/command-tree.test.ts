// What holds for every command, so that one who knows some can guess the rest.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command, Option } from "commander";
import { describe, expect, test } from "vitest";
import { collect, durationValue } from "../../cli/options.ts";
import { commandsIn, defineProgram } from "../../cli/program.ts";
import { pathOf } from "../../cli/usage.ts";
import { ROOT } from "../support/cli.ts";
import { callsIn, complaintAbout, unknownWordsIn } from "../support/command-lines.ts";

const COMMANDS = commandsIn(await defineProgram());
const LEAVES = COMMANDS.filter(({ commands }) => commands.length === 0);
const OPTIONS = LEAVES.flatMap((command) => command.options.map((option) => ({ command, option })));

/** As in kubectl, curl and Ansible. All other short forms have one meaning. */
const SHARED_SHORT_FORMS = { "-f": ["--filename", "--follow"], "-i": ["--include", "--inventory"] };
/** All other flags take the same sort of value wherever they are. */
const SHARED_NAMES = {
  "--address": ["<host>", "<ip>", "<name=address>"],
  "--method": ["<method>", "<methods>"],
  "--data": ["<json>", "<text>"],
  "--nodes": ["<count>", "<names>"],
  "--path": ["<dir>", "<path>"],
  "--repository": ["<name>", "<url>"],
  "--ssh": ["<[name=]host...>", "<host>"],
  "--to": ["<recipient>", "<store>"],
};

const valueOf = ({ flags }: Option) => /<.*>/.exec(flags)?.[0] ?? "";

function helpOf(command: Command) {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help;
}

/** The keys that have more than one value among the options. */
function ambiguous(keyOf: (option: Option) => string | undefined, of: (option: Option) => string) {
  const found = new Map<string, Set<string>>();
  for (const { option } of OPTIONS) {
    const key = keyOf(option);
    if (key !== undefined) found.set(key, (found.get(key) ?? new Set<string>()).add(of(option)));
  }
  const several = [...found].filter(([, values]) => values.size > 1);
  return Object.fromEntries(several.map(([key, values]) => [key, [...values].sort()]));
}

function optionsWhere(isWrong: (option: Option, command: Command) => boolean) {
  const wrong = OPTIONS.filter(({ option, command }) => isWrong(option, command));
  return wrong.map(({ option, command }) => `${pathOf(command)} ${option.long}`);
}

describe("every command", () => {
  test("has examples of itself, all of which parse", async () => {
    for (const command of COMMANDS) {
      const calls = callsIn(helpOf(command).split("\nExamples:\n")[1] ?? "");
      const own = calls.filter((args) => `tend ${args.join(" ")}`.startsWith(pathOf(command)));
      expect(own, pathOf(command)).not.toEqual([]);
      for (const args of calls) expect(await complaintAbout(args), args.join(" ")).toBeUndefined();
    }
  });

  test("takes -o with text, json and yaml", () => {
    const formats = ({ options }: Command) => options.find((it) => it.short === "-o")?.argChoices;
    const others = LEAVES.filter((it) => formats(it)?.slice(0, 3).join() !== "text,json,yaml");
    expect(others.map(pathOf)).toEqual([]);
  });

  test("is described by a sentence without a full stop", () => {
    const others = COMMANDS.slice(1).filter((it) => !/^[A-Z].*[^.]$/.test(it.description()));
    expect(others.map(pathOf)).toEqual([]);
  });

  test("is in the manual's table, and in a section of the help", () => {
    const [table = ""] = readFileSync(join(ROOT, "docs", "commands.md"), "utf8").split("\n## `");
    const isListed = (it: Command) => new RegExp(`\`${it.name()}[\` ]`).test(table);
    const own = COMMANDS[0].commands;
    expect(own.filter((it) => !isListed(it) || !it.helpGroup()).map(pathOf)).toEqual([]);
  });

  test("refuses what it does not know, and says where to look", async () => {
    for (const command of LEAVES) {
      const [, ...words] = pathOf(command).split(" ");
      const complaint = await complaintAbout([...words, "--qqqqqqqq"]);
      expect(complaint).toMatch(new RegExp(`^[a-z][^']*\\. See "${pathOf(command)} --help"\\.$`));
    }
  });
});

describe("an option", () => {
  test("has its short form everywhere or nowhere, and that has one meaning", () => {
    const longOf = (option: Option) => option.long ?? "";
    expect(ambiguous(({ short }) => short, longOf)).toEqual(SHARED_SHORT_FORMS);
    // curl's, which `function invoke` takes.
    expect(ambiguous(longOf, ({ short = "" }) => short)).toEqual({
      "--data": ["", "-d"],
      "--method": ["", "-X"],
    });
  });

  test("takes the same sort of value everywhere", () => {
    expect(ambiguous(({ long }) => long, valueOf)).toEqual(SHARED_NAMES);
  });

  test("calls a time <duration> and a folder <dir>", () => {
    expect(optionsWhere((it) => /<(time|folder|directory)>/.test(it.flags))).toEqual([]);
    expect(
      optionsWhere((it) => it.parseArg === durationValue && valueOf(it) !== "<duration>"),
    ).toEqual([]);
  });

  test("is described in lower case, and says so if it may be repeated", () => {
    expect(optionsWhere((it) => !/^[a-z][^`]*[^.]$/.test(it.description))).toEqual([]);
    expect(
      optionsWhere((it) => it.parseArg === collect && !it.description.endsWith("may be repeated")),
    ).toEqual([]);
  });
});

test.each([
  ["apply -f a --dif", 'unknown option "--dif". Did you mean "--diff"?'],
  ["get nodes -o xml", '--output cannot be "xml". Use one of: text, json, yaml.'],
  ["dev up --nodes many", '--nodes cannot be "many". Give a whole number from 1 to 50.'],
  ["completion csh", 'the shell cannot be "csh". Use one of: bash, zsh, fish.'],
  ["run", 'missing required argument "taskbook". See "tend run --help".'],
  ["status now", 'too many arguments: expected 0 arguments but got 1. See "tend status --help".'],
  ["node list", 'unknown command "list". Use "tend get node".'],
  ["context delete prod", undefined],
  ["user create ci", undefined],
])("tend %s is answered with %s", async (line, complaint) => {
  expect(await complaintAbout(line.split(" "))).toBe(complaint);
});

test("the commands that messages advise exist, with their options", () => {
  const files = ["apis", "cli", "client", "daemon", "engine", "modules"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => path.endsWith(".ts"))
      .map((path) => join(ROOT, folder, path)),
  );
  const advice = files.flatMap((file) => {
    const lines = readFileSync(file, "utf8").replace(/\$\{[^}]*\}/g, "X");
    return [...lines.matchAll(/(?<=['`].*")tend ([^"\n]+)"/g)].map(([, words]) => words);
  });
  expect(advice.length).toBeGreaterThan(100);
  expect(advice.filter((words) => unknownWordsIn(words.split(" ")).length > 0)).toEqual([]);
});
