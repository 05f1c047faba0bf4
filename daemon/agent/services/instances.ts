import { NodeServices } from "../../../apis/generated/tend/v1alpha/services_pb.ts";
import { messageOf } from "../../../apis/problem.ts";
import { allOrFirstFailure } from "../../../apis/waiting.ts";
import { KEYS, type Posting } from "../../services/entries.ts";
import type { InstanceOutput, InstanceReport, OutputQuery } from "../../services/reports.ts";
import { Chore } from "../chore.ts";
import { FunctionInstance } from "../functions/function-instance.ts";
import type { Pools } from "../functions/pools.ts";
import { Specialiser } from "../functions/specialiser.ts";
import type { Bulletin } from "./bulletin.ts";
import { Dossier } from "./dossier.ts";
import type { Instance, InstanceParts } from "./instance.ts";
import { ProgramInstance } from "./program-instance.ts";
import { ProgramLauncher } from "./program-launcher.ts";

/** The output of instances that have gone: so many of each Service, for so long. */
const GONE_KEPT = { count: 5, forMs: 86_400_000 };
const MOST_BYTES_OF_ONE = 256 * 1024;
/** What a starting daemon has found out by then goes in one report. */
const REPORT_REST_MS = 10;

export type InstancesParts = Omit<InstanceParts, "onChange"> & {
  folder: string;
  bulletin: Bulletin;
  pools: Pools;
};

/** Runs the instances that are assigned to this node, and says how they are. */
export class Instances {
  private readonly parts: InstancesParts;
  /** By token. */
  private readonly living = new Map<string, Instance>();
  private readonly gone = new Set<Dossier>();
  private readonly running = new Set<Promise<void>>();
  /** The Services of which the cluster may not have this node's last word. */
  private readonly unreported = new Set<string>();
  private readonly reporting: Chore;
  private readonly tidying: Chore;

  constructor(parts: InstancesParts) {
    const { log } = parts;
    this.parts = parts;
    parts.gateway.onStir = (token, stir) => {
      const instance = this.living.get(token);
      if (instance instanceof FunctionInstance) instance.stir(stir);
    };
    const report = (): Promise<undefined> => this.report();
    this.reporting = new Chore({
      purpose: "report instances",
      work: report,
      restMs: REPORT_REST_MS,
      log,
    });
    this.tidying = new Chore({
      purpose: "remove what instances left",
      work: () => this.tidy(),
      log,
    });
  }

  async run(signal: AbortSignal, dossiers: Dossier[]): Promise<void> {
    const { bulletin } = this.parts;
    for (const dossier of dossiers) {
      if (dossier.kept.goneAt === undefined) this.keepUp(dossier, signal);
      else this.gone.add(dossier);
    }
    if (this.living.size > 0) bulletin.callFor();
    bulletin.follow((keys) => {
      if (bulletin.isFresh && !signal.aborted) this.heed(keys, signal);
    });
    await Promise.all([this.reporting.run(signal), this.tidying.run(signal)]);
    await Promise.all(this.running);
  }

  output({ service, cursors, mostBytes }: OutputQuery): InstanceOutput[] {
    const all = [...this.gone, ...Array.from(this.living.values(), ({ dossier }) => dossier)];
    const own = all.filter(({ kept }) => kept.assignment.service === service);
    const share = Math.min(Math.ceil(mostBytes / own.length), MOST_BYTES_OF_ONE);
    return own.flatMap((dossier) => dossier.outputs(cursors, share));
  }

  private heed(keys: string[], signal: AbortSignal): void {
    const { folder, bulletin, log } = this.parts;
    const postings = keys.filter((key) => key.startsWith(KEYS.posting));
    // One that was taken away while the daemon was down has no key that could change.
    const orphaned = Array.from(this.living.values(), serviceOf).filter(
      (service) => !bulletin.entries.has(KEYS.posting + service),
    );
    const noting: Promise<void>[] = [];
    for (const service of new Set([
      ...postings.map((it) => it.slice(KEYS.posting.length)),
      ...orphaned,
    ])) {
      const { assignments = [] } = bulletin.read<Posting>(KEYS.posting + service) ?? {};
      for (const instance of this.ofService(service)) {
        const assignment = assignments.find(({ token }) => token === tokenOf(instance));
        noting.push(assignment ? instance.heed(assignment) : instance.retire());
      }
      for (const assignment of assignments.filter(({ token }) => !this.living.has(token))) {
        this.keepUp(new Dossier(folder, { assignment, restarts: 0 }), signal);
      }
      this.reconsider(service);
    }
    allOrFirstFailure(noting).catch((error: unknown) => {
      log.warn({ reason: messageOf(error) }, "cannot note a change to an instance");
    });
  }

  private keepUp(dossier: Dossier, signal: AbortSignal): void {
    const { token, service } = dossier.kept.assignment;
    const parts = { ...this.parts, onChange: this.reconsider };
    const instance = dossier.kept.assignment.patience
      ? new FunctionInstance(parts, new Specialiser(parts, dossier))
      : new ProgramInstance(parts, new ProgramLauncher(parts, dossier));
    for (const old of this.gone) if (old.folder === dossier.folder) this.gone.delete(old);
    this.living.set(token, instance);
    const running = instance.run(signal).finally(() => {
      this.running.delete(running);
      if (signal.aborted) return;
      this.living.delete(token);
      this.gone.add(dossier);
      this.tidying.wake();
      // A restore may have given it back meanwhile.
      this.heed([KEYS.posting + service], signal);
    });
    this.running.add(running);
  }

  private readonly reconsider = (service: string): void => {
    this.unreported.add(service);
    this.reporting.wake();
  };

  private async report(): Promise<undefined> {
    if (!this.parts.bulletin.isFresh) return;
    const services = [...this.unreported];
    this.unreported.clear();
    await allOrFirstFailure(
      services.map((service) =>
        this.reportOn(service).catch((error: unknown) => {
          this.unreported.add(service);
          throw error;
        }),
      ),
    );
  }

  private async reportOn(service: string): Promise<void> {
    const { bulletin, connection } = this.parts;
    const { reported = {} } = bulletin.read<Posting>(KEYS.posting + service) ?? {};
    const reports = this.ofService(service).flatMap((instance): [string, InstanceReport][] => {
      const report = instance.report ?? reported[tokenOf(instance)];
      return report ? [[tokenOf(instance), report]] : [];
    });
    const text = JSON.stringify(Object.fromEntries(reports));
    if (text === JSON.stringify(reported)) return;
    await connection.call(NodeServices.method.reportInstances, { service, text });
  }

  private async tidy(): Promise<number | undefined> {
    const counts = new Map<string, number>();
    const goneAt = ({ kept }: Dossier): number => kept.goneAt ?? 0;
    for (const dossier of [...this.gone].sort((a, b) => goneAt(b) - goneAt(a))) {
      const { service } = dossier.kept.assignment;
      const count = (counts.get(service) ?? 0) + 1;
      counts.set(service, count);
      if (count <= GONE_KEPT.count && Date.now() - goneAt(dossier) < GONE_KEPT.forMs) continue;
      if (this.gone.delete(dossier)) await dossier.discard();
    }
    await this.parts.pantry.tidy((uuid) =>
      [...this.living.values()].some((it) => it.dossier.kept.assignment.component.uuid === uuid),
    );
    return undefined;
  }

  private ofService(service: string): Instance[] {
    return [...this.living.values()].filter((instance) => serviceOf(instance) === service);
  }
}

function serviceOf({ dossier }: Instance): string {
  return dossier.kept.assignment.service;
}

function tokenOf({ dossier }: Instance): string {
  return dossier.kept.assignment.token;
}
