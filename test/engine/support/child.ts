// Applies one TaskBook and prints its report, for tests that need a process to kill or confine.
import { Engine } from "../../../engine/engine.ts";
import { MODULES } from "../../../modules/index.ts";
import { jobOf, taskBookOf } from "./job.ts";

const [spec = "", root = "", stateFolder = ""] = process.argv.slice(2);
const engine = new Engine({ modules: MODULES, stateFolder });
const options = { signal: new AbortController().signal, onProgress: () => undefined };
const { report } = await engine.run(jobOf(taskBookOf(spec), root), options);
await engine.close();
console.log(JSON.stringify(report));
