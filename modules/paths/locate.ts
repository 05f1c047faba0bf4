// Finds where a path leads, through the host's links and through a plan's earlier changes.
import { basename, dirname, join } from "node:path";
import { Problem } from "../../apis/problem.ts";
import { Unknowable, type Host, type Resource } from "../../engine/module/index.ts";
import { namesOnHost, PATH } from "./kind.ts";
import { isStillCanonical, readPath, wrongType, type Attributes, type PathState } from "./state.ts";
import { expandHome, expandLocalHome, makerOf, ownOwners, type Owners } from "./user-paths.ts";

/** The kernel's own limit. */
const MOST_LINKS = 40;

export interface Place {
  id: string;
  exists: boolean;
  /** The directories above it that do not exist, outermost first. */
  missing: string[];
  /** The nearest thing at or above it that does exist. */
  nearest: { id: string; state: PathState };
  /** The links that were followed on the way. */
  links: { id: string; uid: number }[];
  /** Whose it is if it has to be made, if not tend's own. */
  maker?: Owners;
}

/** Without the content of a file on the host. */
export function look(id: string, host: Host): PathState | null {
  const planned = host.overlay<PathState>(PATH).get(id);
  return planned === undefined ? readPath(id, { withContent: false }) : planned;
}

/** `follow` says whether a link at the very end is followed too. */
export function locate(path: string, host: Host, { follow }: { follow: boolean }): Place {
  const overlay = host.overlay(PATH);
  const parent = dirname(path);
  const start = overlay.isEmpty && isStillCanonical(parent, host) ? parent : "/";
  const names = namesIn(start === "/" ? path : basename(path));
  const absent: string[] = [];
  const links: Place["links"] = [];
  let reached = start;
  let state: PathState | null = null;

  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    if (name === "..") {
      if (absent.pop() === undefined) [reached, state] = [dirname(reached), null];
      continue;
    }
    const id = entryOf(absent.at(-1) ?? reached, name);
    const isDeadEnd: boolean = absent.length > 0 || (state !== null && state.type !== "directory");
    // Nothing lies past a dead end, but the overlay throws if it holds a doubt about that.
    if (isDeadEnd) overlay.get(id);
    const found: PathState | null = isDeadEnd ? null : look(id, host);
    if (!found) absent.push(id);
    else if (found.type === "link" && (follow || names.length > 0)) {
      if (links.push({ id, uid: found.uid }) > MOST_LINKS) throw linkLoop(path);
      names.unshift(...namesIn(found.target));
      if (found.target.startsWith("/")) [reached, state] = ["/", null];
    } else [reached, state] = [id, found];
  }

  state ??= look(reached, host);
  if (!state) throw noDirectory(reached);
  const id = absent.at(-1) ?? reached;
  const nearest = { id: reached, state };
  return { id, exists: absent.length === 0, missing: absent.slice(0, -1), nearest, links };
}

/** As `join`, for parts that are normal already. */
function entryOf(directory: string, name: string): string {
  return directory === "/" ? `/${name}` : `${directory}/${name}`;
}

function namesIn(path: string): string[] {
  return path.split("/").filter((name) => name !== "" && name !== ".");
}

/** Like `locate`, but refuses a link by which its owner could have tend change what is not theirs. */
export function locateToChange(path: string, host: Host, options: { follow: boolean }): Place {
  const place = locate(path, host, options);
  const trusted = [0, ownOwners().uid, place.nearest.state.uid];
  const planted = place.links.find(({ uid }) => !trusted.includes(uid));
  if (!planted) return place;
  throw new Problem({
    code: "Refused",
    message: `the link ${planted.id} belongs to a user who does not own ${place.nearest.id}, where it leads`,
    remedy: "If the link is meant to be there, give it to root, or name the real path.",
  });
}

/** `locateToChange` for a path that the step's author gave, which `runAs` bears on. */
export async function locateAsUser(
  path: string,
  host: Host,
  options = { follow: true },
): Promise<Place> {
  const maker = await makerOf(host);
  return { ...locateToChange(await expandHome(path, host), host, options), maker };
}

export function locateToRemove(path: string, host: Host): Place {
  requireExact(path, "remove");
  const place = locateToChange(path, host, { follow: false });
  const { doubt } = host.forecast;
  // A package or a command that a plan has passed over may yet put something there.
  if (!place.exists && doubt !== undefined) throw new Unknowable(doubt);
  return place;
}

/** `/srv/app/{{ name }}` with an empty name is all of `/srv/app`. */
export function requireExact(path: string, verb: string): void {
  if (!/\/$|\/\/|\/\.\.?(?:\/|$)/.test(path)) return;
  throw new Problem({
    code: "Refused",
    message: `${path} has an empty, "." or ".." part, so this could ${verb} more than was meant`,
    remedy: `Name exactly what to ${verb}, with no "/" at the end.`,
  });
}

/** The directory in which a place, or the first of its missing parents, would be made. */
export function containerOf({ nearest }: Place): Attributes {
  if (nearest.state.type === "directory") return nearest.state;
  throw wrongType(nearest.id, nearest.state, "directory");
}

export function requireParent(place: Place): void {
  if (!place.exists) containerOf(place);
  if (place.missing.length > 0) throw noDirectory(dirname(place.id));
}

export function requireDirectory(place: Place): void {
  if (!place.exists) throw noDirectory(place.id);
  containerOf(place);
}

export function isEmptyDirectory(id: string, host: Host): boolean {
  return everythingUnder(id, host).next().done === true;
}

/** Each directory comes before its contents. Links are not followed, and no content is read. */
export function* everythingUnder(
  root: string,
  host: Host,
  isPassedOver: (id: string) => boolean = () => false,
): Generator<[id: string, state: PathState]> {
  const planned = host.overlay(PATH);
  const directories = [root];
  for (const directory of directories) {
    const onHost = namesOnHost(directory).map((name) => join(directory, name));
    for (const id of [...new Set([...onHost, ...planned.idsIn(directory)])].sort()) {
      const state = isPassedOver(id) ? null : look(id, host);
      if (state?.type === "directory") directories.push(id);
      if (state) yield [id, state];
    }
  }
}

/** The `reach` of a module whose one resource is at `path`. */
export function reachOfPath(
  spec: { path?: string; state?: string },
  host: Host,
  follow = true,
): Resource[] {
  const path = spec.path === undefined ? undefined : expandLocalHome(spec.path, host);
  if (path === undefined) return [];
  const { id } = locate(path, host, { follow: follow && spec.state !== "absent" });
  return [{ kind: PATH, id }];
}

function noDirectory(path: string): Problem {
  return new Problem({
    code: "NotFound",
    message: `there is no directory ${path}`,
    remedy: 'Make it in an earlier "directory" step.',
  });
}

function linkLoop(path: string): Problem {
  return new Problem({
    code: "Environment",
    message: `the links on the way to ${path} form a loop`,
    remedy: "Remove one of them.",
  });
}
