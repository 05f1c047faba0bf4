import { connect } from "node:net";
import { systemCodeOf } from "../../../apis/problem.ts";
import type { Gossip } from "../../gossip/index.ts";
import type { Member } from "../../network/layout.ts";
import { gatewayOf } from "../../network/subnets.ts";
import { DNS_PORT } from "./names/forwarding.ts";

/** Long enough for TCP to send its first packet twice. */
const KNOCK_TIMEOUT_MS = 1500;
/** A smaller change of distance is noise, and moves no traffic. */
const NOISE = { ms: 1, share: 0.2 };

/** Which other nodes packets get to, and how far each is. */
export class Neighbourhood {
  private readonly gossip: Gossip;
  private unreachable = new Set<string>();
  private distances = new Map<string, number>();

  constructor(gossip: Gossip) {
    this.gossip = gossip;
  }

  isReachable(node: string): boolean {
    return !this.unreachable.has(node);
  }

  distanceTo(node: string): number {
    return this.distances.get(node) ?? Infinity;
  }

  /** Returns whether anything has changed. */
  async survey(members: readonly Member[]): Promise<boolean> {
    // Gossip speaks of daemons, and workloads outlive theirs. So the tunnel has the last word.
    const doubted = members.filter(({ node }) => this.gossip.member(node)?.health !== "alive");
    const answers = await Promise.all(doubted.map(({ subnet }) => knock(gatewayOf(subnet))));
    const before = JSON.stringify([...this.unreachable, ...this.distances]);
    this.unreachable = new Set(doubted.filter((_, index) => !answers[index]).map((it) => it.node));
    this.distances = new Map(members.map(({ node }) => [node, this.measure(node)]));
    return JSON.stringify([...this.unreachable, ...this.distances]) !== before;
  }

  private measure(node: string): number {
    const known = this.distanceTo(node);
    const now = this.gossip.roundTripMs(node) ?? known;
    return Math.abs(now - known) > Math.max(NOISE.ms, NOISE.share * now) ? now : known;
  }
}

/** A refusal is an answer too: that of a kernel whose daemon is down. */
function knock(host: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host, port: DNS_PORT, timeout: KNOCK_TIMEOUT_MS });
    const end = (hasAnswered: boolean): void => {
      socket.destroy();
      resolve(hasAnswered);
    };
    socket.on("connect", () => end(true)).on("timeout", () => end(false));
    socket.on("error", (error) => end(systemCodeOf(error) === "ECONNREFUSED"));
  });
}
