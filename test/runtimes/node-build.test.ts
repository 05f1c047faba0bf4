import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, buildFolder, type Files, pack, serve } from "../support/runtimes.ts";
import { temporaryFolder } from "../support/temporary.ts";

const json = JSON.stringify;

test("a folder of TypeScript, JavaScript and data", async () => {
  const long = `${"long-".repeat(30)}name.txt`;
  const files = {
    "package.json": `\uFEFF${json({ main: "src/app.js" })}`,
    "src/app.ts": [
      '\uFEFFimport { readFileSync } from "node:fs";',
      'import { Absent } from "./only-types";',
      'import { a } from "./a.ts"; import { b } from "./b.js"; import { c } from "./c";',
      'import d from "../d.cjs"; import e from "./e.json"; import f from "./f.cts";',
      "enum Colour { Red = 7 }",
      "interface Unused {",
      "}",
      "export default { colour: Colour.Red, async fetch(_: Absent) {",
      "  const line = /app\\.ts\\.mjs:(\\d+)/.exec(new Error().stack!)![1];",
      `  const data = readFileSync(new URL("./${long}", import.meta.url), "utf8");`,
      '  const { g } = await import("./g.mjs");',
      "  return Response.json([a, b, c, d, e, f.f, g, this.colour, line, data]);",
      "} };",
    ].join("\r\n"),
    "src/a.ts": "export const { x: [a] }: { x: number[] } = { x: [1] };",
    "src/b.ts": "export const b = 2 as const;",
    "src/c/index.js": "export const c = 3;",
    "d.cjs": 'try { require("./optional"); } catch { module.exports = 4; }',
    "src/e.json": "\uFEFF5",
    "src/f.cts": "export const f: number = 6;",
    "src/g.mts": "export const g: string = 'g';",
    [`src/${long}`]: "data",
    "public/template.js": "{{ not code }}",
  };
  const instance = await serve("node", build("node", files));
  const { text } = await instance.call("/");
  expect(JSON.parse(text)).toEqual([1, 2, 3, 4, 5, 6, "g", 7, "9", "data"]);
  expect(instance.log()).toBe("");
});

test("a single file of CommonJS", async () => {
  const files = { "my greet#.js": 'module.exports = () => new Response(require("os").EOL);' };
  const instance = await serve("node", build("node", files, { TEND_ENTRY: "my greet#.js" }));
  expect((await instance.call("/")).text).toBe("\n");
});

test("dependencies are installed, with their own scripts but not the function's", async () => {
  const packed = temporaryFolder({
    "package/package.json": json({
      name: "packed",
      version: "1.0.0",
      scripts: { install: "cp made.js index.js" },
    }),
    "package/made.js": 'module.exports = "packed";',
  });
  const files = {
    "package.json": json({
      scripts: { postinstall: "exit 1" },
      dependencies: { packed: "file:packed.tar", linked: "file:linked" },
      devDependencies: { tool: "file:tool" },
    }),
    "packed.tar": await pack(packed),
    "linked/package.json": json({ name: "linked", version: "1.0.0", bin: "index.js" }),
    "linked/index.js": 'module.exports = "linked";',
    "tool/package.json": json({ name: "tool", version: "1.0.0" }),
    "index.js": `import fs from "fs"; import packed from "packed"; import linked from "linked";
      export default () => Response.json([packed, linked, fs.existsSync("node_modules/tool")]);`,
  };
  const instance = await serve("node", build("node", files, { npm_config_offline: "true" }));
  expect(JSON.parse((await instance.call("/")).text)).toEqual(["packed", "linked", false]);
});

test.each<[Files, string]>([
  [{ "index.js": "export default () => {\n  1 +;\n}" }, "index.js:2:6: Unexpected token"],
  [{ "index.ts": "export default 1;\nlet a: = 1;" }, "index.ts:2:8: Unexpected token"],
  [
    { "index.mjs": 'import "./lib/a"', "lib/a.ts": '\nconst a: 1 = 1; import "./b";' },
    'lib/a.ts:2:24: cannot find "./b"',
  ],
  [{ "index.js": 'require("left-out");' }, 'index.js:1:9: the package "left-out" is not installed'],
  [{ "index.js": "export const handler = 1;" }, "index.js:1:1: there is no default export"],
  [
    { "index.js": 'export { b as default } from "./a.js";', "a.js": "export const a = 1;" },
    'index.js:1:30: a.js does not export "b"',
  ],
  [{ "app.js": "" }, "index.js:1:1: the source has no entry file"],
  [{ "package.json": '{\n  "main": oops }' }, "package.json:2:11: not a valid JSON object"],
])("%j is refused with a place and a remedy", async (files, mistake) => {
  const { ok, log } = await build("node", files);
  expect(ok).toBe(false);
  expect(log.split("\n")).toEqual([expect.stringContaining(mistake), expect.any(String), ""]);
});

test("a link out of the source is refused", async () => {
  const source = temporaryFolder({ "index.js": "export default () => {};" });
  symlinkSync("../elsewhere", join(source, "link"));
  expect((await buildFolder("node", source)).log).toMatch(/^link:1:1: this link leads out/);
});
