// As much of a result as is fit for an Event.
import { toPlain, type Plain } from "../../apis/values/plain.ts";
import { isMap, textOf, Numeral, type Value, type ValueMap } from "../../apis/values/value.ts";

const LONGEST_TEXT = 1000;
const MOST_ITEMS = 50;
const DEEPEST = 6;
/** Roughly, in characters. Each field has a share, so that a long body cannot crowd out a status. */
const ROOM_FOR_EACH = 2000;
/** These repeat another field or, as cookies do, may open doors. */
const LEFT_OUT = ["stdout_lines", "stderr_lines", "lines", "stat", "headers"];

type Mask = (text: string) => string;

export function excerptOf(result: ValueMap, mask: Mask): Plain {
  const kept = [...result].filter(([name]) => !LEFT_OUT.includes(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, new Cutter(mask).cut(value, 0)]));
}

/** It is masked first, or the part of a secret before the cut would not be known for one. */
export function shortened(text: string, mask: Mask, length = LONGEST_TEXT): string {
  const masked = mask(text);
  return masked.length > length ? `${masked.slice(0, length - 3)}...` : masked;
}

class Cutter {
  private readonly mask: Mask;
  private room = ROOM_FOR_EACH;

  constructor(mask: Mask) {
    this.mask = mask;
  }

  cut(value: Value, depth: number): Plain {
    this.room -= 8;
    if (!Array.isArray(value) && !isMap(value)) return this.scalar(value);
    if (depth >= DEEPEST) return "...";

    const entries: [string, Plain][] = [];
    for (const [key, part] of value.entries()) {
      if (this.room <= 0 || entries.length >= MOST_ITEMS) break;
      entries.push([typeof key === "string" ? this.text(key) : "", this.cut(part, depth + 1)]);
    }
    return isMap(value) ? Object.fromEntries(entries) : entries.map(([, part]) => part);
  }

  /** A number can be a secret too. */
  private scalar(value: Value): Plain {
    const text = textOf(value);
    if (text === undefined) return toPlain(value);
    const isNumber =
      typeof value !== "string" && (typeof value !== "object" || value instanceof Numeral);
    const shown = this.text(text);
    return isNumber && shown === text ? toPlain(value) : shown;
  }

  private text(text: string): string {
    const shown = shortened(text, this.mask);
    this.room -= shown.length;
    return shown;
  }
}
