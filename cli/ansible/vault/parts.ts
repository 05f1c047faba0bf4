import { textsIn, type Value } from "../../../apis/values/value.ts";
import type { Audience } from "./audience.ts";

const WORD = /[\w.-]+/g;
const SECRET = /\bsecrets\.(\w+)/g;
/** With these, a template may read a variable that it does not name. */
const COMPUTED_NAME = /\bvars\s*[[.|]|["'](?:[\w.]+\.)?var(?:s|names)["']/;

/** Something of the output that comes into play when a name is used: a role, a file or a variable. */
export class Part {
  readonly names: string[];
  readonly value: Value;
  /** For a variable of a Variable, that one's target. */
  readonly scope: Audience | undefined;
  readonly words: Set<string>;
  readonly secrets: string[];
  readonly readsAnyVariable: boolean;

  constructor(names: string[], value: Value, scope?: Audience) {
    const text = textsIn(value).join("\n");
    const words = text.replace(SECRET, "").match(WORD) ?? [];
    this.names = names;
    this.value = value;
    this.scope = scope;
    this.words = new Set(words.flatMap((word) => [word, ...word.split(/[.-]/)]));
    this.secrets = [...new Set([...text.matchAll(SECRET)].map(([, name = ""]) => name))];
    this.readsAnyVariable = COMPUTED_NAME.test(text);
  }
}

export class PartIndex {
  private readonly byName = new Map<string, Part[]>();
  private readonly variables: Part[];

  constructor(files: Part[], variables: Part[]) {
    this.variables = variables;
    for (const part of [...files, ...variables]) {
      for (const name of part.names) {
        this.byName.set(name, this.byName.get(name) ?? []);
        this.byName.get(name)?.push(part);
      }
    }
  }

  /** With all that they name, and that those name in turn. */
  reachedFrom(starts: Part[]): Part[] {
    const reached = new Set(starts);
    const followed = new Set<string>();
    for (const { words, readsAnyVariable } of reached) {
      for (const part of readsAnyVariable ? this.variables : []) reached.add(part);
      for (const word of words) {
        if (!followed.has(word)) for (const part of this.byName.get(word) ?? []) reached.add(part);
        followed.add(word);
      }
    }
    return [...reached];
  }
}
