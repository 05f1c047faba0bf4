// Faults that other tools have had, tried on every module that could have them.
// Those that need root are in test/hosts/writes.test.ts.
import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { ALL, EDITORS, FILES, NEW, OLD, type Editor } from "./editors.ts";
import { hostWith, listen } from "./support.ts";

process.umask(0o022);

async function editing(editor: Editor, content: string | Buffer = OLD) {
  const url = await listen(createServer((_, response) => response.end(NEW)));
  const step = (more = "") => EDITORS[editor]({ folder: "@/d", more, url });
  return { ...hostWith({ "d/f": content }, FILES), step };
}

const OF_FILES = ALL.filter((editor) => editor !== "archive");
const OF_TEXT = ["line", "block", "replace", "ini"] as const;

test.each(ALL)(
  "%s never reads an unquoted mode as decimal, even from a variable",
  async (editor) => {
    const { converge, step, tree } = await editing(editor);
    for (const [written, mode] of Object.entries({ "640": "640", "0604": "604", "1777": "1777" })) {
      await converge(step(`mode: ${written}`));
      expect(tree("d").f).toMatch(`${mode} `);
      await converge(step("mode: 600"));
      await converge(`{${step('mode: "{{ m }}"')}, vars: {m: ${written}}}`);
      expect(tree("d").f).toMatch(`${mode} `);
    }
  },
);

test.each(["line", "block", "ini"] as const)(
  "%s does not join its text to a last line that has no newline",
  async (editor) => {
    const { converge, step, read } = await editing(editor, "a=1");
    await converge(step());
    expect(read("d/f").replace(/^#.*\n/gm, "")).toBe("a=1\nk=2\n");
  },
);

test.each(OF_TEXT)("%s finds its own text again among CRLF, a BOM and Latin-1", async (editor) => {
  const start = "\xef\xbb\xbfk=1\r\n; caf\xe9\r\n";
  const { converge, step, path } = await editing(editor, Buffer.from(start, "latin1"));
  await converge(step());
  const block = "# BEGIN managed by tend\r\nk=2\r\n# END managed by tend\r\n";
  const end = editor === "block" ? start + block : start.replace("1", "2");
  expect(readFileSync(path("d/f"), "latin1")).toBe(end);
});

test.each(OF_TEXT)("%s refuses lines that it cannot tell apart", async (editor) => {
  const [oldMac, wide] = ["k=1\rj=1\r", Buffer.from("\uFEFFk=1\n", "utf16le")];
  for (const [content, message] of [
    [oldMac, "CR alone"],
    [wide, "UTF-16"],
  ] as const) {
    const { refusal, step } = await editing(editor, content);
    expect(await refusal(step())).toMatch(message);
  }
});

test.each([
  ["line: \n    path: @/f\n    line", "k = a b\n"],
  ["block: \n    path: @/f\n    marker: x\n    content", "# BEGIN x\nk = a b\n# END x\n"],
  ["ini: \n    path: @/f\n    key: j\n    value", "j = k = a b\n"],
])(
  "text from a folded scalar, which ends in a newline, is written once (%#)",
  async (head, end) => {
    const { converge, read } = hostWith({ f: "" });
    await converge(`${head}: >\n      k = a\n      b\n`);
    expect(read("f")).toBe(end);
  },
);

test.each(OF_FILES)(
  "%s changes the file that a link leads to, and the link survives",
  async (editor) => {
    const { converge, step, path, tree } = await editing(editor);
    renameSync(path("d/f"), path("d/real"));
    symlinkSync("real", path("d/f"));
    await converge(step());
    expect(tree("d")).toEqual({ f: "-> real", real: expect.stringContaining(NEW) });
  },
);

test.each(OF_FILES)(
  "%s validates the new content while the old is still in place",
  async (editor) => {
    const { converge, refusal, step, read } = await editing(editor);
    expect(await refusal(step("validate: grep -q k=3 %s"))).toMatch("was left as it was");
    await converge(step(`validate: "sh -c 'grep -q k=2 %s && ! grep -q k=2 @/d/f'"`));
    expect(read("d/f")).toContain(NEW);
  },
);

test.each([
  "file: {",
  "link: {",
  "directory: {recursive: true, ",
  "download: {",
  "git: {force: true, ",
  "archive: {source: new.tar, ",
])("%s removes nothing when a value in its path is empty or null", async (head) => {
  const { refusal } = hostWith({ "app/f": "", "app-": "" }, FILES);
  for (const [path, x] of [
    ["@/app/{{ x }}", '""'],
    ["@/app/{{ x }}", "null"],
    ["@/app-{{ x }}", '""'],
    ["{{ whole }}", '""'],
  ]) {
    const step = `{${head}path: "${path}", state: absent}, vars: {x: ${x}, whole: "@/app/{{ x }}"}}`;
    expect(await refusal(step)).toMatch("could remove more");
  }
});
