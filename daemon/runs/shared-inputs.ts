// What all nodes of a job are told grows with their number, so each is sent it only when it changes.
import { LRUCache } from "lru-cache";
import { digestOf } from "../../apis/digest.ts";
import type { PinnedInputs } from "./pins.ts";

/** The JSON text of some fields of AssignedInputs. It is left empty for a node that holds it. */
export interface SharedInput {
  digest: string;
  text: string;
}

const MOST_HELD = 6;

const encoded = new WeakMap<object, SharedInput>();

export function sharedInputsOf(pinned: PinnedInputs, batch: string[]): SharedInput[] {
  const { nodes, groups } = pinned;
  return [encodeOnce(pinned, { nodes, groups }), encodeOnce(batch, { batch })];
}

export function withoutHeld(all: SharedInput[], held: string[]): SharedInput[] {
  return all.map(({ digest, text }) => ({ digest, text: held.includes(digest) ? "" : text }));
}

function encodeOnce(source: object, fields: object): SharedInput {
  const known = encoded.get(source);
  if (known) return known;
  const text = JSON.stringify(fields);
  const input = { digest: digestOf(text), text };
  encoded.set(source, input);
  return input;
}

/** A node's memory of the last few. */
export class HeldInputs {
  private readonly texts = new LRUCache<string, string>({ max: MOST_HELD });

  /** What a claim is to name, and what fills in its answer whatever has been dropped by then. */
  lend(): { held: string[]; complete: (given: SharedInput[]) => SharedInput[] } {
    const lent = new Map(this.texts.entries());
    const complete = (given: SharedInput[]): SharedInput[] =>
      given.map(({ digest, text: sent }) => {
        const text = lent.get(digest) ?? sent;
        this.texts.set(digest, text);
        return { digest, text };
      });
    return { held: [...lent.keys()], complete };
  }
}

/** In the engine's thread. What it gives is used again, and must not be changed. */
export class ParsedInputs {
  private readonly fields = new LRUCache<string, object, string>({
    max: MOST_HELD,
    memoMethod: (_digest, _stale, { context }) => JSON.parse(context) as object,
  });

  fieldsOf(all: SharedInput[]): object {
    const parts = all.map(({ digest, text }) => this.fields.memo(digest, { context: text }));
    return Object.assign({}, ...parts) as object;
  }
}
