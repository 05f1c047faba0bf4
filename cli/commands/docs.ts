import type { Command } from "commander";
import { addCommand, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";

export function register(program: Command): void {
  const description = "Show the reference of a kind, a module or a step, or list them all";
  addCommand(program, "docs [name]", description, [
    "tend docs",
    "tend docs TaskBook",
    "tend docs file",
    "tend docs steps",
  ]).action(docs);
}

async function docs(name: string | undefined, { output }: OutputOptions): Promise<void> {
  const { allKinds } = await import("../../apis/kinds/index.ts");
  const { MODULES } = await import("../../modules/index.ts");
  const { allPages, findPage } = await import("../reference/pages.ts");
  const { indexLines, pageLines } = await import("../reference/terminal.ts");

  const pages = allPages(allKinds(), [...MODULES]);
  if (name === undefined) {
    const items = pages.map(({ name, type, summary }) => ({ name, type, summary }));
    return print(output, { items }, () => indexLines(pages));
  }
  const page = findPage(pages, name);
  return print(output, page, () => pageLines(page, pages));
}
