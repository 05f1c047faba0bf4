// Finds tend's command lines in shell text, and parses them as tend would, without running them.
import { CommanderError } from "commander";
import { describeProblem, Problem } from "../../apis/problem.ts";
import { commandsIn, defineProgram } from "../../cli/program.ts";
import { splitWords } from "../../engine/module/words.ts";

const WORD = /(?:[^\s'"|&;<>()#]|'[^']*'|"[^"]*")+/.source;
/** After `-t`, as in `podman build -t tend`, it is only a name. */
const CALL = new RegExp(`(?<=(?<![\\w./:=-]|-t )tend(?= [a-z-]))(?=((?: +${WORD})+))`, "g");

/** The arguments of each call, also of one inside another's quotes. */
export function callsIn(script: string) {
  const code = script.replace(/\\\n/g, "").replace(/(^| )# .*/gm, "");
  return [...code.matchAll(CALL)].map(([, text]) => splitWords([{ kind: "code", text }]) ?? [text]);
}

/** The whole program, with commands that print and do nothing. */
export async function idleProgram() {
  const program = await defineProgram();
  for (const command of commandsIn(program)) {
    command.configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length === 0) command.action(() => undefined);
  }
  return program;
}

const program = await idleProgram();

/** What tend would say against this command line. */
export async function complaintAbout(args: string[]) {
  try {
    await program.parseAsync(args, { from: "user" });
    return undefined;
  } catch (error) {
    if (error instanceof Problem) return describeProblem(error);
    if (error instanceof CommanderError) return error.exitCode === 0 ? undefined : "it is a group";
    throw error;
  }
}

/** Of a command that prose names, perhaps with placeholders and without all that it needs. */
export function unknownWordsIn(args: string[]) {
  let command = program;
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return own.filter((word) => {
    if (/^--?[a-zA-Z]/.test(word)) {
      return word !== "--help" && !command.options.some((it) => [it.long, it.short].includes(word));
    }
    if (command.commands.length === 0 || !/^[a-z]+$/.test(word)) return false;
    const inner = command.commands.find((it) => it.name() === word);
    command = inner ?? command;
    return !inner;
  });
}
