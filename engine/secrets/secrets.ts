import { isMap, textOf, type Value } from "../../apis/values/value.ts";
import type { OnDerived } from "../template/contract.ts";
import { merged } from "./finder.ts";
import { SHORTEST_SECRET } from "./forms.ts";
import { SecretMemory, type Shelf } from "./memory.ts";
import { SecretSet, sharedSetOf } from "./secret-set.ts";

export const HIDDEN = "[secret]";

const QUOTING = ["step", "id", "note", "reason", "message", "remedy"] as const;

type Quoting = Partial<Record<(typeof QUOTING)[number], string>>;

/** Of the values that a run has not read. A name such as `root` or `admin` is shorter. */
const SHORTEST_UNREAD = 6;
const MOST_DERIVED_KEPT = 1000;

/** The secrets that a run knows. All that it says of itself passes through here. */
export class Secrets {
  private readonly memory: SecretMemory | undefined;
  private readonly met: Record<Shelf, Set<string>> = {
    declared: new Set(),
    values: new Set(),
    contents: new Set(),
  };
  private readonly learned = new SecretSet();
  private readonly declared = new SecretSet();
  private entitled: readonly string[] = [];
  private knownUnread: SecretSet | undefined;
  private recalled: SecretSet | undefined;
  private recalledOfHost: SecretSet | undefined;

  /** With a memory, the secrets of earlier runs are hidden too, and new ones are kept there. */
  constructor(memory?: SecretMemory) {
    this.memory = memory;
  }

  /** Every text and number in the value is a secret from now on. The keys of a map are not. */
  learn(value: Value): void {
    if (value !== null) this.add(leavesOf(value), "values", this.learned);
  }

  /** The same for this run alone, so that nothing of it is written to the node's disk. */
  hideForNow(value: Value): void {
    const texts = leavesOf(value).map((it) => it.trim());
    for (const text of texts) if (text.length >= SHORTEST_SECRET) this.learned.add(text);
  }

  /** These values of Secrets have been read, and are hidden however they look. */
  declare(values: readonly string[]): void {
    const met = this.met.declared;
    const news = values.map((it) => it.trim()).filter((it) => it !== "" && !met.has(it));
    for (const text of news) {
      this.declared.addExactly(text);
      met.add(text);
    }
    if (news.length > 0) this.memory?.keep("declared", met);
  }

  /** A command may print a value that this node has, though no template of this run has read it. */
  beware(values: readonly string[]): void {
    this.entitled = values;
    this.knownUnread = undefined;
  }

  /** What a filter makes of a Secret's value is as secret, and so are the pieces that it cuts. */
  readonly onDerived: OnDerived = (inputs, made) => {
    const { declared, met } = this;
    if (met.declared.size === 0) return;
    const isSource = (text: string): boolean =>
      typeof made === "string" ? declared.isIn(text) : met.declared.has(text.trim());
    if (!inputs.some(isSource)) return;
    const news = [made]
      .flat()
      .filter((it) => it.trim().length >= SHORTEST_SECRET)
      .filter((it) => !inputs.includes(it) && !declared.isIn(it));
    if (met.declared.size < MOST_DERIVED_KEPT) this.declare(news);
    else for (const text of news) declared.add(text);
  };

  /** Keeps what a secret step adds to a file out of diffs. Most of it may be commonplace. */
  conceal(text: string): void {
    this.add([text], "contents", this.onHost);
  }

  /** Whether a secret of this run is in the text. */
  isIn(text: string): boolean {
    return this.learned.isIn(text) || this.declared.isIn(text);
  }

  /** The secrets that a value holds, for another node that is to be given it. */
  within(value: Value, which: "learned" | "declared" = "learned"): string[] {
    const set = this[which];
    const texts = leavesOf(value).filter((text) => set.isIn(text));
    const found = texts.flatMap((text) =>
      merged(set.spansIn(text)).map(([start, end]) => text.slice(start, end)),
    );
    return [...new Set(found)];
  }

  mask(text: string): string {
    return masked(text, [this.learned, this.declared, this.unread, this.earlier]);
  }

  /** For what was found on the host, where other TaskBooks have put secrets too. */
  maskFound(text: string): string {
    return masked(text, [this.learned, this.declared, this.unread, this.earlier, this.onHost]);
  }

  /** Masks those fields of a record that may quote what a step rendered. */
  maskFields<Fields extends Quoting>(record: Fields): Fields {
    const quoting = QUOTING.flatMap((name) => {
      const text = record[name];
      return text === undefined ? [] : [[name, this.mask(text)] as const];
    });
    return { ...record, ...Object.fromEntries(quoting) };
  }

  /** Those that this node is sent, and those that any of its TaskBooks has read or derived before. */
  private get unread(): SecretSet {
    this.knownUnread ??= sharedSetOf(
      [...this.entitled, ...(this.memory?.all("declared") ?? [])]
        .map((text) => text.trim())
        .filter((text) => text.length >= SHORTEST_UNREAD),
    );
    return this.knownUnread;
  }

  private get earlier(): SecretSet {
    return (this.recalled ??= new SecretSet(
      this.memory?.own("values"),
      this.memory?.own("declared"),
    ));
  }

  private get onHost(): SecretSet {
    const all = (shelf: Shelf): string[] => this.memory?.all(shelf) ?? [];
    const short = (): string[] => all("declared").filter((it) => it.length < SHORTEST_UNREAD);
    this.recalledOfHost ??= new SecretSet([...all("values"), ...all("contents"), ...short()]);
    return this.recalledOfHost;
  }

  private add(texts: string[], shelf: Shelf, set: SecretSet): void {
    const met = this.met[shelf];
    const count = met.size;
    for (const text of texts.map((it) => it.trim())) {
      if (text.length < SHORTEST_SECRET) continue;
      set.add(text);
      met.add(text);
    }
    if (met.size > count) this.memory?.keep(shelf, met);
  }
}

/** With all that a TaskBook's runs have met on this host. A plan adds nothing to that. */
export function secretsOf(stateFolder: string, taskBook: string, isPlan = false): Secrets {
  return new Secrets(new SecretMemory(stateFolder, taskBook, { isReadOnly: isPlan }));
}

/** Hides these values in a text. Unlike those that a run learns, they are not remembered. */
export function maskerOf(value: Value): (text: string) => string {
  const secrets = new Secrets();
  secrets.learn(value);
  return (text) => secrets.mask(text);
}

export function leavesOf(value: Value): string[] {
  if (Array.isArray(value)) return value.flatMap(leavesOf);
  return isMap(value) ? [...value.values()].flatMap(leavesOf) : [textOf(value) ?? ""];
}

export function masked(text: string, sets: SecretSet[]): string {
  if (sets.every((set) => set.isEmpty)) return text;
  let [result, shownTo] = ["", 0];
  for (const [start, end] of merged(sets.flatMap((set) => set.spansIn(text)))) {
    result += text.slice(shownTo, start) + HIDDEN;
    shownTo = end;
  }
  return result + text.slice(shownTo);
}
