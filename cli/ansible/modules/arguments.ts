// The arguments of one task. It notes which were taken, so that none is dropped unseen.
import type { Location } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { textOf, type Value } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";
import { Gap } from "../report.ts";
import { expressionOf, isTemplate, translate } from "../templates/index.ts";
import { step, type Step } from "./step.ts";

const TRUE = /^(?:y|yes|on|1|true|t|1\.0)$/i;
const FALSE = /^(?:n|no|off|0|false|f|0\.0)$/i;

/** As Ansible reads a boolean parameter. Undefined for what is neither. */
export function flagOf(value: Value | undefined): boolean | undefined {
  if (typeof value === "boolean") return value;
  const text = textOf(value)?.trim() ?? "";
  if (TRUE.test(text)) return true;
  return FALSE.test(text) ? false : undefined;
}

export class Arguments {
  private readonly module: string;
  private readonly given: ReadonlyMap<string, Sourced>;
  private readonly site: Site;
  private readonly taken = new Set<string>();

  constructor(module: string, given: ReadonlyMap<string, Sourced>, site: Site) {
    this.module = module;
    this.given = given;
    this.site = site;
  }

  get names(): string[] {
    return [...this.given.keys()];
  }

  /** One with no value counts as not given. */
  get untaken(): string[] {
    return this.names.filter((name) => this.has(name) && !this.taken.has(name));
  }

  has(name: string): boolean {
    return (this.given.get(name)?.value ?? null) !== null;
  }

  at(name: string): Location | undefined {
    return this.given.get(name)?.at ?? this.site.at;
  }

  /** As it was written, in Ansible's Jinja. */
  raw(name: string): Sourced | undefined {
    this.taken.add(name);
    return this.has(name) ? this.given.get(name) : undefined;
  }

  /** With its templates translated. */
  take(name: string): Value | undefined {
    const given = this.raw(name);
    return given && translate(given, this.site, { isText: name === "content" });
  }

  require(name: string): Value {
    const value = this.take(name);
    if (value === undefined) throw new Gap(`${this.module} lacks "${name}"`);
    return value;
  }

  /** A boolean, or a template that yields one. */
  flag(name: string): boolean | string | undefined {
    const value = this.take(name);
    if (value === undefined || isTemplate(value)) return value;
    const flag = flagOf(value);
    if (flag === undefined) throw this.gap(name, "is neither true nor false");
    return flag;
  }

  /** Text that the converter must know now. */
  literal(name: string): string | undefined {
    const value = this.take(name);
    if (isTemplate(value)) throw this.gap(name, "is converted only if it is not a template");
    return typeof value === "boolean" ? String(value) : textOf(value);
  }

  literalFlag(name: string): boolean | undefined {
    const flag = this.flag(name);
    if (typeof flag !== "string") return flag;
    throw this.gap(name, "is converted only if it is not a template");
  }

  /** For those that make no difference in tend. */
  pass(...names: string[]): void {
    for (const name of names) this.taken.add(name);
  }

  /** For one that is left out, and does make a difference. */
  drop(name: string, why: string): void {
    if (!this.raw(name)) return;
    const message = `"${name}" of ${this.module} is left out: ${why}`;
    this.site.importing.report.note("difference", this.at(name), message);
  }

  /**
   * Converts by the value of an argument such as `state`. If that is a template, there are steps
   * for each of its `values`, with conditions, and one that fails for any other.
   */
  cases<Case extends string>(
    name: string,
    { values, fallback }: { values: readonly Case[]; fallback: Case },
    convert: (value: Case) => Step | Step[],
  ): Step[] {
    const given = this.take(name) ?? fallback;
    if (!isTemplate(given)) {
      const value = values.find((it) => it === textOf(given));
      if (value === undefined) throw this.gap(name, `has no counterpart as ${expressionOf(given)}`);
      return [convert(value)].flat();
    }

    const yielded = expressionOf(given);
    const chosen = /\bomit\b/.test(given)
      ? `('${fallback}' if ${yielded} == omit else ${yielded})`
      : yielded;
    const converted = values.flatMap((value) => {
      try {
        return [{ value, steps: [convert(value)].flat() }];
      } catch (error) {
        if (!(error instanceof Gap)) throw error;
        const message = `fails if "${name}" is ${value}: ${error.message}`;
        this.site.importing.report.note("difference", this.at(name), message);
        return [];
      }
    });
    if (converted.length === 0) throw this.gap(name, "has no value that can be converted");
    const known = converted.map(({ value }) => value);
    return [
      ...converted.flatMap(({ value, steps }) =>
        steps.map((it) => onlyIf(`${chosen} == '${value}'`, it)),
      ),
      step({
        when: `${chosen} not in ${expressionOf(known)}`,
        fail: `"${name}" must be one of ${known.join(", ")}`,
      }),
    ];
  }

  gap(name: string, problem: string): Gap {
    return new Gap(`"${name}" of ${this.module} ${problem}`, this.at(name));
  }
}

/** The step, with this condition before its own. */
export function onlyIf(condition: string, converted: Step): Step {
  const own = converted.get("when");
  return converted.set("when", own === undefined ? condition : [condition, own].flat());
}
