import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/cli.ts";

/** A Debian package and what it needs, unpacked without touching the system. */
export function fromDebian(name: string) {
  const tree = join(ROOT, ".cache", name);
  if (!existsSync(tree)) unpack(name, tree);
  const libraries = readdirSync(tree, { recursive: true, withFileTypes: true })
    .filter((entry) => /\.so\.\d+$/.test(entry.name))
    .map((entry) => entry.parentPath);
  return { tree, env: { LD_LIBRARY_PATH: [...new Set(libraries)].join(":") } };
}

function unpack(name: string, tree: string) {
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
  const rehearsal = apt("install", "--simulate", "--no-install-recommends", name);
  apt("download", ...[...rehearsal.matchAll(/^Inst (\S+)/gm)].map(([, needed]) => needed!));
  for (const file of readdirSync(work).filter((it) => it.endsWith(".deb"))) {
    execFileSync("dpkg", ["-x", join(work, file), join(work, "tree")]);
  }
  renameSync(join(work, "tree"), tree);
  rmSync(work, { recursive: true });
}
