import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import { pack } from "../fleet/package.ts";
import { addCommand, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";

export function register(program: Command): void {
  const description = "Write this copy of tend as one archive, for an upgrade or a container image";
  addCommand(program, "pack <file>", description, ["tend pack tend.tar.gz"]).action(
    async (file: string, { output }: OutputOptions) => {
      const { release, archive } = await pack();
      writeFileSync(file, archive);
      await print(output, { file, release, bytes: archive.length }, () => [
        `${file} is tend ${release}`,
      ]);
    },
  );
}
