import { isMap, textOf, type Value } from "../../apis/values/value.ts";
import { merged } from "./finder.ts";
import { SHORTEST_SECRET } from "./forms.ts";
import { SecretMemory, type Shelf } from "./memory.ts";
import { SecretSet } from "./secret-set.ts";

export const HIDDEN = "[secret]";

const QUOTING = ["step", "id", "note", "reason", "message", "remedy"] as const;

type Quoting = Partial<Record<(typeof QUOTING)[number], string>>;

/** The secrets that a run knows. All that it says of itself passes through here. */
export class Secrets {
  private readonly memory: SecretMemory | undefined;
  private readonly met = { values: new Set<string>(), contents: new Set<string>() };
  private readonly learned = new SecretSet();
  private recalled: SecretSet | undefined;
  private recalledOfHost: SecretSet | undefined;

  /** With a memory, the secrets of earlier runs are hidden too, and new ones are kept there. */
  constructor(memory?: SecretMemory) {
    this.memory = memory;
  }

  /** Every text and number in the value is a secret from now on. The keys of a map are not. */
  learn(value: Value): void {
    this.add(leavesOf(value), "values", this.learned);
  }

  /** Keeps what a secret step adds to a file out of diffs. Most of it may be commonplace. */
  conceal(text: string): void {
    this.add([text], "contents", this.onHost);
  }

  /** Whether a secret of this run is in the text. */
  isIn(text: string): boolean {
    return this.learned.isIn(text);
  }

  /** The secrets that a value holds, for another node that is to be given it. */
  within(value: Value): string[] {
    const texts = leavesOf(value).filter((text) => this.isIn(text));
    const found = texts.flatMap((text) =>
      merged(this.learned.spansIn(text)).map(([start, end]) => text.slice(start, end)),
    );
    return [...new Set(found)];
  }

  mask(text: string): string {
    return masked(text, [this.learned, this.earlier]);
  }

  /** For what was found on the host, where other TaskBooks have put secrets too. */
  maskFound(text: string): string {
    return masked(text, [this.learned, this.onHost]);
  }

  /** Masks those fields of a record that may quote what a step rendered. */
  maskFields<Fields extends Quoting>(record: Fields): Fields {
    const quoting = QUOTING.flatMap((name) => {
      const text = record[name];
      return text === undefined ? [] : [[name, this.mask(text)] as const];
    });
    return { ...record, ...Object.fromEntries(quoting) };
  }

  private get earlier(): SecretSet {
    return (this.recalled ??= new SecretSet(this.memory?.own("values")));
  }

  private get onHost(): SecretSet {
    return (this.recalledOfHost ??= new SecretSet(this.memory?.all()));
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

function leavesOf(value: Value): string[] {
  if (Array.isArray(value)) return value.flatMap(leavesOf);
  return isMap(value) ? [...value.values()].flatMap(leavesOf) : [textOf(value) ?? ""];
}

function masked(text: string, sets: SecretSet[]): string {
  let [result, shownTo] = ["", 0];
  for (const [start, end] of merged(sets.flatMap((set) => set.spansIn(text)))) {
    result += text.slice(shownTo, start) + HIDDEN;
    shownTo = end;
  }
  return result + text.slice(shownTo);
}
