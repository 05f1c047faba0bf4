// What one node may read of another's facts.
import { LRUCache } from "lru-cache";
import { MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { isShareable } from "../../engine/facts/index.ts";
import type { State } from "../state/state.ts";
import type { Questions } from "./questions.ts";

const ANSWERS_KEPT = { max: 10_000, maxSize: 32 * MiB, ttl: 60_000 };
/** Each of a node's threads asks a few at a time. */
const MOST_OPEN_BY_NODE = 80;

export class SharedFacts {
  private readonly state: State;
  private readonly asking = new Map<string, number>();
  /** By job, so that a node is asked once however many read it, and afresh in the next run. */
  private readonly answers: LRUCache<string, string, { node: string; name: string }>;

  constructor(state: State, questions: Questions) {
    this.state = state;
    this.answers = new LRUCache({
      ...ANSWERS_KEPT,
      ignoreFetchAbort: true,
      sizeCalculation: (answer) => Math.min(answer.length + 1, ANSWERS_KEPT.maxSize),
      fetchMethod: (_key, _stale, { context: { node, name }, signal }) =>
        questions.ask(node, { kind: "fact", name }, signal),
    });
  }

  /**
   * Returns the JSON text of facts by node. A basic fact comes from the store, for all nodes at
   * once, so it is there even while its node is down. Without a name, all of one node's do.
   */
  async read(asker: string, job: string, node: string, name: string): Promise<string> {
    const { nodes } = this.state.cache;
    const { facts } = nodes.get(node) ?? {};
    if (!facts) throw refusal(`${node} has never run, so it has no facts`, "Start its daemon.");
    if (name === "") return encodeValue(mapFromPlain({ [node]: facts }));
    if (!isShareable(name)) {
      const message = `the fact "${name}" of ${node} is private to that node`;
      throw refusal(message, "Put what is needed in a Variable, or in a custom fact.");
    }

    const byNode: ValueMap = new Map();
    if (Object.hasOwn(facts, name)) {
      for (const { id, value } of nodes.rows())
        byNode.set(id, mapFromPlain({ [name]: value.facts[name] }));
    } else {
      const options = { context: { node, name }, forceRefresh: job === "" };
      const answer = await this.inTurn(asker, () =>
        this.answers.forceFetch(JSON.stringify([job, node, name]), options),
      );
      // A node speaks only of what it was asked.
      byNode.set(node, mapFromPlain({ [name]: decodeMap(answer).get(name) }));
    }
    return encodeValue(byNode);
  }

  /** So that one node cannot use up the questions of all. */
  private async inTurn(asker: string, ask: () => Promise<string>): Promise<string> {
    const open = this.asking.get(asker) ?? 0;
    if (open >= MOST_OPEN_BY_NODE)
      throw refusal(`${asker} has too many questions open`, "Try again.");
    this.asking.set(asker, open + 1);
    try {
      return await ask();
    } finally {
      const left = (this.asking.get(asker) ?? 1) - 1;
      if (left > 0) this.asking.set(asker, left);
      else this.asking.delete(asker);
    }
  }
}

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}
