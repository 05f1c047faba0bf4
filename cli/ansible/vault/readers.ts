// Which nodes need each Secret, going by the words of the output. In doubt, a node needs it.
import { basename } from "node:path";
import { isMap, textOf, textsIn, type Value } from "../../../apis/values/value.ts";
import type { Output } from "../output/output.ts";
import { audienceIn, partOf, type Audience } from "./audience.ts";

const WORD = /[\w.-]+/g;
const SECRET = /\bsecrets\.(\w+)/g;
/** With these, a template may read a variable that it does not name. */
const COMPUTED_NAME = /\bvars\s*[[.|]|["'](?:[\w.]+\.)?var(?:s|names)["']/;

/** Something that comes into play when one of its names is used: a role, a file or a variable. */
interface Part {
  names: string[];
  values: Value[];
  /** For a variable of a Variable. */
  scope?: Audience;
}

interface Book {
  target: Audience;
  spec: Value;
}

interface Read {
  secret: string;
  scope: Audience | undefined;
}

export class Readers {
  readonly members = new Map<string, string[]>();
  private readonly books: Book[] = [];
  private readonly files: Part[] = [];
  private readonly variables: Part[] = [];
  private readonly known = new Map<Part, Set<string>>();

  constructor(output: Output) {
    for (const [path, file] of output.files) {
      const values = file.type === "yaml" ? file.documents : [file.content.toString()];
      const [top, role] = path.split("/");
      const stem = basename(path).replace(/\.[^.]*$/, "");
      if (role === undefined) for (const object of values) this.addObject(object);
      else this.files.push({ names: top === "roles" ? [role] : [basename(path), stem], values });
    }
  }

  /** For each Secret's name: each place that reads it, with the target that its variable has. */
  all(): Map<string, [reader: Audience, scope: Audience | undefined][]> {
    const readers = new Map<string, [Audience, Audience | undefined][]>();
    const add = (reads: Read[], reader: Audience, isScoped: boolean): void => {
      for (const { secret, scope } of reads) {
        readers.set(secret, readers.get(secret) ?? []);
        readers.get(secret)?.push([reader, isScoped ? scope : undefined]);
      }
    };
    const specs = this.books.map(({ spec }) => ({ names: [], values: [spec] }));
    const parts = [...specs, ...this.files, ...this.variables];
    // A file that nothing names is chosen by a template.
    const unnamed = this.files.filter((file) =>
      parts.every((other) => isSameRole(file, other) || !this.isNamedBy(file, other)),
    );
    for (const [index, { target }] of this.books.entries()) {
      const reached = this.reachedFrom([specs[index] as Part, ...unnamed]);
      add(reached.flatMap(readsIn), target, true);
      for (const [node, step] of reached.flatMap(({ values }) => delegationsIn(values))) {
        const given = this.reachedFrom([{ names: [], values: [step] }], reached);
        add(given.flatMap(readsIn), this.audienceOfDelegate(node), false);
      }
    }
    return readers;
  }

  /** The Secrets that the output names at all. */
  mentioned(): Set<string> {
    const specs = this.books.map(({ spec }) => ({ names: [], values: [spec] }));
    const parts = [...specs, ...this.files, ...this.variables];
    return new Set(parts.flatMap(readsIn).map(({ secret }) => secret));
  }

  private addObject(object: Value): void {
    const spec = partOf(object, "spec");
    const kind = partOf(object, "kind");
    const target = audienceIn(partOf(spec, "target"));
    const values = partOf(spec, "values");
    if (kind === "TaskBook") this.books.push({ target, spec });
    if (kind === "NodeGroup") {
      const name = textOf(partOf(partOf(object, "metadata"), "name")) ?? "";
      this.members.set(name, textsIn(partOf(spec, "nodes")));
    }
    for (const [name, value] of isMap(values) ? values : []) {
      this.variables.push({ names: [name], values: [value], scope: target });
    }
  }

  /** Within a step, a variable may also be one that the `surroundings` define. */
  private reachedFrom(starts: Part[], surroundings: Part[] = []): Part[] {
    const defined = surroundings.flatMap(({ values, scope }) =>
      scope ? [] : definitionsIn(values),
    );
    const variables = [...this.variables, ...defined];
    const reached = new Set(starts);
    for (const part of reached) {
      const isOpen = textsIn(part.values).some((text) => COMPUTED_NAME.test(text));
      for (const file of this.files) if (this.isNamedBy(file, part)) reached.add(file);
      for (const it of variables) if (isOpen || this.isNamedBy(it, part)) reached.add(it);
    }
    return [...reached];
  }

  private isNamedBy({ names }: Part, other: Part): boolean {
    const words = this.known.get(other) ?? wordsOf(other);
    this.known.set(other, words);
    return names.some((name) => words.has(name));
  }

  private audienceOfDelegate(node: string): Audience {
    if (!node.includes("{")) return { nodes: [node] };
    const [, group = ""] = /^\{\{\s*groups(?:_as_listed)?(?:\.|\[["'])([\w-]+)/.exec(node) ?? [];
    if (this.members.has(group)) return { groups: [group] };
    return this.members.has("all") ? { groups: ["all"] } : { all: true };
  }
}

function wordsOf({ values }: Part): Set<string> {
  const words = textsIn(values).flatMap((text) => text.replace(SECRET, "").match(WORD) ?? []);
  return new Set(words.flatMap((word) => [word, ...word.split(/[.-]/)]));
}

function isSameRole(file: Part, other: Part): boolean {
  return file.names[0] === other.names[0];
}

function readsIn({ values, scope }: Part): Read[] {
  const found = textsIn(values).flatMap((text) => [...text.matchAll(SECRET)]);
  return found.map(([, secret = ""]) => ({ secret, scope }));
}

function* mapsIn(value: Value): Generator<Map<string, Value>> {
  if (isMap(value)) yield value;
  if (isMap(value) || Array.isArray(value)) for (const part of value.values()) yield* mapsIn(part);
}

function delegationsIn(values: Value[]): [node: string, step: Value][] {
  return [...mapsIn(values)].flatMap((step): [string, Value][] => {
    const node = textOf(step.get("node"));
    return node === undefined ? [] : [[node, step]];
  });
}

/** Any entry with a template may be a variable's. */
function definitionsIn(values: Value[]): Part[] {
  const entries = [...mapsIn(values)].flatMap((map) => [...map]);
  return entries
    .filter(([name, value]) => name !== "steps" && textsIn(value).some((it) => it.includes("{")))
    .map(([name, value]) => ({ names: [name], values: [value] }));
}
