import type { Location } from "../../apis/problem.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { Knowledge } from "./knowledge.ts";
import type { Output } from "./output/output.ts";
import type { Report } from "./report.ts";
import type { Settings } from "./settings.ts";
import type { Vault } from "./vault/index.ts";

/** One pass over a project. Only `knowledge` outlasts it. */
export interface Importing {
  knowledge: Knowledge;
  settings: Settings;
  report: Report;
  output: Output;
  vault: Vault;
}

/** Where something that is being converted stands. */
export interface Site {
  importing: Importing;
  at: Location | undefined;
  /** The name of the role that it is in, which is its folder under `roles/`. */
  role: string | undefined;
  /** Within a task: takes steps that are to run before it, under its condition. */
  before?: ValueMap[];
}
