// One health from several witnesses.
import type { Phase, Stranger } from "../../../apis/kinds/environment.ts";
import type { EndpointStatus, Health } from "../../../apis/kinds/status-endpoint.ts";
import type { Member } from "../layout.ts";
import type { DiscoveryRecord, Found } from "../records.ts";
import type { Verdict } from "./probes.ts";

/** The first of these that any witness reports is the verdict. */
const GRAVEST_FIRST: Health[] = ["unexpected", "missing", "unhealthy", "unknown", "healthy"];

/** After so many in a row, the last findings are too old to vouch for anything. */
const FAILURES_BORNE = 3;

export function gravestOf(verdicts: readonly Verdict[]): Verdict {
  for (const health of GRAVEST_FIRST) {
    const verdict = verdicts.find((it) => it.health === health);
    if (verdict) return verdict;
  }
  return { health: "unknown" };
}

export function verdictsOf(endpoints: readonly EndpointStatus[] = []): Verdict[] {
  return endpoints.map(({ endpoint, health, reason }) => ({
    health,
    reason: reason && `${endpoint}: ${reason}`,
  }));
}

/** Sets what `discover` has found against the record. */
export class Inventory {
  private readonly asOf: string | undefined;
  private readonly outage: string | undefined;
  private readonly found: Map<string, Found>;
  private readonly claimed = new Set<Found>();

  constructor(discovery: DiscoveryRecord | undefined) {
    const { findings, failures = 0, ended } = discovery ?? {};
    this.asOf = findings?.asOf;
    this.found = new Map(findings?.found.map((it) => [it.name, it]));
    this.outage =
      failures >= FAILURES_BORNE ? `"discover" keeps failing: ${ended?.problem}` : undefined;
  }

  /** Those that no Resource has matched so far. */
  get strangers(): Stranger[] {
    return [...this.found.values()]
      .filter((it) => !this.claimed.has(it))
      .map(({ name, description }) => ({ name, description }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** Says nothing of a Resource that has changed since the steps looked. */
  verdictsOn(
    member: Member,
    names: string[],
    { phase, since = "" }: { phase: Phase; since?: string },
  ): Verdict[] {
    const matches = names.flatMap((name) => this.found.get(name) ?? []);
    for (const match of matches) this.claimed.add(match);
    if (!member.spec.discoverable) return [];
    if (this.outage && phase === "up") return [{ health: "unknown", reason: this.outage }];
    if (this.asOf === undefined) return [];
    if (this.asOf < since) return phase === "up" ? [{ health: "unknown" }] : [];

    const [match] = matches;
    if (phase === "down" && match) {
      return [{ health: "unexpected", reason: 'it is down, but "discover" finds it' }];
    }
    if (phase !== "up") return [];
    if (!match) return [{ health: "missing", reason: '"discover" does not find it' }];
    if (match.healthy !== false) return [{ health: "healthy" }];
    return [{ health: "unhealthy", reason: match.description ?? '"discover" says so' }];
  }
}
