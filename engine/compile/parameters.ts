import { Problem, throwIfAny, type Location, type ProblemData } from "../../apis/problem.ts";
import { anyValue, fields, type Schema } from "../../apis/schema/fields.ts";
import { parseWith, validate } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import { describeType, isMap, type Value } from "../../apis/values/value.ts";
import type { Signature } from "../module/module.ts";
import { OMIT, type Context } from "../template/contract.ts";
import { placed, type Problems } from "./problems.ts";
import { compileParameter, refuseEmptyValues } from "./syntax.ts";
import { isTemplated, mayBeLoneExpression, type Evaluator } from "./value.ts";

export type Spec = Record<string, unknown>;

interface Templated {
  written: Sourced;
  evaluate: Evaluator;
}

export interface StepContext extends Context {
  /** By parameter. A step's label and its module both ask, and must be told the same. */
  readonly rendered: Map<object, unknown>;
}

/** What is the same for every step of a module. */
interface Outline {
  /** Checks the names of the parameters, and none of their values. */
  names: Schema<unknown>;
  defaults: Spec;
  required: Set<string>;
}

const outlines = new WeakMap<Signature, Outline>();

function outlineOf(signature: Signature): Outline {
  const known = outlines.get(signature);
  if (known) return known;

  const defaults: Spec = {};
  const required = new Set<string>();
  const shape: Record<string, Schema<unknown>> = {};
  for (const [name, schema] of Object.entries(signature.parameters)) {
    const unset = schema.safeParse(undefined);
    if (unset.success) defaults[name] = unset.data;
    else required.add(name);
    shape[name] = unset.success ? anyValue().optional() : anyValue();
  }
  const outline = { names: fields(shape), defaults, required };
  outlines.set(signature, outline);
  return outline;
}

/** A step's parameters. Literal ones are validated once, and templated ones at each rendering. */
export class Parameters {
  /** The defaults, and the parameters that hold no template. */
  readonly literal: Spec;
  private readonly writtenNames: ReadonlySet<string>;
  private readonly templated = new Map<string, Templated>();
  private readonly signature: Signature;
  private readonly at: Location | undefined;

  constructor(signature: Signature, written: Sourced, problems: Problems) {
    const outline = outlineOf(signature);
    this.signature = signature;
    this.at = written.keyAt ?? written.at;
    this.literal = { ...outline.defaults };

    const given = new Map(written.entries().filter(([, part]) => part.value !== null));
    for (const [name, part] of given) {
      if (!Object.hasOwn(signature.parameters, name)) continue;
      if (isTemplated(part.value) && this.mayFit(name, part.value)) {
        const { syntax, parameters } = signature;
        const evaluate = compileParameter(part, syntax?.[name], parameters[name], problems);
        this.templated.set(name, { written: part, evaluate });
        this.literal[name] = undefined;
      } else {
        this.literal[name] = problems.attempt(part.at, () => this.parse(name, part));
      }
    }

    this.writtenNames = new Set(given.keys());

    // The schema costs more than all the rest, and is needed only to explain a mistake.
    const hasRightNames =
      isMap(written.value) &&
      [...written.value.keys()].every((name) => Object.hasOwn(signature.parameters, name)) &&
      [...outline.required].every((name) => given.has(name));
    const names = hasRightNames ? undefined : validate(outline.names, written, signature.name);
    if (names?.ok === false) problems.add(...names.problems);
    else {
      const isSure = (name: string): boolean => {
        const part = given.get(name);
        return part !== undefined && !mayBeLoneExpression(part.value);
      };
      problems.add(...this.brokenRules(this.literal["state"], isSure, (name) => given.has(name)));
    }
  }

  render(context: StepContext): Spec {
    if (this.templated.size === 0) return this.literal;
    const spec = { ...this.literal };
    for (const name of this.templated.keys()) spec[name] = this.renderOne(name, context);

    const isGiven = (name: string): boolean => spec[name] !== undefined;
    // A default excludes nothing.
    const isChosen = (name: string): boolean => isGiven(name) && this.writtenNames.has(name);
    throwIfAny(this.brokenRules(spec["state"], isChosen, isGiven));
    if (spec["state"] === "absent") {
      for (const [name, { written }] of this.templated) {
        if (this.signature.syntax?.[name] === "path") refuseEmptyValues(written, context);
      }
    }
    return spec;
  }

  renderOne(name: string, context: StepContext): unknown {
    const parameter = this.templated.get(name);
    if (!parameter) return this.literal[name];

    const value = context.rendered.get(parameter) ?? this.evaluate(name, parameter, context);
    context.rendered.set(parameter, value);
    return value;
  }

  private evaluate(name: string, { written, evaluate }: Templated, context: Context): unknown {
    let value: Value | typeof OMIT;
    try {
      value = evaluate(context);
    } catch (error) {
      throw error instanceof Problem ? new Problem(placed(error.toData(), written.at)) : error;
    }
    if (value !== OMIT && value !== null) {
      return this.parse(name, new Sourced(value, written.source));
    }
    const { required, defaults } = outlineOf(this.signature);
    if (required.has(name)) throw new Problem(this.missing([name]));
    return defaults[name];
  }

  /** A list or a map stays one, whatever the templates in it yield. */
  private mayFit(name: string, value: Value): boolean {
    if (typeof value === "string") return true;
    const issues = this.signature.parameters[name]?.safeParse(value).error?.issues ?? [];
    const found = `found ${describeType(value)}`;
    return !issues.some(
      ({ path, code, message }) =>
        path.length === 0 && (code === "invalid_type" || message.endsWith(found)),
    );
  }

  private parse(name: string, part: Sourced): unknown {
    const { parameters, syntax } = this.signature;
    // YAML takes the programs `true` and `false` for booleans.
    const isCode = syntax?.[name] === "words" || syntax?.[name] === "script";
    const isProgram = isCode && typeof part.value === "boolean";
    const input = isProgram ? new Sourced(part.value ? "true" : "false", part.source) : part;
    return parseWith(parameters[name] ?? anyValue(), input, `${this.signature.name} ${name}`);
  }

  private brokenRules(
    state: unknown,
    isSurelyGiven: (name: string) => boolean,
    mayBeGiven: (name: string) => boolean,
  ): ProblemData[] {
    const { name, exclusive = [], needs = [] } = this.signature;
    const problems: ProblemData[] = [];
    for (const choices of exclusive) {
      const chosen = choices.filter(isSurelyGiven);
      if (chosen.length < 2) continue;
      problems.push({
        code: "InvalidValue",
        at: this.at,
        message: `${name} cannot take both "${chosen.join('" and "')}"`,
        remedy: "Keep one of them.",
      });
    }
    for (const need of needs) {
      const applies = need.state === undefined || need.state === state;
      if (applies && !need.anyOf.some(mayBeGiven)) problems.push(this.missing(need.anyOf));
    }
    return problems;
  }

  private missing(names: string[]): ProblemData {
    return {
      code: "InvalidValue",
      at: this.at,
      message: `${this.signature.name} needs a value for "${names.join('" or "')}"`,
      remedy: names.length > 1 ? "Give one of them." : "Give it one.",
    };
  }
}
