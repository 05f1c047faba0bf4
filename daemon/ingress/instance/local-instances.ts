import type { Limits } from "../limits.ts";
import type { Upstream } from "../messages.ts";
import type { LocalInstance, Stir } from "../orders.ts";
import { Instance } from "./instance.ts";

interface Group {
  members: Instance[];
  turn: number;
}

/** The instances on this node. */
export class LocalInstances {
  private readonly limits: Limits;
  private readonly onStir: (token: string, stir: Stir) => void;
  private readonly byToken = new Map<string, Instance>();
  /** By service and then version, without those that have been drained. */
  private readonly groups = new Map<string, Map<string, Group>>();
  private readonly closing = new AbortController();

  constructor(limits: Limits, onStir: (token: string, stir: Stir) => void) {
    this.onStir = onStir;
    this.limits = limits;
  }

  update(changes: ReadonlyMap<string, LocalInstance | null>): void {
    for (const [token, spec] of changes) {
      const known = this.byToken.get(token);
      if (known && spec?.service === known.spec.service && spec.version === known.spec.version) {
        known.take(spec);
        if (!spec.isDraining) this.enlist(known);
        continue;
      }
      if (known) this.dismiss(known);
      this.byToken.delete(token);
      if (!spec) continue;
      const instance = new Instance(spec, this.limits, (stir) => this.onStir(token, stir));
      this.byToken.set(token, instance);
      this.enlist(instance);
    }
  }

  of(service: string, version: string): readonly Instance[] {
    return this.groups.get(service)?.get(version)?.members ?? [];
  }

  /** In turn, for a request that has come over the hop. */
  pick(service: string, version: string, tried: readonly Upstream[]): Instance | undefined {
    const group = this.groups.get(service)?.get(version);
    if (!group) return undefined;
    const untried = group.members.filter((it) => !tried.includes(it));
    const fit = untried.filter(({ isFit }) => isFit);
    const best = fit.length > 0 ? fit : untried;
    return best[group.turn++ % best.length];
  }

  async drain(token: string, timeoutMs: number): Promise<void> {
    const instance = this.byToken.get(token);
    await instance?.untilQuiet(timeoutMs, this.closing.signal);
    // It may have been ordered back into service meanwhile.
    if (instance?.spec.isDraining) this.dismiss(instance);
  }

  rest(token: string, idleMs: number): number {
    return this.byToken.get(token)?.rest(idleMs) ?? 0;
  }

  close(): void {
    this.closing.abort();
    for (const instance of this.byToken.values()) this.dismiss(instance);
  }

  private enlist(instance: Instance): void {
    const { service, version } = instance.spec;
    const versions = this.groups.get(service) ?? new Map<string, Group>();
    const group = versions.get(version) ?? { members: [], turn: 0 };
    if (!group.members.includes(instance)) group.members.push(instance);
    this.groups.set(service, versions.set(version, group));
  }

  private dismiss(instance: Instance): void {
    const { service, version } = instance.spec;
    const versions = this.groups.get(service);
    const group = versions?.get(version);
    if (group) group.members = group.members.filter((it) => it !== instance);
    if (group?.members.length === 0) versions?.delete(version);
    if (versions?.size === 0) this.groups.delete(service);
    instance.dismiss();
  }
}
