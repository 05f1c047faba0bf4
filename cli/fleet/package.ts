// This copy of tend as one archive, which needs only Node.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { realpathSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { messageOf, Problem } from "../../apis/problem.ts";
import { packageFolder, RELEASE_FILE, VERSION } from "../../daemon/installation.ts";
import UNBUNDLED from "./unbundled.json" with { type: "json" };

const OWN = ["package.json", "dist", "taskbooks"];
/** Nothing loads these. Licences stay. */
const NEEDLESS =
  /(?:^|\/)(?:bytecode|node_modules|tests?|docs?|types)\/|\.(?:map|[cm]?ts|[ch]|cc|hh|cpp)$|(?:README|CHANGELOG)[^/]*$/i;
const RELEASE = /^\d[\w.+-]{0,60}$/;

export interface Package {
  /** The version and a digest, such as `0.1.0+3f9a1c0b77de`. It is safe in a path. */
  release: string;
  archive: Buffer;
}

/** The same files give the same release, on any machine. */
export async function pack(): Promise<Package> {
  const files = new Map<string, string>();
  for (const entry of OWN) addFiles(files, join(packageFolder(), entry), entry);
  addDependencies(files);
  const paths = [...files.keys()].sort();
  const hash = createHash("sha256");
  for (const path of paths) hash.update(`${path}\0`).update(readFileSync(files.get(path) ?? ""));
  const release = `${VERSION}+${hash.digest("hex").slice(0, 12)}`;

  const { create } = await import("tar");
  const stage = mkdtempSync(join(tmpdir(), "tend-pack-"));
  try {
    writeFileSync(join(stage, RELEASE_FILE), `${release}\n`);
    for (const [path, source] of files) {
      mkdirSync(dirname(join(stage, path)), { recursive: true });
      symlinkSync(source, join(stage, path));
    }
    const options = { cwd: stage, gzip: true, follow: true, portable: true, mtime: new Date(0) };
    return { release, archive: await buffer(create(options, [RELEASE_FILE, ...paths])) };
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

export async function readPackage(file: string): Promise<Package> {
  const { list } = await import("tar");
  try {
    let release = "";
    await list({
      file,
      strict: true,
      onReadEntry: (entry) => {
        if (entry.path.replace(/^\.\//, "") !== RELEASE_FILE) return;
        entry.on("data", (piece: Buffer) => (release += piece.toString().trim()));
      },
    });
    if (!RELEASE.test(release)) throw new Error(`it has no ${RELEASE_FILE}`);
    return { release, archive: readFileSync(file) };
  } catch (cause) {
    const message = `${file} is no package of tend: ${messageOf(cause)}`;
    throw new Problem({
      code: "InvalidValue",
      message,
      remedy: 'Make one with "tend pack".',
      cause,
    });
  }
}

function addFiles(files: Map<string, string>, source: string, path: string): void {
  const inside = statSync(source).isFile()
    ? [""]
    : readdirSync(source, { recursive: true, encoding: "utf8" });
  for (const name of inside.filter((it) => !NEEDLESS.test(it))) {
    if (statSync(join(source, name)).isFile()) files.set(join(path, name), join(source, name));
  }
}

/** Each goes at the top, unless another of its name is there, and then beneath what needs it. */
function addDependencies(files: Map<string, string>): void {
  const placed = new Map<string, string>();
  const wanted = UNBUNDLED.map((name) => ({ name, by: packageFolder(), beneath: "" }));
  for (const { name, by, beneath } of wanted) {
    const folders = createRequire(join(by, "package.json")).resolve.paths(`${name}/`) ?? [];
    const found = folders
      .map((it) => join(it, name))
      .find((it) => existsSync(join(it, "package.json")));
    // An optional one is for another kind of machine.
    if (found === undefined || name.startsWith("@types/")) continue;
    const source = realpathSync(found);
    const top = join("node_modules", name);
    const path = (placed.get(top) ?? source) === source ? top : join(beneath, top);
    if (placed.has(path)) continue;
    placed.set(path, source);
    addFiles(files, source, path);
    const manifest = JSON.parse(readFileSync(join(source, "package.json"), "utf8")) as Partial<
      Record<string, object>
    >;
    const needs = Object.keys({ ...manifest["dependencies"], ...manifest["optionalDependencies"] });
    wanted.push(...needs.map((it) => ({ name: it, by: source, beneath: path })));
  }
}
