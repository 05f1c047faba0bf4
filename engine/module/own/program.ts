// Runs a user's module. Its code is first run when one of its functions is called.
import { Console } from "node:console";
import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import { messageOf, Problem, systemCodeOf, type Location } from "../../../apis/problem.ts";
import { didYouMean } from "../../../apis/suggest.ts";
import * as api from "./api.ts";
import type { Declaration } from "./declaration.ts";
import { API, EXPORTS, type Import, type Outline } from "./syntax.ts";

type Functions = Record<string, (...values: unknown[]) => unknown>;

export class Program {
  private readonly name: string;
  private readonly outline: Outline;
  private readonly places: Declaration["functions"];
  private readonly start: (...values: unknown[]) => unknown;
  private functions: Functions | undefined;

  constructor(name: string, outline: Outline, places: Declaration["functions"]) {
    this.name = name;
    this.outline = outline;
    this.places = places;
    this.start = compile(outline);
  }

  has(method: string): boolean {
    return this.places.has(method);
  }

  /** It is given copies, so that nothing it does to them reaches the engine. */
  call(method: string, data: unknown[], host?: api.Host): unknown {
    try {
      const functions = (this.functions ??= this.run());
      const called = functions[method];
      if (typeof called !== "function") throw new TypeError(`"${method}" is not a function`);
      return called.call(functions, ...structuredClone(data), host);
    } catch (error) {
      throw this.failure(method, error);
    }
  }

  /** What a function threw, placed at the module's own line. */
  failure(method: string, cause: unknown): Problem {
    const at = this.placeOf(cause) ?? this.places.get(method);
    if (cause instanceof Problem) return new Problem({ at, ...cause.toData(), cause: cause.cause });
    return new Problem({
      code: systemCodeOf(cause) === "ENOENT" ? "NotFound" : "StepFailed",
      at,
      message: `the module ${this.name} failed in "${method}": ${messageOf(cause)}`,
      remedy: "Fix what it reports, or the module.",
      cause,
    });
  }

  /** For a function that returned what it must not. */
  misuse(method: string, expected: string): Problem {
    return new Problem({
      code: "InvalidValue",
      at: this.places.get(method),
      message: `"${method}" of the module ${this.name} must return ${expected}`,
      remedy: "Correct the module.",
    });
  }

  private run(): Functions {
    const exports = { default: {} };
    // Standard output is the report's.
    const console = new Console(process.stderr);
    this.start(...this.outline.imports.map(imported), console, exports);
    return exports.default;
  }

  private placeOf(error: unknown): Location | undefined {
    const { file } = this.outline;
    const stack = error instanceof Error ? (error.stack ?? "") : "";
    const [, line, column] = /^:(\d+):(\d+)/.exec(stack.split(file, 2)[1] ?? "") ?? [];
    return line === undefined ? undefined : { file, line: Number(line), column: Number(column) };
  }
}

/** Node never frees an imported module, and a daemon meets every revision of this one. */
function compile({ file, imports, body }: Outline): (...values: unknown[]) => unknown {
  const names = [...imports.map(({ local }) => local), "console", EXPORTS];
  try {
    // The block lets the module declare a `console` of its own.
    const code = `"use strict"; {\n${body}\n}`;
    return compileFunction(code, names, { filename: file, lineOffset: -1 }) as () => unknown;
  } catch (cause) {
    const line = /^.*:(\d+)\n/.exec(cause instanceof Error ? (cause.stack ?? "") : "")?.[1] ?? 1;
    throw new Problem({
      code: "Syntax",
      at: { file, line: Number(line), column: 1 },
      message: `a module cannot hold this: ${messageOf(cause)}`,
      remedy: 'Use "await" only inside functions, and do without "import.meta".',
      cause,
    });
  }
}

function imported({ from, name, at }: Import): unknown {
  const whole = (from === API ? api : createRequire("/")(from)) as Record<string, unknown>;
  if (name === undefined) return whole;
  if (name in whole) return whole[name];
  const remedy = didYouMean(name, Object.keys(whole));
  throw new Problem({ code: "InvalidValue", at, message: `"${from}" has no "${name}"`, remedy });
}
