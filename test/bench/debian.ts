import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/cli.ts";

/** A Debian package and, unless it `isAlone`, what it needs, unpacked without touching the system. */
export function fromDebian(name: string, { isAlone = false } = {}) {
  const tree = join(ROOT, ".cache", name);
  if (!existsSync(tree)) unpack(name, tree, isAlone);
  const libraries = readdirSync(tree, { recursive: true, withFileTypes: true })
    .filter((entry) => /\.so\.\d+$/.test(entry.name))
    .map((entry) => entry.parentPath);
  return { tree, env: { LD_LIBRARY_PATH: [...new Set(libraries)].join(":") } };
}

function unpack(name: string, tree: string, isAlone: boolean) {
  console.error(`Fetching Debian's ${name}...`);
  const work = `${tree}.partial`;
  rmSync(work, { recursive: true, force: true });
  mkdirSync(join(work, "lists", "partial"), { recursive: true });
  const own = [
    "-o",
    `Dir::State::Lists=${work}/lists`,
    "-o",
    `Dir::Cache=${work}`,
    "-o",
    "Debug::NoLocking=1",
  ];
  const apt = (...args: string[]) =>
    execFileSync("apt-get", [...own, ...args], {
      cwd: work,
      encoding: "utf8",
      stdio: "pipe",
      timeout: 300_000,
    });

  apt("update");
  const rehearsal = () => apt("install", "--simulate", "--no-install-recommends", name);
  const wanted = isAlone ? [name] : [...rehearsal().matchAll(/^Inst (\S+)/gm)].map(([, it]) => it!);
  apt("download", ...wanted);
  for (const file of readdirSync(work).filter((it) => it.endsWith(".deb"))) {
    execFileSync("dpkg", ["-x", join(work, file), join(work, "tree")]);
  }
  renameSync(join(work, "tree"), tree);
  rmSync(work, { recursive: true });
}
