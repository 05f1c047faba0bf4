import { spawnSync } from "node:child_process";
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { NodeReport } from "../../../apis/report.ts";
import { listDrift } from "../../../engine/drift/listing.ts";
import { Engine, type RunOptions } from "../../../engine/engine.ts";
import type { Inputs, Job, TagSelection } from "../../../engine/job.ts";
import { MODULES } from "../../../modules/index.ts";
import { helper } from "../../support/helpers.ts";
import { temporaryFolder, writeFiles } from "../../support/temporary.ts";
import { jobOf, taskBookOf, type Files } from "./job.ts";

interface Extras extends Partial<RunOptions>, TagSelection {
  files?: Files;
  inputs?: Partial<Inputs>;
  run?: string;
  isPlan?: boolean;
  /** The TaskBook's name. */
  name?: string;
  job?: Partial<Job>;
}

const QUIETLY = { signal: new AbortController().signal, onProgress: () => undefined };

/** An engine, and a folder that stands for the host and starts with these files. */
export function workbench(start: Files = {}) {
  const folder = temporaryFolder();
  const [root, stateFolder] = [join(folder, "host"), join(folder, "state")];
  mkdirSync(root);
  writeFiles(root, start);
  const engine = new Engine({ modules: MODULES, stateFolder });
  onTestFinished(() => engine.close());

  const run = (spec: string, extras: Extras = {}) => {
    const { files, inputs, run = "site-1", isPlan = false, tags, skipTags, ...rest } = extras;
    const { name = "site", job: more, ...options } = rest;
    const taskBook = { ...taskBookOf(spec, files), name };
    const job = { ...jobOf(taskBook, root, inputs), run, isPlan, tags, skipTags, ...more };
    return engine.run(job, { ...QUIETLY, ...options });
  };
  const errand = (run: string, name: string) => ({
    run,
    taskBook: `default/${name}`,
    stepTimeoutMs: 60_000,
  });
  return {
    folder,
    root,
    stateFolder,
    engine,
    run,
    apply: async (spec: string, extras?: Extras) => (await run(spec, extras)).report,
    plan: async (spec: string, extras?: Extras) =>
      (await run(spec, { ...extras, isPlan: true })).report,
    revert: (reverts: string, name = "site") =>
      engine.revert({ ...errand(`revert-${reverts}`, name), reverts }, QUIETLY),
    depart: (name = "site") => engine.depart(errand("departure", name), QUIETLY),
    drift: async () => (await listDrift(engine.estate, {}, QUIETLY)).items,
    write: (name: string, text: string) => writeFileSync(join(root, name), text),
    path: (name: string) => join(root, name),
    read: (name: string) => readFileSync(join(root, name), "utf8"),
    /** Applies in a process of its own, started through `wrapper`. */
    applyInChild(spec: string, wrapper: string[] = []) {
      const child = [...helper("engine"), spec, root, stateFolder];
      const [program = "", ...words] = [...wrapper, ...child];
      return spawnSync(program, words, { encoding: "utf8", timeout: 60_000 });
    },
  };
}

export function statuses(report: NodeReport) {
  return report.steps.map((step) => step.status).join(" ");
}

export function logsOf(report: NodeReport) {
  return report.steps.flatMap((step) => step.log ?? []);
}

/** Everything under a folder: a file as `MODE CONTENT`, a directory as `MODE/`, a link as `-> TARGET`. */
export function treeOf(folder: string, prefix = ""): Record<string, string> {
  const entries = readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = lstatSync(path);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) return [[prefix + name, `-> ${readlinkSync(path)}`]];
    if (stats.isFile()) return [[prefix + name, `${mode} ${readFileSync(path, "latin1")}`]];
    return [[prefix + name, `${mode}/`], ...Object.entries(treeOf(path, `${prefix}${name}/`))];
  });
  return Object.fromEntries(entries);
}
