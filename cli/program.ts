import { Command } from "commander";
import { installedVersion } from "../daemon/installation.ts";
import { COMMANDS, SECTIONS } from "./commands/index.ts";
import { contextOption, takes } from "./options.ts";
import { refuseMisuse } from "./usage.ts";

const HELP_FOOTER = `
Examples:
  tend dev up                        # a cluster of three nodes on this machine
  tend plan -f site/                 # what would change, node by node
  tend apply -f site/                # make it so
  tend apply --local -f site.yaml    # the same on this host alone, with no daemon

Exit status: 0 done; 1 a run or the cluster failed; 2 bad input; 3 --exit-code found changes.`;

/** Start-up is most of what a command costs, so only the one that is asked for is loaded. */
export async function defineProgram(asked = ""): Promise<Command> {
  const program = new Command("tend")
    .description("Declarative configuration management for Linux fleets, with no master.")
    .version(installedVersion(), "-V, --version", "print the version")
    .helpOption("-h, --help", "show this help")
    .enablePositionalOptions()
    .addHelpText("after", HELP_FOOTER);

  const load = asked === "completion" ? undefined : COMMANDS.get(asked);
  if (load) (await load()).register(program);
  else await registerAll(program);

  for (const command of commandsIn(program)) {
    if (takes(command, "--endpoint")) command.addOption(contextOption());
    if (command.commands.length > 0) command.helpCommand("help [command]", "Show a command's help");
    refuseMisuse(command);
  }
  return program;
}

async function registerAll(program: Command): Promise<void> {
  for (const [heading, loaders] of Object.entries(SECTIONS)) {
    program.commandsGroup(`${heading}:`);
    for (const load of Object.values(loaders)) (await load()).register(program);
  }
}

/** The command itself, and all below it. */
export function commandsIn(command: Command): Command[] {
  return [command, ...command.commands.flatMap(commandsIn)];
}
