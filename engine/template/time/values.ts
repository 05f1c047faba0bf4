// Python's `datetime`, `date` and `timedelta`.
import { divideToEven } from "../python/decimal.ts";
import { nearestFloat } from "../python/exact.ts";
import { checkedInteger } from "../runtime/budget.ts";
import { Registry } from "../runtime/builtin.ts";
import { asCount, asText, numberIn } from "../runtime/expect.ts";
import { Callable, Instance, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import type { Arithmetic } from "../syntax/tree.ts";
import { clockOf, epochSecondsOf, formatOffset, formatTime, type Moment } from "./strftime.ts";

const SECOND = 1_000_000n;
export const DAY = 86_400n * SECOND;

function modulo(a: bigint, b: bigint): bigint {
  return ((a % b) + b) % b;
}

function fractionOf(micros: bigint): string {
  const fraction = modulo(micros, SECOND);
  return fraction === 0n ? "" : `.${fraction.toString().padStart(6, "0")}`;
}

export class Duration extends Instance {
  readonly typeName = "timedelta";
  readonly micros: bigint;

  constructor(micros: bigint) {
    super();
    this.micros = checkedInteger(micros);
  }

  private get parts(): Map<string, bigint> {
    const rest = modulo(this.micros, DAY);
    const days = (this.micros - rest) / DAY;
    return new Map(Object.entries({ days, seconds: rest / SECOND, microseconds: rest % SECOND }));
  }

  override attribute(name: string): Item | undefined {
    if (name === "total_seconds") return new Callable(() => nearestFloat(this.micros, SECOND));
    return this.parts.get(name);
  }

  override isTruthy(): boolean {
    return this.micros !== 0n;
  }

  override print(): string {
    const days = this.parts.get("days") ?? 0n;
    const clock = formatTime("%-H:%M:%S", { wall: modulo(this.micros, DAY) });
    const prefix = days === 0n ? "" : `${days} day${days * days === 1n ? "" : "s"}, `;
    return prefix + clock + fractionOf(this.micros);
  }

  override represent(): string {
    const parts = [...this.parts].filter(([, count]) => count !== 0n).map((part) => part.join("="));
    return `datetime.timedelta(${parts.join(", ") || "0"})`;
  }

  override compare(other: Item): number | undefined {
    return other instanceof Duration ? Number(this.micros - other.micros) : undefined;
  }

  override operate(operator: Arithmetic, other: Item): Item | undefined {
    if (other instanceof DateTime && operator === "Add") return other.operate(operator, this);
    if (other instanceof Duration) {
      if (operator === "Add") return new Duration(this.micros + other.micros);
      if (operator === "Sub") return new Duration(this.micros - other.micros);
      return operator === "Div" && other.micros > 0n
        ? nearestFloat(this.micros, other.micros)
        : undefined;
    }
    const factor = numberIn(other);
    if (typeof factor !== "bigint") return undefined;
    if (operator === "Mul") return new Duration(this.micros * factor);
    if (factor <= 0n) return undefined;
    if (operator === "FloorDiv")
      return new Duration((this.micros - modulo(this.micros, factor)) / factor);
    if (operator !== "Div") return undefined;
    const sign = this.micros < 0n ? -1n : 1n;
    return new Duration(sign * divideToEven(sign * this.micros, factor));
  }
}

const FIELDS = ["year", "month", "day", "hour", "minute", "second", "microsecond"];

export class DateTime extends Instance implements Moment {
  readonly typeName: "date" | "datetime";
  readonly wall: bigint;
  readonly offset: number | undefined;

  constructor({ wall, offset }: Moment, typeName: DateTime["typeName"] = "datetime") {
    super();
    const year = clockOf({ wall }).getUTCFullYear();
    if (!(year >= 1 && year <= 9999)) throw outOfRange();
    this.typeName = typeName;
    this.wall = typeName === "date" ? wall - modulo(wall, DAY) : wall;
    this.offset = offset;
  }

  /** `fields` go from the year down to at most the microsecond. */
  static of(fields: number[], offset?: number, typeName?: DateTime["typeName"]): DateTime {
    const [year = 1, month = 1, day = 1, hour = 0, minute = 0, second = 0, micros = 0] = fields;
    const clock = new Date(0);
    clock.setUTCFullYear(year, month - 1, day);
    if (Number.isNaN(clock.setUTCHours(hour, minute, second))) throw outOfRange();
    const wall = BigInt(clock.getTime()) * 1000n + BigInt(micros);
    const result = new DateTime({ wall, offset }, typeName);
    // A field beyond its range has carried into the next.
    if (fields.some((field, index) => field !== result.fields[index])) throw outOfRange();
    return result;
  }

  private get fields(): number[] {
    const fields = formatTime("%Y %m %d %H %M %S", this).split(" ").map(Number);
    if (this.typeName === "date") return fields.slice(0, 3);
    return [...fields, Number(modulo(this.wall, SECOND))];
  }

  format(pattern: string): string {
    const micros = modulo(this.wall, SECOND).toString().padStart(6, "0");
    const filled = pattern.replace(/%[%f]/g, (field) => (field === "%f" ? micros : field));
    return formatTime(filled, this);
  }

  isoFormat(separator = "T"): string {
    const date = this.format("%4Y-%m-%d");
    if (this.typeName === "date") return date;
    const zone = this.offset === undefined ? "" : formatOffset(this.offset, ":");
    return date + separator + this.format("%T") + fractionOf(this.wall) + zone;
  }

  override attribute(name: string): Item | undefined {
    const field = this.fields[FIELDS.indexOf(name)];
    if (field !== undefined) return BigInt(field);
    const method = new Registry({
      strftime: ["format", (pattern) => this.format(asText(pattern))],
      isoformat: ["sep?", (separator = "T") => this.isoFormat(asText(separator))],
      ctime: ["", () => this.format("%c")],
      date: ["", () => new DateTime({ wall: this.wall }, "date")],
      weekday: ["", () => BigInt(this.format("%u")) - 1n],
      isoweekday: ["", () => BigInt(this.format("%u"))],
      timestamp: ["", () => epochSecondsOf(this) + Number(modulo(this.wall, SECOND)) / 1e6],
      replace: [`${FIELDS.join("?, ")}?`, (...fields) => this.replace(fields)],
    }).find(name);
    return method && new Callable(method);
  }

  private replace(given: (Item | undefined)[]): DateTime {
    const fields = this.fields.map((field, index) => asCount(given[index] ?? BigInt(field)));
    return DateTime.of(fields, this.offset, this.typeName);
  }

  override print(): string {
    return this.isoFormat(" ");
  }

  override represent(): string {
    const { fields, offset } = this;
    while (fields.length > 5 && fields.at(-1) === 0) fields.pop();
    const shift = new Duration(BigInt(offset ?? 0) * SECOND).represent();
    const zone =
      offset === undefined ? [] : [`tzinfo=datetime.timezone${offset ? `(${shift})` : ".utc"}`];
    return `datetime.${this.typeName}(${[...fields, ...zone].join(", ")})`;
  }

  override compare(other: Item): number | undefined {
    return this.since(other)?.compare(new Duration(0n));
  }

  override operate(operator: Arithmetic, other: Item): Item | undefined {
    if (operator !== "Add" && operator !== "Sub") return undefined;
    if (!(other instanceof Duration)) return operator === "Sub" ? this.since(other) : undefined;
    const micros = other.micros - (this.typeName === "date" ? modulo(other.micros, DAY) : 0n);
    const wall = operator === "Add" ? this.wall + micros : this.wall - micros;
    return new DateTime({ wall, offset: this.offset }, this.typeName);
  }

  /** A time with a zone and one without have no distance. */
  private since(other: Item): Duration | undefined {
    if (!(other instanceof DateTime) || other.typeName !== this.typeName) return undefined;
    if ((other.offset === undefined) !== (this.offset === undefined)) return undefined;
    const shift = BigInt((this.offset ?? 0) - (other.offset ?? 0)) * SECOND;
    return new Duration(this.wall - other.wall - shift);
  }
}

function outOfRange(): Error {
  return fault("there is no such date or time", "Check each field, and a year from 1 to 9999.");
}
