// What a work node can run, and how much room it has.
import { freemem, networkInterfaces, totalmem } from "node:os";
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Isolation } from "../../../apis/kinds/service.ts";
import { containerRuntime } from "../../../modules/programs/runtimes.ts";
import { hasTool } from "../../../modules/system/tool-path.ts";
import type { Capacity } from "../../services/reports.ts";
import { unfitness } from "../network/fitness.ts";

/** In Mbit/s. Virtual links mostly do not tell theirs. */
const USUAL_SPEED = 1000;
/** A smaller change of what is free, as a share of all, is not worth a write. */
const NOTABLE_SHARE = 0.1;
const LEAST_SAMPLE_MS = 1000;

/** A daemon that shares its host, as in a dev cluster, makes no containers there even as root. */
export function isolationAt(address: string): Isolation {
  return unfitness(address) ? "process" : "container";
}

export class CapacityGauge {
  private readonly address: string;
  private sample: { atMs: number; bytes: number[]; usedMbits: number } | undefined;

  constructor(address: string) {
    this.address = address;
  }

  read(): Capacity {
    const isolation = isolationAt(this.address);
    const hasContainers = isolation === "container";
    const link = this.link();
    const speed = numberAt(`/sys/class/net/${link}/speed`);
    const total = speed > 0 ? speed : USUAL_SPEED;
    return {
      isolation: hasContainers && !containerRuntime() ? undefined : isolation,
      runsImages: hasContainers && hasTool("podman"),
      memory: { total: totalmem(), free: freemem() },
      bandwidth: { total, free: Math.max(0, total - this.usedOn(link)) },
    };
  }

  /** Empty for loopback, whose traffic takes up no link. */
  private link(): string {
    const [name = ""] =
      Object.entries(networkInterfaces()).find(([, addresses]) =>
        addresses?.some(({ address, internal }) => address === this.address && !internal),
      ) ?? [];
    return name;
  }

  /** In the busier direction, since the last sample. */
  private usedOn(link: string): number {
    const { sample } = this;
    const atMs = performance.now();
    if (sample && atMs - sample.atMs < LEAST_SAMPLE_MS) return sample.usedMbits;
    const bytes = ["rx", "tx"].map((it) =>
      numberAt(`/sys/class/net/${link}/statistics/${it}_bytes`),
    );
    const moved = Math.max(0, ...bytes.map((it, index) => it - (sample?.bytes[index] ?? it)));
    const usedMbits = sample ? Math.round((moved * 8) / 1000 / (atMs - sample.atMs)) : 0;
    this.sample = { atMs, bytes, usedMbits };
    return usedMbits;
  }
}

export function differsNotably(one: Capacity | undefined, other: Capacity): boolean {
  if (!one || one.isolation !== other.isolation || one.runsImages !== other.runsImages) return true;
  if (!isDeepStrictEqual(one.brokenRuntimes, other.brokenRuntimes)) return true;
  return (["memory", "bandwidth"] as const).some((what) => {
    const { total, free } = one[what];
    return total !== other[what].total || Math.abs(free - other[what].free) > total * NOTABLE_SHARE;
  });
}

function numberAt(path: string): number {
  try {
    return Number(readFileSync(path, "utf8")) || 0;
  } catch {
    // A link that is down refuses the read.
    return 0;
  }
}
