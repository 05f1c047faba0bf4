// What is known of the whole project. The first pass gathers it, and the second can rely on it.
import type { Sourced } from "../../apis/values/source.ts";
import { isMap, type Value } from "../../apis/values/value.ts";

/**
 * What a template does with a variable, or with an entry of that name.
 * - `structure`: what suits only a list or a map.
 * - `truth`: it is asked whether it is true.
 * - `type`: anything else in which a number differs from its text.
 * - `print`, `mode`: it is only printed, or is all of a file's mode.
 * - `status`: its `rc` is compared with one that a missing program gives.
 */
export type Use = "structure" | "truth" | "type" | "print" | "mode" | "status";

export const ANY_FIELD = "*";

/** Names are Ansible's, and values are as they were written, before any translation. */
export class Knowledge {
  private readonly definitions = new Map<string, Set<Value>>();
  private readonly nested = new Map<string, Set<Value>>();
  private readonly assigned = new Map<string, Set<string>>();
  private readonly loops = new Map<string, Set<Value>>();
  private readonly words = new Set<string>();
  /** Whether the project has a Vault, `no_log` or a generated password, so that any value may be a secret. */
  hasSecrets = false;
  /** For each variable that is read, whether every reader can do without it. */
  private readonly reads = new Map<string, boolean>();
  private readonly fields = new Map<string, Set<string>>();
  private readonly uses = new Map<string, Set<Use>>();
  /** The inventory's groups that tend names or orders otherwise. */
  readonly alteredGroups = new Set<string>();
  /** For each encrypted file that a lookup names, as `ROLE/PATH`: the template that stands for it. */
  readonly encryptedFiles = new Map<string, string>();
  /** By node, the inventory's values that win there. */
  readonly hosts = new Map<string, ReadonlyMap<string, Sourced>>();

  /** For each variable of an inventory, a file, a play, a task or `set_fact`. */
  define(name: string, value: Value): void {
    addTo(this.definitions, name, value);
    this.noteEntries(value);
  }

  /** For a name that a task gives as it runs. `module` is `set_fact`, or the one that registers. */
  assign(name: string, module: string): void {
    addTo(this.assigned, name, module);
  }

  /** `items` is a list, or a template that yields one. */
  loop(name: string, items: Value): void {
    addTo(this.loops, name, items);
    this.noteEntries(items);
  }

  /** For the text of each template and condition. */
  mention(text: string): void {
    for (const word of wordsIn(text)) this.words.add(word);
  }

  read(name: string, { isGuarded }: { isGuarded: boolean }): void {
    this.reads.set(name, isGuarded && this.reads.get(name) !== false);
  }

  /** The variables that templates read and nothing defines. */
  get missing(): [name: string, isOptional: boolean][] {
    return [...this.reads].filter(([name]) => !this.isDefined(name));
  }

  defineHost(node: string, values: ReadonlyMap<string, Sourced>): void {
    this.hosts.set(node, values);
  }

  use(name: string, use: Use): void {
    addTo(this.uses, name, use);
  }

  readField(name: string, field: string): void {
    addTo(this.fields, name, field);
  }

  /** Whether a template may read this field of the variable. */
  mayRead(name: string, field: string): boolean {
    const fields = this.fields.get(name);
    return (
      fields !== undefined &&
      (fields.has(field) || (fields.has(ANY_FIELD) && this.words.has(field)))
    );
  }

  usesOf(name: string): Use[] {
    return [...(this.uses.get(name) ?? [])];
  }

  valuesOf(name: string): Value[] {
    return [...(this.definitions.get(name) ?? [])];
  }

  /** The values under this key in any map that a variable or a loop holds, as for `item.mode`. */
  entriesNamed(key: string): Value[] {
    return [...(this.nested.get(key) ?? [])];
  }

  /** What the loops go through whose item has this name. */
  loopsOf(name: string): Value[] {
    return [...(this.loops.get(name) ?? [])];
  }

  assignersOf(name: string): string[] {
    return [...(this.assigned.get(name) ?? [])];
  }

  isAssigned(name: string): boolean {
    return this.assigned.has(name);
  }

  isDefined(name: string): boolean {
    return this.definitions.has(name) || this.assigned.has(name) || this.loops.has(name);
  }

  /** Whether any template has this word, as a name, as a field or inside quotes. */
  isMentioned(word: string): boolean {
    return this.words.has(word);
  }

  get mentioned(): string[] {
    return [...this.words].sort();
  }

  private noteEntries(value: Value): void {
    if (Array.isArray(value)) for (const item of value) this.noteEntries(item);
    if (!isMap(value)) return;
    for (const [key, part] of value) {
      addTo(this.nested, key, part);
      this.noteEntries(part);
    }
  }
}

export function wordsIn(text: string): string[] {
  return text.match(/[A-Za-z_]\w*/g) ?? [];
}

function addTo<Item>(sets: Map<string, Set<Item>>, key: string, item: Item): void {
  sets.set(key, (sets.get(key) ?? new Set<Item>()).add(item));
}
