// The passing folders in which one step runs OpenTofu.
import { accessSync, constants, existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { Problem } from "../../apis/problem.ts";
import { identityOfProcess, pidsWithWord, type StepFiles } from "../../engine/module/index.ts";
import type { Spec } from "./parameters.ts";

/** Every apply has this flag, so that it leaves no second copy of the state. */
export const NO_BACKUP = "-backup=-";
const IN_MEMORY = "/dev/shm";
const PREFIX = "tend-opentofu-";
const LOCK_FILE = ".terraform.lock.hcl";
const CONFIGURATION = /\.(tf|tofu)(\.json)?$/;

export class Workspace {
  /** The root module. */
  readonly root: string;
  /** For modules and providers, which are large and have to be executable. */
  private readonly onDisk: string;
  /** For the variables, the plan and the state that it is made from. */
  private readonly inMemory: string;
  private hadLockFile = true;

  constructor({ path, root = "" }: Spec) {
    this.onDisk = makeFolderIn(resolve(tmpdir()));
    this.inMemory = makeFolderIn(isWritable(IN_MEMORY) ? IN_MEMORY : resolve(tmpdir()));
    this.root = join(path ?? join(this.onDisk, "source"), root);
  }

  get dataFolder(): string {
    return join(this.onDisk, "data");
  }

  /** A folder on the node is left as it was found. */
  get initFlags(): string[] {
    return this.isOwn || !this.hadLockFile ? [] : ["-lockfile=readonly"];
  }

  private get isOwn(): boolean {
    return this.root.startsWith(`${this.onDisk}/`);
  }

  furnish({ source, path, root }: Spec, files: StepFiles): void {
    for (const file of source === undefined ? [] : files.tree(source)) {
      const target = join(this.onDisk, "source", file.path);
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, file.content, { mode: file.isExecutable ? 0o755 : 0o644 });
    }
    const isFolder = statSync(this.root, { throwIfNoEntry: false })?.isDirectory();
    if (!isFolder || !readdirSync(this.root).some((name) => CONFIGURATION.test(name))) {
      throw new Problem({
        code: source === undefined ? "NotFound" : "MissingFile",
        message: `there are no .tf files in ${join(source ?? path ?? "", root ?? "")}`,
        remedy: "Name the folder of the root module.",
      });
    }
    this.hadLockFile = existsSync(join(this.root, LOCK_FILE));
  }

  pathOf(name: string): string {
    return join(this.inMemory, name);
  }

  /** Returns its path. */
  write(name: string, content: string): string {
    writeFileSync(this.pathOf(name), content, { mode: 0o600 });
    return this.pathOf(name);
  }

  remove(): void {
    if (!this.hadLockFile) rmSync(join(this.root, LOCK_FILE), { force: true });
    for (const folder of [this.inMemory, this.onDisk]) removeFolder(folder);
  }
}

/** Each is named after its process, so that those of one that was killed can be cleared away. */
function makeFolderIn(parent: string): string {
  for (const name of readdirSync(parent).filter((it) => it.startsWith(PREFIX))) {
    const [owner = ""] = name.slice(PREFIX.length).split("-");
    const stats = statSync(join(parent, name), { throwIfNoEntry: false });
    const isForsaken = identityOfProcess(Number.parseInt(owner)) !== owner;
    // An apply outlives the tend that began it.
    const isIdle = isForsaken && pidsWithWord(NO_BACKUP).length === 0;
    if (isIdle && stats?.uid === process.geteuid?.()) removeFolder(join(parent, name));
  }
  return mkdtempSync(join(parent, `${PREFIX}${identityOfProcess(process.pid) ?? ""}-`));
}

function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
