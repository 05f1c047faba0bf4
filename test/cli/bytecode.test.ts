import { cpSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launch, ok, ROOT } from "../support/cli.ts";
import { temporaryFolder } from "../support/temporary.ts";

test("a command keeps bytecode that its next start accepts, and says nothing of V8's flags", async () => {
  const copy = temporaryFolder({ "hello.j2": "{{ 6 * 7 }}" });
  for (const file of ["package.json", "dist/tend.cjs", "dist/applying.cjs"])
    cpSync(join(ROOT, file), join(copy, file));
  const folder = join(copy, "dist", "bytecode");
  const render = async () => {
    const { ended } = launch(process.execPath, ["dist/tend.cjs", "render", "hello.j2"], {
      cwd: copy,
      env: { NODE_PATH: join(ROOT, "node_modules") },
    });
    expect(await ok(ended)).toMatchObject({ stdout: "42", stderr: "" });
    return readdirSync(folder).map((name) => statSync(join(folder, name)).ino);
  };

  const kept = await render();
  expect(kept).toHaveLength(1);
  // Bytecode that was refused would have been replaced.
  expect(await render()).toEqual(kept);
});
