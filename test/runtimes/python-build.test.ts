import { execFileSync } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, buildFolder, type Files, RUNTIMES, serve } from "../support/runtimes.ts";
import { temporaryFolder } from "../support/temporary.ts";

const HANDLER = "def handler(request): pass\n";

function python(cwd: string, ...args: string[]) {
  return execFileSync("python3", args, { cwd, encoding: "utf8" });
}

test("a folder with packages, links and data", async () => {
  const long = `${"long-".repeat(30)}é.txt`;
  const source = temporaryFolder({
    "handler.py": "\uFEFFfrom app.views import main\r\n",
    "app/__init__.py": "",
    "app/views.py": [
      "from .words import WORD",
      "try: import optional",
      "except ImportError: pass",
      "def main(request): return [WORD, open('link').read()]",
    ].join("\r\n"),
    "app/words.py": "WORD = 'é'",
    "templates/module.py": "{% not code %}",
    "requirements.txt": "# none yet\n",
    [long]: "data",
  });
  symlinkSync(long, join(source, "link"));
  const instance = await serve("python", buildFolder("python", source));
  expect(JSON.parse((await instance.call("/")).text)).toEqual(["é", "data"]);
  expect(readdirSync(join(instance.scratch, "app", "__pycache__"))).toHaveLength(3);
  expect(String(readdirSync(RUNTIMES, { recursive: true }))).not.toContain("__pycache__");
});

test("a single file, named like a standard module", async () => {
  const files = { "json.py": "import json\ndef handler(request): return json.dumps(1)" };
  const instance = await serve("python", build("python", files, { TEND_ENTRY: "json.py" }));
  expect((await instance.call("/")).text).toBe("1");
});

test("requirements are installed, or the lack of pip is named", async () => {
  const source = temporaryFolder({
    "main.py": "import word\ndef handler(request): return word.WORD",
    "requirements.txt": "./word-1-py3-none-any.whl",
  });
  const wheel = temporaryFolder({
    "word.py": "WORD = 'installed'",
    "word-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: word\nVersion: 1\n",
    "word-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "word-1.dist-info/RECORD": "",
  });
  const archive = join(source, "word-1-py3-none-any.whl");
  python(wheel, "-m", "zipfile", "-c", archive, ...readdirSync(wheel));
  const building = buildFolder("python", source, { PIP_NO_INDEX: "1" });
  if (python(wheel, "-c", "import importlib.util as u; print(u.find_spec('pip'))") === "None\n") {
    expect((await building).log).toContain("this node's Python has no pip");
  } else {
    expect((await (await serve("python", building)).call("/")).text).toBe("installed");
  }
});

test.each<[Files, string]>([
  [{ "main.py": `${HANDLER}import lib`, "lib.py": "\nreturn 1" }, "lib.py:2:1: 'return' outside"],
  [
    { "main.py": `${HANDLER}import app.a`, "app/a.py": "from .b import c" },
    'app/a.py:1:1: cannot find ".b"',
  ],
  [{ "main.py": `${HANDLER}from . import lib`, "lib.py": "" }, 'main.py:2:1: cannot find "."'],
  [{ "main.py": `${HANDLER}import left_out` }, 'main.py:2:1: cannot find "left_out"'],
  [{ "main.py": "def greet(request): handler()" }, "main.py:1:1: there is no handler"],
  [{ "main.py": "\ndef handler(event, context): pass" }, "main.py:2:1: handler must take one"],
  [{ "main.py": `async ${HANDLER}` }, "main.py:1:1: handler cannot be async"],
  [{ "app.py": HANDLER }, "main.py:1:1: the source has no entry file"],
])("%j is refused with a place and a remedy", async (files, mistake) => {
  const { ok, log } = await build("python", files);
  expect(ok).toBe(false);
  expect(log.split("\n")).toEqual([expect.stringContaining(mistake), expect.any(String), ""]);
});
