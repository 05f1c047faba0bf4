import type { Command } from "commander";
import { parseVars } from "../arguments/assignments.ts";
import { addCommand, collect, varOption, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";

interface Options extends OutputOptions {
  vars?: string[];
  var?: string[];
}

export function register(program: Command): void {
  addCommand(program, "render <template>", "Print a template as this host would render it", [
    "tend render templates/web.conf.j2 --vars vars/web.yaml",
    "tend render motd.j2 --vars defaults.yaml --vars production.yaml --var port=8081",
    "echo '{{ facts.os_family }}' | tend render -",
  ])
    .option(
      "--vars <file>",
      "a map of variables, or manifests, of which the last wins; may be repeated",
      collect,
    )
    .addOption(varOption("overrides a variable"))
    .action(render);
}

async function render(template: string, options: Options): Promise<void> {
  const { renderHere } = await import("../local/rendering.ts");
  const text = await renderHere(template, options.vars ?? [], parseVars(options.var));
  if (options.output === "text") process.stdout.write(text);
  else await print(options.output, { text });
}
