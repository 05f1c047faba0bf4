import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/cli.ts";

const UNPACKED = join(ROOT, ".cache", "cfengine");

export interface Cfengine {
  /** Holds cf-agent and cf-promises. */
  programs: string;
  env: Record<string, string>;
}

/** The installed CFEngine, or else Debian's packages, unpacked without touching the system. */
export function obtainCfengine(): Cfengine {
  const installed = ["/usr/bin", "/var/cfengine/bin"].find((bin) =>
    existsSync(join(bin, "cf-agent")),
  );
  if (installed) return { programs: installed, env: {} };
  if (!existsSync(UNPACKED)) unpackFromDebian();

  const libraries = readdirSync(UNPACKED, { recursive: true, withFileTypes: true })
    .filter((entry) => /\.so\.\d+$/.test(entry.name))
    .map((entry) => entry.parentPath);
  return {
    programs: join(UNPACKED, "usr", "bin"),
    env: { LD_LIBRARY_PATH: [...new Set(libraries)].join(":") },
  };
}

function unpackFromDebian() {
  console.error("Fetching Debian's cfengine3...");
  const work = `${UNPACKED}.partial`;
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
  const rehearsal = apt("install", "--simulate", "--no-install-recommends", "cfengine3");
  apt("download", ...[...rehearsal.matchAll(/^Inst (\S+)/gm)].map(([, name]) => name!));
  for (const file of readdirSync(work).filter((name) => name.endsWith(".deb"))) {
    execFileSync("dpkg", ["-x", join(work, file), join(work, "tree")]);
  }
  renameSync(join(work, "tree"), UNPACKED);
  rmSync(work, { recursive: true });
}
