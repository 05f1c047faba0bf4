import { existsSync } from "node:fs";
import { asProblem } from "../../../apis/problem.ts";
import { allOrFirstFailure, Notifier } from "../../../apis/waiting.ts";
import { PORT_PREFIX, portOf } from "../../../modules/links/port-name.ts";
import { ensureKey } from "../../../modules/links/wireguard-keys.ts";
import type { Log } from "../../log.ts";
import { nameOfWorkload, networkBook } from "../../network/books.ts";
import { namesOf, type Names } from "../../network/naming.ts";
import type { SetUpRecord, Tunnel } from "../../network/records.ts";
import type { Provisioner } from "../provisioner.ts";
import { Chore } from "../chore.ts";
import { lackOfPrograms, linkMtuFor, unfitness } from "./fitness.ts";
import { NameService } from "./names/names.ts";
import type { Roll, Workload } from "./roll.ts";
import type { View } from "./view.ts";
import type { Workloads } from "./workloads.ts";

const LOOK_FOR_PROGRAMS_MS = 1000;
/** Something that keeps undoing the set-up must not have the node do nothing else. */
const REST_MS = 100;

export interface SetUpParts {
  view: View;
  roll: Roll;
  workloads: Workloads;
  provisioner: Provisioner;
  address: string;
  /** How often everything is read. */
  sweepMs: () => number;
  /** Called before the host is touched. */
  prepare: () => Promise<unknown>;
  onSweep: () => void;
  onRepair: (steps: string[]) => void;
  log: Log;
}

/** Keeps a Network's devices, routes, rules and name servers on this node as its layout says. */
export class SetUp {
  readonly chore: Chore;
  /** Tells of a change to any of the public fields. */
  readonly changed = new Notifier();
  outcome: SetUpRecord | undefined;
  link: Pick<Tunnel, "publicKey" | "linkMtu"> | undefined;
  /** The digest of the layout that the host was last given. Undefined until it has had one. */
  built: string | undefined;
  private readonly parts: SetUpParts;
  private readonly names: Names;
  private readonly nameService: NameService;
  /** What the workloads were last plugged in by. */
  private plugged = "";
  private readonly lostPorts = new Set<string>();
  private sweptAt = -Infinity;

  constructor(parts: SetUpParts) {
    const { view, log } = parts;
    const purpose = `set up the Network ${view.layout.name}`;
    this.parts = parts;
    this.names = namesOf(view.layout);
    this.nameService = new NameService(view);
    this.chore = new Chore({ purpose, work: () => this.goRound(), restMs: REST_MS, log });
  }

  has(device: "bridge" | "tunnel"): boolean {
    return existsSync(`/proc/sys/net/ipv4/conf/${this.names[device]}`);
  }

  async run(signal: AbortSignal): Promise<void> {
    await this.chore.run(signal);
    this.nameService.stop();
  }

  /** Takes the words of a line in which the kernel tells of a change. */
  heed(words: string[]): void {
    const { view, roll } = this.parts;
    const { bridge, tunnel, rules } = this.names;
    const own = [bridge, tunnel, rules, view.layout.cidr, view.layout.serviceCidr];
    const port = words.find((word) => word.startsWith(PORT_PREFIX));
    const isLost = words[0] === "Deleted" && roll.workloads.some((it) => portFor(it) === port);
    if (port !== undefined && isLost) this.lostPorts.add(port);
    if (port === undefined ? words.some((word) => own.includes(word)) : isLost) this.chore.wake();
  }

  private async goRound(): Promise<number> {
    const { view, address, sweepMs } = this.parts;
    const { layout, digest } = view;
    const obstacle = unfitness(address) ?? lackOfPrograms(layout);
    if (obstacle) {
      this.note({ layout: digest, problem: obstacle.toData() });
      return obstacle.code === "NotFound" ? LOOK_FOR_PROGRAMS_MS : sweepMs();
    }
    try {
      await this.build();
    } catch (error) {
      // The next round cannot tell what this one had changed.
      this.sweptAt = -Infinity;
      // One step that fails is no reason to leave the workloads without names.
      if (this.has("bridge"))
        await Promise.allSettled([this.nameService.refresh({ rejoin: true })]);
      this.note({ layout: digest, problem: asProblem(error).toData() });
      throw error;
    }
    this.note({ layout: digest });
    return Math.max(0, this.sweptAt + sweepMs() - performance.now());
  }

  private async build(): Promise<void> {
    const { view, workloads, provisioner, address, sweepMs, ...parts } = this.parts;
    const { layout, digest } = view;
    await parts.prepare();
    const publicKey = layout.tunnel === "wireguard" ? ensureKey(this.names.keyFile) : undefined;
    this.link = { publicKey, linkMtu: await linkMtuFor(address) };
    this.changed.notify();

    const isRepair = this.built === digest;
    const isSweep = this.sweptAt + sweepMs() <= performance.now();
    if (isSweep) this.sweptAt = performance.now();
    const changed = await provisioner.apply(networkBook(layout));
    this.built = digest;
    this.changed.notify();
    if (isSweep) parts.onSweep();

    const isBridgeNew = changed.includes(`bridge ${this.names.bridge}`);
    const plugging = JSON.stringify([layout.mtu, layout.cidr, layout.serviceCidr]);
    const isForAll = isSweep || isBridgeNew || plugging !== this.plugged;
    const lost = new Set(this.lostPorts);
    this.lostPorts.clear();
    const [replugged] = await allOrFirstFailure([
      workloads.replug((workload) => isForAll || lost.has(portFor(workload))),
      this.nameService.refresh({ rejoin: isBridgeNew }),
    ]);
    this.plugged = plugging;
    if (isRepair) parts.onRepair([...changed, ...replugged]);
  }

  private note(outcome: SetUpRecord): void {
    this.outcome = outcome;
    this.changed.notify();
  }
}

function portFor({ address }: Workload): string {
  return portOf(nameOfWorkload(address));
}
