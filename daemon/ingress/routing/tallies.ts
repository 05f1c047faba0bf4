import type { History, Tally } from "../orders.ts";
import { RecentRequests } from "./recent-requests.ts";

/** A Service sees many versions in its life, of which only the last few are asked about. */
const MOST_VERSIONS = 64;

export class Tallies {
  private readonly byService = new Map<string, Map<string, Tally>>();
  private readonly recent = new Map<string, RecentRequests>();

  count(service: string, version: string, isError: boolean): void {
    const versions = this.byService.get(service) ?? new Map<string, Tally>();
    const tally = versions.get(version) ?? { requests: 0, errors: 0 };
    if (tally.requests === 0) this.byService.set(service, versions.set(version, tally));
    tally.requests += 1;
    if (isError) tally.errors += 1;
    if (!this.recent.has(service)) this.recent.set(service, new RecentRequests());
    this.recent.get(service)?.count(version, isError);
  }

  historyOf(service: string): History {
    return this.recent.get(service)?.history ?? [];
  }

  of(service: string): Record<string, Tally> {
    return structuredClone(Object.fromEntries(this.byService.get(service) ?? []));
  }

  /** Given the versions that have traffic now, or null for a Service that is gone. */
  trim(service: string, current: readonly string[] | null): void {
    const versions = this.byService.get(service);
    if (!current) for (const map of [this.byService, this.recent]) map.delete(service);
    if (!current || !versions) return;
    for (const version of versions.keys()) {
      if (versions.size > MOST_VERSIONS && !current.includes(version)) versions.delete(version);
    }
  }
}
