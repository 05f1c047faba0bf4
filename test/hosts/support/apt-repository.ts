import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { launch, ok, ROOT } from "../../support/cli.ts";
import { removeFolder } from "../../support/temporary.ts";
import { EXCHANGE, type TestHost } from "./host.ts";

const CACHE = join(ROOT, ".cache", "apt");

/** Where the repository is in a host. */
export const APT_REPOSITORY = join(EXCHANGE, "apt");

/** With lists of its own, it neither needs nor locks the machine's. */
const DOWNLOAD = `
lists=$1; shift
own=(-qq -o Dir::State::Lists="$lists" -o Dir::Cache="$lists" -o Dir::Cache::Archives="$PWD"
     -o APT::Sandbox::User=root -o Debug::NoLocking=true)
mkdir -p "$lists/partial" partial
apt-get "\${own[@]}" update
apt-get "\${own[@]}" install --download-only --reinstall --no-install-recommends "$@"
rm -rf partial lock "$lists"`;

/** Lists the packages in the current folder. PackageKit wants the Release file. */
export const INDEX_PACKAGES = `
dpkg-scanpackages --multiversion . > Packages 2> /dev/null
printf 'Origin: test\\nDate: %s\\nSHA256:\\n %s %s Packages\\n' "$(date -Ru)" \\
  "$(sha256sum < Packages | cut -d' ' -f1)" "$(stat -c %s Packages)" > Release`;

/** A repository of Debian's packages and of what they need that this machine lacks. */
export async function debianPackages(names: string[]) {
  // What the machine lacks changes whenever something is installed on it.
  const key = JSON.stringify([names.toSorted(), statSync("/var/lib/dpkg/status").size]);
  const folder = join(CACHE, createHash("sha256").update(key).digest("hex").slice(0, 16));
  if (existsSync(folder)) return folder;

  mkdirSync(CACHE, { recursive: true });
  const cwd = mkdtempSync(join(CACHE, "partial-"));
  try {
    const script = `${names.length > 0 ? DOWNLOAD : ""}\n${INDEX_PACKAGES}\nchmod 755 .`;
    await ok(launch("bash", ["-ec", script, "bash", join(cwd, "lists"), ...names], { cwd }).ended);
    renameSync(cwd, folder);
  } catch (error) {
    removeFolder(cwd);
    // Another test file may have fetched the same meanwhile.
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

/** A script that makes a folder a host's only apt source, and reads its list. */
export function onlyAptSource(folder: string) {
  return `
rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /var/lib/apt/lists/*
echo 'deb [trusted=yes] file:${folder} ./' > /etc/apt/sources.list.d/test.list
apt-get update -qq`;
}

/**
 * Lets a host install these Debian packages, and no others. To offer packages of its own too, a
 * test puts them in `APT_REPOSITORY` and runs `INDEX_PACKAGES` there.
 */
export async function offerPackages(host: TestHost, names: string[]) {
  cpSync(await debianPackages(names), join(host.exchange, "apt"), { recursive: true });
  await host.sh(onlyAptSource(APT_REPOSITORY));
}
