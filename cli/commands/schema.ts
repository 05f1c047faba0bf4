import type { Command } from "commander";
import type { JsonSchema } from "../../apis/schema/json-schema.ts";
import { addCommand, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";

export function register(program: Command): void {
  const description =
    "Print the JSON Schema of manifests, one kind, or a file of steps, for editors";
  addCommand(program, "schema [kind|steps]", description, [
    "tend schema > .tend.schema.json",
    "tend schema TaskBook",
    "tend schema steps > .tend-steps.schema.json",
    "tend schema --modules site/modules",
  ])
    .option("--modules <dir>", "cover your own modules in this folder too")
    .action(
      async (
        name: string | undefined,
        { output, modules }: OutputOptions & { modules?: string },
      ) => {
        await print(output === "yaml" ? "yaml" : "json", await schemaFor(name, modules));
      },
    );
}

async function schemaFor(name: string | undefined, folder?: string): Promise<JsonSchema> {
  const { allKinds, kindNamed } = await import("../../apis/kinds/index.ts");
  const { MODULES } = await import("../../modules/index.ts");
  const { manifestSchema, stepsFileSchema } = await import("../reference/editor-schema.ts");
  const { ownModulesIn } = await import("../../engine/module/own/folder.ts");
  const modules = [...MODULES, ...(folder === undefined ? [] : ownModulesIn(folder))];
  if (name !== undefined && /^steps?$/i.test(name)) return stepsFileSchema(modules);
  return manifestSchema(name === undefined ? allKinds() : [kindNamed(name)], modules);
}
