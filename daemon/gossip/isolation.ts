import type { Gossip } from "./driver.ts";

/** How long gossip takes, at most, to take back what a partition made it believe. */
const CATCH_UP_MS = 4000;

/** Notes when this node could not hear most of some peers. It then takes live nodes for dead. */
export class Isolation {
  readonly stop: () => void;
  private readonly gossip: Gossip;
  private readonly peers: () => readonly { name: string }[];
  private endedAtMs = -Infinity;

  constructor(gossip: Gossip, peers: () => readonly { name: string }[]) {
    this.gossip = gossip;
    this.peers = peers;
    let wasCutOff = this.isCutOff;
    this.stop = gossip.subscribe(() => {
      if (wasCutOff) this.endedAtMs = performance.now();
      wasCutOff = this.isCutOff;
    });
  }

  /** For how much longer its view of the others is not to be trusted, if it hears them now. */
  get doubtMs(): number {
    if (this.isCutOff) return CATCH_UP_MS;
    return Math.max(0, this.endedAtMs + CATCH_UP_MS - performance.now());
  }

  private get isCutOff(): boolean {
    const healths = this.peers().map(({ name }) => this.gossip.member(name)?.health);
    const unheard = healths.filter((health) => health === "suspect" || health === "dead");
    return unheard.length > healths.length / 2;
  }
}
