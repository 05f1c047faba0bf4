export interface Tuning {
  /** How often a node probes one other. Every other timing is a multiple of this. */
  probeIntervalMs: number;
  /** How many probe intervals a suspect has to refute, at least, in a cluster of up to ten. */
  suspicionMultiplier: number;
}

export const DEFAULT_TUNING: Readonly<Tuning> = { probeIntervalMs: 500, suspicionMultiplier: 6 };

/** With this many witnesses, the first accuser included, a suspicion is as short as it gets. */
export const ENOUGH_WITNESSES = 3;

/** How many times longer a suspicion lasts while nobody confirms it. */
const UNCONFIRMED_FACTOR = 4;

const WORST_STRAIN = 3;

export interface Evidence {
  /** Members that are alive or suspect, this node included. */
  clusterSize: number;
  witnesses: number;
  /** Members that are alive, this node included: no more than these can ever be witnesses. */
  possibleWitnesses: number;
  /** Another node has already waited out its own suspicion. */
  condemned: boolean;
}

/** Lifeguard's suspicion: long at first, and shortened by each independent confirmation. */
export function suspicionTimeoutMs(tuning: Tuning, evidence: Evidence): number {
  const scale = Math.max(1, Math.log10(evidence.clusterSize));
  const shortest = tuning.suspicionMultiplier * scale * tuning.probeIntervalMs;
  if (evidence.condemned) return shortest / 2;

  const wanted = Math.min(ENOUGH_WITNESSES, evidence.possibleWitnesses);
  const witnesses = Math.max(1, evidence.witnesses);
  if (witnesses >= wanted) return shortest;
  const doubt = 1 - Math.log(witnesses) / Math.log(wanted);
  return shortest * (1 + (UNCONFIRMED_FACTOR - 1) * doubt);
}

/** How many times each node passes a rumour on. */
export function retransmissions(clusterSize: number): number {
  return 4 + 3 * Math.ceil(Math.log10(clusterSize + 1));
}

/** A node's timings: its tuning, stretched by Lifeguard's local health. */
export class Pace {
  tuning: Tuning = DEFAULT_TUNING;
  private strain = 0;

  /** Notes a sign that the trouble is here rather than with the others. */
  worsen(): void {
    this.strain = Math.min(WORST_STRAIN, this.strain + 1);
  }

  improve(): void {
    this.strain = Math.max(0, this.strain - 1);
  }

  get probeMs(): number {
    return this.tuning.probeIntervalMs * (1 + this.strain);
  }

  /** Waking later than this means that the process was not running. */
  get stallMs(): number {
    return this.probeMs / 2;
  }

  get nackMs(): number {
    return this.tuning.probeIntervalMs / 4;
  }

  get gossipMs(): number {
    return this.tuning.probeIntervalMs / 5;
  }

  get pullMs(): number {
    return this.tuning.probeIntervalMs * 2;
  }
}
