// What the rest of the engine sees of templates.
import type { Location } from "../../apis/problem.ts";
import type { Value } from "../../apis/values/value.ts";

/** What a name can stand for. Text in it is data: nothing that a lookup returns is rendered. */
export type Data = Value | LazyMap | Omit;

/** A map whose entries are worked out when read, such as `facts`. */
export class LazyMap {
  readonly keys: () => Iterable<string>;
  readonly get: (key: string) => Data | undefined;

  constructor(keys: () => Iterable<string>, get: (key: string) => Data | undefined) {
    this.keys = keys;
    this.get = get;
  }
}

/** The value of `omit`. A parameter, map entry or list item that yields it is left out. */
export const OMIT = Symbol("omit");
export type Omit = typeof OMIT;

export interface Context {
  /**
   * Returns undefined for a name that is not defined. It may also throw the Problem `Undefined`,
   * for a variable built from an undefined name, which `default` and `is defined` treat alike.
   * Any other Problem passes through them.
   */
  lookup(name: string): Data | undefined;
  /** The defined names, for "did you mean". Called only when reporting a problem. */
  names(): Iterable<string>;
  /** For `include`, `import` and `extends`. Returns undefined for a file that does not exist. */
  loadTemplate(path: string): Template | undefined;
  /** For lookups: the paths of the TaskBook's files, such as `files/motd`, sorted. */
  filePaths(): readonly string[];
  /** Inside a role: the folders among those paths that come before the manifest's. */
  readonly roleFolders?: readonly string[] | undefined;
  /** One of those files, by its path or by its name in `files/`. Undefined if there is none. */
  readFile(path: string): Buffer | undefined;
  readonly onDerived?: OnDerived | undefined;
}

/** Hears of the text, or the list of texts, that a filter or a method has made of others. */
export type OnDerived = (inputs: readonly string[], made: string | readonly string[]) => void;

/** The part of a context that another, with other names, can share. */
export function filesOf(
  context: Context,
): Pick<Context, "loadTemplate" | "filePaths" | "roleFolders" | "readFile"> {
  return {
    loadTemplate: (path) => context.loadTemplate(path),
    filePaths: () => context.filePaths(),
    roleFolders: context.roleFolders,
    readFile: (path) => context.readFile(path),
  };
}

/** A piece of a rendering. A `value` came from `{{ }}`; `code` was written or marked `raw`. */
export interface Piece {
  kind: "code" | "value";
  text: string;
}

/** A file that a template includes, imports, extends or looks up by a literal name. */
export interface NamedFile {
  use: "template" | "file";
  /** The first that exists is taken. */
  paths: string[];
  /** The same, with those beside the template that names them. */
  tried?: string[];
  /** Whether the template can do without. */
  isOptional: boolean;
  /** Whether every rendering comes to it. */
  isSure: boolean;
  at: Location | undefined;
}

/** Compiled once and used many times. Every method throws a Problem that carries its place. */
export interface Template extends Expression {
  render(context: Context): string;
  /**
   * Like `render`, but a template that is a single `{{ expression }}` keeps its value's type. So
   * does any other that prints only one list, map or boolean, unless the reader `wantsText`.
   */
  evaluate(context: Context, options?: { wantsText: boolean }): Value | Omit;
  /** Like `render`, but says which text the author wrote, so that a shell can be told. */
  renderPieces(context: Context): Piece[];
}

/** An expression without braces, as in `when`. */
export interface Expression {
  readonly namedFiles: readonly NamedFile[];
  evaluate(context: Context): Value | Omit;
}

/** Where a template's text stands. */
export interface Origin {
  /** For a file, its line 1 and column 1. For a parameter, the start of its YAML scalar. */
  at: Location | undefined;
  /** Whether places in the text are places in the file. If not, problems point at `at`. */
  isFile: boolean;
  /** For a file: its folder among the TaskBook's, where what it includes is looked for last. */
  folder?: string | undefined;
  /** In a condition, text such as "no" may not pass for true. */
  isCondition?: boolean;
}
