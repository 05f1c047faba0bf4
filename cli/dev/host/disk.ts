import {
  chmodSync,
  chownSync,
  existsSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { innermost, isWithin, readMounts } from "./mounts.ts";
import { runTool } from "./tools.ts";

/** Where these are file systems of their own, a host cannot do without them. */
const SYSTEM_FOLDERS = /^\/(etc|opt|root|usr(\/local)?|var(\/(cache|lib|log|spool))?)$/;

/** One of the machine's file systems, and the host's changes to it. */
export interface Layer {
  point: string;
  /** The folder, within the disk's, that holds overlayfs's `upper` and `work`. */
  name: string;
}

/** A host's copy-on-write view of the machine. It may be edited only while the host is off. */
export class Disk {
  readonly folder: string;
  readonly layers: Layer[];
  private readonly mountPoints = readMounts().map(({ point }) => point);

  constructor(folder: string) {
    this.folder = folder;
    const points = ["/", ...this.mountPoints.filter((point) => SYSTEM_FOLDERS.test(point)).sort()];
    this.layers = points.map((point) => ({ point, name: layerName(point) }));
  }

  /** The folders that hold all that the host has written. */
  get uppers(): string[] {
    return this.layers.map(({ name }) => join(this.folder, name, "upper"));
  }

  create(): void {
    for (const { point, name } of this.layers) {
      mkdirSync(join(this.folder, name, "work"), { recursive: true });
      this.copyFolder(point);
    }
  }

  /** Whether a path of the machine's is on a file system that the host has a view of. */
  covers(path: string): boolean {
    const mountPoint = innermost(this.mountPoints, path);
    return this.layers.some(({ point }) => point === mountPoint);
  }

  write(path: string, content: string, mode = 0o644): void {
    const target = this.makeRoomFor(path);
    writeFileSync(target, content);
    chmodSync(target, mode);
  }

  link(path: string, target: string): void {
    symlinkSync(target, this.makeRoomFor(path));
  }

  /** Takes the machine's files or folders out of the view, each by a whiteout. */
  hide(paths: string[]): void {
    const seen = paths
      .filter((path) => existsSync(dirname(path)) && lstatSync(path, { throwIfNoEntry: false }))
      .map(resolveParents)
      .filter((path) => this.covers(path));
    const outermost = [...new Set(seen)].filter(
      (path) => !seen.some((other) => other !== path && isWithin(other, path)),
    );
    const places = outermost.map((path) => this.makeRoomFor(path));
    runTool(["sh", "-ec", 'for path; do mknod "$path" c 0 0; done', "sh", ...places]);
  }

  private makeRoomFor(path: string): string {
    const real = resolveParents(path);
    this.copyFolder(dirname(real));
    const target = this.inUpper(real);
    rmSync(target, { recursive: true, force: true });
    return target;
  }

  /** The host sees the owner and mode of the upper folder, so they must be the machine's. */
  private copyFolder(path: string): void {
    const target = this.inUpper(path);
    if (existsSync(target)) return;
    if (!this.layers.some(({ point }) => point === path)) this.copyFolder(dirname(path));
    const { mode = 0o755, uid = 0, gid = 0 } = statSync(path, { throwIfNoEntry: false }) ?? {};
    mkdirSync(target);
    chownSync(target, uid, gid);
    chmodSync(target, mode);
  }

  private inUpper(path: string): string {
    const points = this.layers.map(({ point }) => point);
    const point = innermost(points, path);
    return join(this.folder, layerName(point), "upper", relative(point, path));
  }
}

function layerName(point: string): string {
  return point === "/" ? "root" : point.slice(1).replaceAll("/", "-");
}

/** Without links on the way, such as `/lib`, which a folder in the upper layer would cover. */
export function resolveParents(path: string): string {
  const parent = dirname(path);
  return join(existsSync(parent) ? realpathSync(parent) : resolveParents(parent), basename(path));
}
