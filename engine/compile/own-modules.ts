import { CONTROL_STEPS, GROUP_FIELDS, HANDLER_FIELDS } from "../../apis/kinds/control-steps.ts";
import { STEP_FIELDS } from "../../apis/kinds/step.ts";
import { placesOfModule } from "../../apis/manifests/places.ts";
import { Problem } from "../../apis/problem.ts";
import type { Read } from "../job.ts";
import type { ModuleSet } from "../module/module-set.ts";
import { loadOwnModule } from "../module/own.ts";
import type { BookFiles } from "./files.ts";

const STEP_KEYS = { ...STEP_FIELDS, ...CONTROL_STEPS, ...GROUP_FIELDS, ...HANDLER_FIELDS };

/** Adds a TaskBook's own modules to the built-in ones, as its steps name them. */
export class OwnModules {
  /** Their files, which are inputs of every run. */
  readonly reads = new Set<Read>();
  private readonly files: BookFiles;
  private readonly modules: ModuleSet;
  private readonly settled = new Set<string>();
  private readonly loaded = new Map<string, { path: string; text: string }>();

  constructor(files: BookFiles, modules: ModuleSet) {
    this.files = files;
    this.modules = modules;
  }

  /** Takes the module that this key of a step names, if there is one. Throws its faults. */
  take(key: string, root: string): void {
    if (this.settled.has(root + key)) return;
    const places = placesOfModule(key).map((place) => root + place);
    const [path, twin] = places.filter((it) => this.files.has(it));
    if (path !== undefined) {
      this.reads.add(`file:${path}`);
      if (twin !== undefined) throw this.clash(twin, `${path} has this module's name too`);
      this.load(key, path);
    }
    this.settled.add(root + key);
  }

  /** A name means one module in the whole TaskBook, wherever its steps are from. */
  private load(key: string, path: string): void {
    const source = { path: this.files.nameOf(path), text: this.files.text(path) };
    const earlier = this.loaded.get(key);
    if (earlier?.text === source.text) return;
    if (earlier) throw this.clash(path, `${earlier.path} has this module's name too`);
    const isTaken = this.modules.has(key) && !this.modules.get(key)?.givesWay;
    if (isTaken || Object.hasOwn(STEP_KEYS, key)) {
      throw this.clash(path, `"${key}" is built into tend, so a module cannot have that name`);
    }
    this.modules.add(loadOwnModule(source));
    this.loaded.set(key, source);
  }

  private clash(path: string, message: string): Problem {
    const at = { file: this.files.nameOf(path), line: 1, column: 1 };
    return new Problem({ code: "AlreadyExists", at, message, remedy: "Rename this file." });
  }
}
