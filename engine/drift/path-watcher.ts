// Watches paths by name, through the directories above them. A watch on a file itself would follow
// it when an editor renames another into its place, and would not see one that is made later.
import { watch, type FSWatcher } from "node:fs";
import { join } from "node:path";
import { systemCodeOf } from "../../apis/problem.ts";

interface Branch<Tag> {
  path: string;
  tags: Tag[];
  /** Those that watch all that is directly in it. */
  tagsWithin: Tag[];
  children: Map<string, Branch<Tag>>;
  watcher?: FSWatcher;
}

export interface Listeners<Tag> {
  onChange(tag: Tag): void;
  /** A directory cannot be watched, as when the kernel's limit has been reached. */
  onTrouble(error: unknown): void;
}

export class PathWatcher<Tag> {
  private readonly root: Branch<Tag> = { path: "/", tags: [], tagsWithin: [], children: new Map() };
  private readonly listeners: Listeners<Tag>;

  /** A path that ends in a slash stands for all that is directly in it. */
  constructor(paths: Iterable<readonly [path: string, tag: Tag]>, listeners: Listeners<Tag>) {
    this.listeners = listeners;
    for (const [path, tag] of paths) {
      this.branchAt(path)[path.endsWith("/") ? "tagsWithin" : "tags"].push(tag);
    }
    this.renew();
  }

  /** Watches what is at each name now. A mount can replace a directory without a word. */
  renew(): void {
    for (const branch of branchesFrom(this.root)) this.arm(branch);
  }

  close(): void {
    for (const { watcher } of branchesFrom(this.root)) watcher?.close();
  }

  private branchAt(path: string): Branch<Tag> {
    let branch = this.root;
    for (const name of path.split("/").filter((it) => it !== "")) {
      const child = branch.children.get(name) ?? {
        path: join(branch.path, name),
        tags: [],
        tagsWithin: [],
        children: new Map(),
      };
      branch.children.set(name, child);
      branch = child;
    }
    return branch;
  }

  /** The new watch starts before the old one ends, so that nothing falls between them. */
  private arm(branch: Branch<Tag>): void {
    if (branch.children.size === 0 && branch.tagsWithin.length === 0) return;
    const old = branch.watcher;
    branch.watcher = undefined;
    try {
      branch.watcher = watch(branch.path, { persistent: false }, (_, name) => {
        const child = branch.children.get(name ?? "");
        if (child) this.changed(child);
        for (const tag of branch.tagsWithin) this.listeners.onChange(tag);
      }).on("error", (error) => this.listeners.onTrouble(error));
    } catch (error) {
      const isAbsent = ["ENOENT", "ENOTDIR"].includes(systemCodeOf(error) ?? "");
      if (!isAbsent) this.listeners.onTrouble(error);
    }
    old?.close();
  }

  /** If it is a directory, it may be another one now, with anything in it. */
  private changed(top: Branch<Tag>): void {
    for (const branch of branchesFrom(top)) {
      this.arm(branch);
      for (const tag of [...branch.tags, ...branch.tagsWithin]) this.listeners.onChange(tag);
    }
  }
}

/** Each before those under it. */
function* branchesFrom<Tag>(branch: Branch<Tag>): Generator<Branch<Tag>> {
  yield branch;
  for (const child of branch.children.values()) yield* branchesFrom(child);
}
