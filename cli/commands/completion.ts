import { Argument, Option, type Command } from "commander";
import { addCommand, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { say } from "../output/terminal.ts";

/** Each asks tend for the candidates, and falls back on file names when there are none. */
const SCRIPTS = {
  bash: `_tend() {
  mapfile -t COMPREPLY < <(tend completion bash --of -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _tend tend`,
  zsh: `#compdef tend
_tend() {
  local -a found
  found=(\${(f)"$(tend completion zsh --of -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -- $found; else _files; fi
}
compdef _tend tend`,
  fish: `complete -c tend -a '(tend completion fish --of -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
};

export function register(program: Command): void {
  addCommand(program, "completion", "Print the script that has a shell complete tend's commands", [
    "tend completion bash > /etc/bash_completion.d/tend",
    "source <(tend completion zsh)",
    "tend completion fish > ~/.config/fish/completions/tend.fish",
  ])
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    .argument("[words...]")
    .usage("[options] <shell>")
    .addOption(new Option("--of", "print what may follow these words").hideHelp())
    .action(
      async (
        shell: keyof typeof SCRIPTS,
        words: string[],
        options: OutputOptions & { of?: boolean },
      ) => {
        if (!options.of)
          return print(options.output, { script: SCRIPTS[shell] }, () => [SCRIPTS[shell]]);
        const { candidatesFor } = await import("../completing.ts");
        say(await candidatesFor(program, words));
      },
    );
}
