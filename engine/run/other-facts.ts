import { Problem } from "../../apis/problem.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { onDemand } from "../not-yet.ts";
import { LazyMap } from "../template/contract.ts";
import type { ReadOptions } from "./state.ts";

/** The facts of other nodes, each fetched when it is first read and then kept for the run. */
export class OtherFacts {
  private readonly options: ReadOptions;
  private readonly known = new Map<string, ValueMap>();
  private readonly fetches = new Map<string, () => string[]>();

  constructor(options: ReadOptions) {
    this.options = options;
  }

  of(node: string): LazyMap {
    return new LazyMap(
      () => this.fetched(node, undefined),
      (name) => {
        if (!this.known.get(node)?.has(name)) this.fetched(node, name);
        return this.known.get(node)?.get(name);
      },
    );
  }

  private fetched(node: string, name: string | undefined): string[] {
    const key = JSON.stringify([node, name]);
    const read = this.fetches.get(key) ?? onDemand(() => this.fetch(node, name));
    this.fetches.set(key, read);
    return read();
  }

  /** Returns the names of that node's facts in the answer. */
  private async fetch(node: string, name: string | undefined): Promise<string[]> {
    const answer = await this.options.fetchFacts?.(node, name);
    if (!answer) {
      const message = `the facts of ${node} can be read only in a cluster`;
      throw new Problem({ code: "Refused", message, remedy: "Run this without --local." });
    }
    for (const [owner, facts] of answer) {
      this.known.set(owner, new Map([...facts, ...(this.known.get(owner) ?? [])]));
    }
    return [...(answer.get(node)?.keys() ?? [])];
  }
}
