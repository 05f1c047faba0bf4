import { toMember, type Member, type Peer } from "./member.ts";
import type { Packet } from "./message.ts";
import { Paths } from "./paths.ts";
import type { Random } from "./random.ts";
import { ReplayGuard, type Addressed } from "./replay-guard.ts";
import { Swim, type Command, type SwimInput } from "./swim.ts";

export type Input = Command | { kind: "packet"; packet: Packet; source: string };

export interface Output {
  packets: Addressed[];
  changes: Member[];
}

/**
 * All of one node's gossip but the bytes: SWIM behind the replay guard. The caller supplies time
 * that never runs backwards, sends the packets, and ticks at `deadlineMs`, which any step may move.
 */
export class Protocol {
  private readonly swim: Swim;
  private readonly guard: ReplayGuard;
  private readonly paths = new Paths();

  constructor(self: Peer, random: Random, nowMs: number) {
    this.swim = new Swim(self, random, nowMs);
    this.guard = new ReplayGuard(self.name, random);
  }

  get deadlineMs(): number {
    return this.swim.deadlineMs;
  }

  /** Whether this node is leaving, and the peers it told have acknowledged that. */
  get hasLeft(): boolean {
    return this.swim.hasLeft;
  }

  members(): Member[] {
    return this.swim.roster.all().map(toMember);
  }

  member(name: string): Member | undefined {
    const rumour = this.swim.roster.get(name);
    return rumour && toMember(rumour);
  }

  roundTripMs(name: string): number | undefined {
    return this.paths.roundTripMs(name);
  }

  step(input: Input, nowMs: number): Output {
    if (input.kind === "forget") this.paths.forget(input.name);
    if (input.kind !== "packet") return this.advance(input, nowMs);
    const { source } = input;
    const { message, reply } = this.guard.admit(input.packet, source);
    if (!message) return { packets: reply ? [reply] : [], changes: [] };

    const { sender, body } = message;
    this.paths.onPacket({ name: sender.name, address: source });
    if (body.kind === "ack") this.paths.onAck(sender.name, body.sequence, nowMs);
    return this.advance({ kind: "message", message, source }, nowMs);
  }

  private advance(input: SwimInput, nowMs: number): Output {
    const { outbox, changes } = this.swim.step(input, nowMs);
    const packets = outbox.map(({ to, message }) => {
      if (message.body.kind === "ping") this.paths.onPing(to.name, message.body.sequence, nowMs);
      return this.guard.wrap({ to: this.paths.to(to), message });
    });
    for (const { name, health } of changes) {
      if (health === "dead" || health === "left") this.paths.forget(name);
    }
    return { packets, changes };
  }
}
