// Turns the names in a step into plain names, `name=version` and paths.
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import type { Catalogue } from "./catalogue.ts";
import { fetchPackage } from "./fetching.ts";
import type { Database } from "./model.ts";
import type { PackageSpec } from "./parameters.ts";
import { queryInstalled } from "./rpm.ts";
import { matchesName } from "./versions.ts";

interface Means {
  database: Database;
  catalogue: Catalogue;
  host: Host;
}

export async function plainNames(spec: PackageSpec, means: Means): Promise<string[]> {
  const isInstalledOnly = spec.state === "absent" || spec.onlyInstalled;
  const names: string[] = [];
  for (const name of spec.name ?? []) names.push(...(await expand(name, isInstalledOnly, means)));
  return [...new Set(names)];
}

async function expand(name: string, isInstalledOnly: boolean, means: Means): Promise<string[]> {
  const { database, catalogue, host } = means;
  if (name.startsWith("/")) return [name];
  if (name.includes("://")) return [await fetchPackage(name, database, host)];

  const [bare = "", version] = name.split("=");
  if (database.name === "rpm" && version === undefined && /^[^*?]+-\d/.test(name)) {
    const release = await asRelease(name, isInstalledOnly, means);
    if (release !== undefined) return [release];
  }
  if (!/[*?]/.test(bare)) return [name];

  const installed = (await database.list(host)).filter((id) => matchesName(bare, id));
  const found = isInstalledOnly ? installed : [...installed, ...(await catalogue.search(bare))];
  if (found.length === 0 && !isInstalledOnly) throw noMatch(bare);
  return found.sort().map((id) => (version === undefined ? id : `${id}=${version}`));
}

/** Only rpm and dnf can tell `nginx-1.22` from a name such as `java-17-openjdk`. */
async function asRelease(
  text: string,
  isInstalledOnly: boolean,
  { catalogue, host }: Means,
): Promise<string | undefined> {
  let names = (await queryInstalled(["--", text], host)).map(({ name }) => name);
  if (names.length === 0 && !isInstalledOnly) names = await catalogue.search(text);
  const name = names.find((it) => text.startsWith(`${it}-`));
  if (name === undefined || names.includes(text)) return undefined;
  return isInstalledOnly ? name : `${name}=${text.slice(name.length + 1)}`;
}

function noMatch(pattern: string): Problem {
  return new Problem({
    code: "NotFound",
    message: `no repository has a package like ${pattern}`,
    remedy: 'Correct the step, or add a "packageRepository" before it.',
  });
}
