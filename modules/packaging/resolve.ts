// Turns the names in a step into packages, each with the version to install.
import { Problem } from "../../apis/problem.ts";
import { Unknowable, type Host } from "../../engine/module/index.ts";
import { PATH } from "../paths/kind.ts";
import { locate } from "../paths/locate.ts";
import type { Catalogue } from "./catalogue.ts";
import { statesOf } from "./effects.ts";
import type { Database, Offer, PackageState } from "./model.ts";
import { matchesVersion } from "./versions.ts";

const MOST_VERSIONS_NAMED = 8;

export interface Request {
  id: string;
  /** The versions that will do. */
  pattern?: string;
  file?: string;
}

export interface Resolved extends Request {
  version: string;
}

export interface Resolver {
  database: Database;
  catalogue: Catalogue;
  host: Host;
  wantsLatest: boolean;
  endsHolds: boolean;
}

/** Reads `name`, `name=version`, or the path of a package's file. */
export async function requestOf(
  name: string,
  version: string | undefined,
  database: Database,
  host: Host,
): Promise<Request> {
  if (!name.startsWith("/")) {
    const [bare = "", pattern = version] = name.split("=");
    return { id: database.idOf(bare), pattern };
  }
  const { id: file, exists } = locate(name, host, { follow: true });
  if (!exists) {
    const remedy = 'Put it there in an earlier "download" or "file" step.';
    throw new Problem({ code: "NotFound", message: `there is no file ${name}`, remedy });
  }
  if (host.overlay(PATH).get(file)) {
    throw new Unknowable(`depends on ${name}, which a plan does not write`);
  }
  const release = await database.inspect(file, host);
  return { id: release.id, pattern: release.version, file: name };
}

/** The repositories are asked only about what the host does not settle, and in one question. */
export async function resolve(requests: Request[], resolver: Resolver): Promise<Resolved[]> {
  const { database, catalogue, host } = resolver;
  const states = await statesOf(database, idsOf(requests), host);
  const items = requests.map((request, index) => {
    const state = states[index] ?? null;
    return { request, state, version: settledVersion(request, state, resolver) };
  });
  const open = items.filter(({ version }) => version === undefined);
  const complain = (offer: Offer, index: number): string | undefined => {
    const item = open[index];
    if (!item || offer.providers.length > 0) return undefined;
    return choose(item.request, item.state, offer, database)
      ? undefined
      : lackOf(item.request, offer);
  };
  const asked = idsOf(open.map(({ request }) => request));
  const offers = open.length > 0 ? await catalogue.offers(asked, complain) : [];

  const resolved: Resolved[] = [];
  for (const item of items) {
    const { request, state } = item;
    const offer = offers[open.indexOf(item)];
    const version = offer ? choose(request, state, offer, database) : item.version;
    if (version !== undefined) resolved.push({ ...request, version });
    else {
      const id = await chooseProvider(request.id, offer?.providers ?? [], resolver);
      resolved.push(...(await resolve([{ ...request, id }], resolver)));
    }
  }
  return resolved;
}

function idsOf(requests: Request[]): string[] {
  return requests.map(({ id }) => id);
}

function settledVersion(
  { id, pattern, file }: Request,
  state: PackageState | null,
  { wantsLatest, endsHolds, host }: Resolver,
): string | undefined {
  if (file !== undefined) return pattern;
  if (!state) return undefined;
  const { version, isHeld } = state;
  if (pattern !== undefined) return matchesVersion(pattern, version) ? version : undefined;
  if (!wantsLatest) return version;
  if (!isHeld || endsHolds) return undefined;
  host.note(`${id} is held at ${version}`);
  return version;
}

function choose(
  { pattern }: Request,
  state: PackageState | null,
  { candidate, versions }: Offer,
  { compare }: Database,
): string | undefined {
  const choices =
    pattern === undefined
      ? [candidate ?? [], state?.version ?? []].flat()
      : versions.filter((version) => matchesVersion(pattern, version));
  return choices.sort(compare).at(-1);
}

function lackOf({ id, pattern }: Request, { versions }: Offer): string {
  if (versions.length === 0) return `no repository has a package ${id}`;
  if (pattern === undefined) return `the host's preferences rule out every version of ${id}`;
  const known = versions.slice(0, MOST_VERSIONS_NAMED).join(", ");
  return `no repository has ${id} ${pattern} (there is ${known})`;
}

async function chooseProvider(
  name: string,
  providers: string[],
  { database, host }: Resolver,
): Promise<string> {
  const states = await statesOf(database, providers, host);
  const chosen =
    providers.length === 1 ? providers[0] : providers.find((_, index) => states[index]);
  if (chosen !== undefined) return chosen;
  throw new Problem({
    code: "InvalidValue",
    message: `${name} is a virtual package, which ${providers.join(", ")} provide`,
    remedy: "Name one of them.",
  });
}
