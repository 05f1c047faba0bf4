import { readdirSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { digestOf } from "../../apis/digest.ts";
import type { FunctionStatus } from "../../apis/kinds/function.ts";
import { toPlain } from "../../apis/values/plain.ts";
import { readIfAny } from "./cluster.ts";
import { object } from "./manifests.ts";
import { ask, Shop, type Asking } from "./services.ts";

export const CODE = readFileSync(new URL("function.mjs", import.meta.url), "utf8");

/** The Functions of a test cluster, each of one file, at `/NAME`. */
export class Workshop extends Shop {
  store(names: string[], spec: object = {}, code = CODE) {
    const content = Buffer.from(code);
    const objects = names.map((name) => ({
      ...object("Function", name, { runtime: "node", source: "f.mjs", domain: "shop", ...spec }),
      files: { "f.mjs": digestOf(content) },
    }));
    return this.cluster.api.apply({ objects, contents: new Map([[digestOf(content), content]]) });
  }

  /** Returns once it is ready, or else throws. It is deleted when the current test ends. */
  async deploy(name: string, spec: object = {}, code = CODE) {
    const { changes } = await this.store([name], spec, code);
    const reference = { kind: "Function", name };
    if (changes[0]?.action === "created") {
      onTestFinished(async () => void (await this.cluster.api.delete([reference])));
    }
    const { metadata } = await this.cluster.api.get(reference);
    const query = { kind: "Function", resourceVersion: metadata.resourceVersion };
    const isReady = async () => {
      const { observedGeneration, conditions: [ready] = [] } = await this.state(name);
      if (observedGeneration !== metadata.generation) return false;
      if (ready?.status === "False") throw new Error(ready.message);
      return ready?.status === "True";
    };
    if (await isReady()) return;
    for await (const change of this.cluster.api.watch(query, AbortSignal.timeout(60_000))) {
      if (change.object.metadata.name === name && (await isReady())) return;
    }
    throw new Error(JSON.stringify(await this.state(name)));
  }

  async state(name: string) {
    const { status } = await this.cluster.api.get({ kind: "Function", name });
    return { instances: [], ...(toPlain(status ?? null) as object) } as unknown as FunctionStatus;
  }

  call(path: string, asking?: Asking) {
    return ask(this.door("n1"), path, asking);
  }

  /** The ids of the generic and specialised instances of the Runtime `node`. */
  processes() {
    const isOwn = (pid: string) => {
      try {
        if (!readIfAny(`/proc/${pid}/cmdline`)?.startsWith("node\0node/run.mjs")) return false;
        return readIfAny(`/proc/${pid}/environ`)?.includes(this.cluster.folder);
      } catch {
        return false;
      }
    };
    return readdirSync("/proc")
      .filter((it) => /^\d+$/.test(it) && isOwn(it))
      .map(Number);
  }
}
