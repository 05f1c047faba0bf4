import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Endpoint } from "../../../apis/address.ts";
import { ARTIFACT } from "../../../apis/kinds/component.ts";
import { Problem } from "../../../apis/problem.ts";
import type { Dossier } from "../services/dossier.ts";
import { Launcher, type LauncherParts } from "../services/launcher.ts";
import type { Generic } from "./generic.ts";
import type { Pools } from "./pools.ts";

/** For a Component with `code`: each start takes a generic instance, and hands it the artifact. */
export class Specialiser extends Launcher {
  generic: Generic | undefined;
  private readonly pools: Pools;

  constructor(parts: LauncherParts & { pools: Pools }, dossier: Dossier) {
    super(parts, dossier);
    this.pools = parts.pools;
  }

  get isRunning(): boolean {
    return this.generic?.sandbox.isRunning ?? false;
  }

  get endpoint(): Endpoint | undefined {
    return this.generic && (this.lodging ?? this.generic).endpoint;
  }

  get timeoutMs(): number {
    return this.dossier.kept.assignment.patience?.timeoutMs ?? this.spec.startTimeout;
  }

  /** Whoever is told of the generic instance must see to its log. */
  async start(onTaken: (log: string) => void): Promise<void> {
    const { spec, lodging, timeoutMs } = this;
    const { runtime = "", signature = "" } = spec.code ?? {};
    const artifact = readFileSync(join(this.appFolder, ARTIFACT));
    const place = await lodging?.moveIn();
    const network = place && { ...place, host: lodging?.endpoint?.host ?? "" };
    const generic = await this.pools.take(runtime, { memory: spec.memory, cpu: spec.cpu, network });
    this.generic = generic;
    generic.sandbox.keepsLog = true;
    const code = { artifact, signature, timeoutMs, env: Object.fromEntries(this.environment) };
    const isTaken = await generic
      .specialise(code, spec.startTimeout)
      .finally(() => onTaken(generic.sandbox.log));
    if (isTaken) return;

    await this.parts.pantry.discard(this.dossier.kept.assignment.component);
    const message = "its code was refused, as it is not what the cluster has signed";
    throw new Problem({ code: "Refused", message, remedy: "It is fetched again." });
  }

  async stop(graceMs: number): Promise<boolean> {
    const { generic } = this;
    this.generic = undefined;
    await generic?.end(graceMs);
    return true;
  }
}
