// What the tasks of a block, a file, a role or a play do, with all that they include.
import type { Location } from "../../apis/problem.ts";
import { isMap, textsIn, type Value } from "../../apis/values/value.ts";
import { wordsIn } from "./knowledge.ts";
import type { Step } from "./modules/converter.ts";

export interface Assignment {
  name: string;
  step: Step;
  isRegistered: boolean;
}

export interface Named {
  name: string;
  at: Location | undefined;
}

interface Lists {
  assignments: Assignment[];
  notified: Named[];
  handlers: Named[];
  topics: Named[];
  tags: Named[];
}

export class Contents {
  readonly own: Lists = { assignments: [], notified: [], handlers: [], topics: [], tags: [] };
  readonly parts = new Set<Contents>();
  private readonly words = new Set<string>();

  /** For a block inside it. */
  newPart(): Contents {
    const part = new Contents();
    this.parts.add(part);
    return part;
  }

  mention(value: Value): void {
    for (const word of wordsOf(value)) this.words.add(word);
  }

  all<List extends keyof Lists>(list: List): Lists[List][number][] {
    return this.withParts().flatMap(({ own }): Lists[List][number][] => own[list]);
  }

  get mentions(): Set<string> {
    return new Set(this.withParts().flatMap(({ words }) => [...words]));
  }

  /** Whether it assigns a name that this template or condition speaks of. */
  assignsAnyOf(value: Value): boolean {
    const words = new Set(wordsOf(value));
    return this.all("assignments").some(({ name }) => words.has(name));
  }

  /** Files may include each other. */
  private withParts(): Contents[] {
    const found = new Set<Contents>([this]);
    for (const { parts } of found) for (const part of parts) found.add(part);
    return [...found];
  }
}

export function wordsOf(value: Value): string[] {
  const isText = typeof value === "string" || Array.isArray(value) || isMap(value);
  return isText ? textsIn(value).flatMap(wordsIn) : [];
}
