import { Problem } from "../../apis/problem.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { onDemand } from "../not-yet.ts";
import { LazyMap } from "../template/contract.ts";
import type { ReadOptions } from "./options.ts";

const MOST_AT_ONCE = 8;

/** The facts of other nodes, each fetched when it is first read and then kept for the run. */
export class OtherFacts {
  /** Sorted, as loops over nodes and groups are. */
  private readonly nodes: readonly string[];
  private readonly options: ReadOptions;
  private readonly known = new Map<string, ValueMap>();
  private readonly fetches = new Map<string, Promise<string[]>>();
  private readonly readers = new Map<string, () => string[]>();
  private readonly missed = new Set<string>();
  private underWay = 0;

  constructor(nodes: readonly string[], options: ReadOptions) {
    this.nodes = nodes.toSorted();
    this.options = options;
  }

  of(node: string): LazyMap {
    return new LazyMap(
      () => this.awaited(node, undefined),
      (name) => {
        if (!this.known.get(node)?.has(name)) this.awaited(node, name);
        return this.known.get(node)?.get(name);
      },
    );
  }

  /** For a step that is tried again, since it may be waiting for one of them to change. */
  forget(): void {
    for (const kept of [this.known, this.fetches, this.readers]) kept.clear();
  }

  private awaited(node: string, name: string | undefined): string[] {
    const key = keyOf(node, name);
    const start = (): Promise<string[]> => {
      const fetch = this.fetchOnce(node, name);
      if (name !== undefined) this.readAhead(node, name);
      return fetch;
    };
    const read = this.readers.get(key) ?? onDemand(start);
    this.readers.set(key, read);
    return read();
  }

  /** A second miss of one fact is likely a loop over nodes, so the next few are asked too. */
  private readAhead(node: string, name: string): void {
    const isLoop = this.missed.has(name);
    this.missed.add(name);
    const next = this.nodes.indexOf(node) + 1;
    for (const other of isLoop ? this.nodes.slice(next, next + MOST_AT_ONCE) : []) {
      if (this.underWay >= MOST_AT_ONCE) return;
      // A failure matters only if that node's fact is read after all.
      this.fetchOnce(other, name).catch(() => undefined);
    }
  }

  private fetchOnce(node: string, name: string | undefined): Promise<string[]> {
    const key = keyOf(node, name);
    const fetch = this.fetches.get(key) ?? this.fetch(node, name);
    this.fetches.set(key, fetch);
    return fetch;
  }

  /** Returns the names of that node's facts in the answer. */
  private async fetch(node: string, name: string | undefined): Promise<string[]> {
    if (!this.options.fetchFacts) {
      const message = `the facts of ${node} can be read only in a cluster`;
      throw new Problem({ code: "Refused", message, remedy: "Run this without --local." });
    }
    this.underWay += 1;
    const answer = await this.options.fetchFacts(node, name).finally(() => (this.underWay -= 1));
    for (const [owner, facts] of answer) {
      this.known.set(owner, new Map([...facts, ...(this.known.get(owner) ?? [])]));
    }
    return [...(answer.get(node)?.keys() ?? [])];
  }
}

function keyOf(node: string, name: string | undefined): string {
  return JSON.stringify([node, name]);
}
