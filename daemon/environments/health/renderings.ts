// The templates of Environments and Resources, which the leader has rendered in another thread.
import { encodeValue } from "../../../apis/values/codec.ts";
import type { ValueMap } from "../../../apis/values/value.ts";
import { hasTemplateSyntax } from "../../../apis/values/value.ts";
import type { Rendering } from "../../../engine/descriptions.ts";
import type { EngineThread } from "../../agent/engine-thread.ts";

const AT_ONCE = 200;

export interface Subject {
  id: string;
  texts: string[];
  /** The records that its variables are made of. While they are the same, so is the rendering. */
  sources: unknown[];
  variables(): ValueMap;
}

export type Render = (text: string) => Rendering;

export class Renderings {
  private readonly thread: EngineThread;
  private known = new Map<string, { sources: unknown[]; byText: Map<string, Rendering> }>();

  constructor(thread: EngineThread) {
    this.thread = thread;
  }

  /** It forgets all subjects but these. */
  async update(subjects: readonly Subject[]): Promise<void> {
    const templated = subjects.filter(({ texts }) => texts.some(hasTemplateSyntax));
    const ids = new Set(templated.map(({ id }) => id));
    this.known = new Map([...this.known].filter(([id]) => ids.has(id)));
    const stale = templated.filter(({ id, sources }) => {
      const before = this.known.get(id)?.sources;
      return before?.length !== sources.length || sources.some((it, at) => it !== before[at]);
    });
    while (stale.length > 0) {
      const batch = stale.splice(0, AT_ONCE);
      const answers = await this.thread.describe({
        subjects: batch.map((it) => ({ texts: it.texts, variables: encodeValue(it.variables()) })),
      });
      batch.forEach(({ id, sources, texts }, index) => {
        const byText = new Map(texts.map((text, at) => [text, answers[index]?.[at] ?? {}]));
        this.known.set(id, { sources, byText });
      });
    }
  }

  of(id: string): Render {
    return (text) => this.known.get(id)?.byText.get(text) ?? { text };
  }
}
