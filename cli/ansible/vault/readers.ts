// Which nodes need each Secret, going by the words of the output. In doubt, a node needs it.
import { basename } from "node:path";
import { isMap, textOf, textsIn, type Value } from "../../../apis/values/value.ts";
import type { Output } from "../output/output.ts";
import { audienceIn, partOf, type Audience, type Read } from "./audience.ts";
import { Part, PartIndex } from "./parts.ts";

export class Readers {
  readonly members = new Map<string, string[]>();
  private readonly books: { target: Audience; spec: Part }[] = [];
  private readonly files: Part[] = [];
  private readonly variables: Part[] = [];

  constructor(output: Output) {
    for (const [path, file] of output.files) {
      const values = file.type === "yaml" ? file.documents : [file.content.toString()];
      const [top, role] = path.split("/");
      const names = [basename(path), basename(path).replace(/\.[^.]*$/, "")];
      if (role === undefined) for (const object of values) this.addObject(object);
      else this.files.push(new Part(top === "roles" ? [role] : names, values));
    }
  }

  /** Each Secret that the output names at all, with who reads it. */
  all(): Map<string, Read[]> {
    const parts = [...this.books.map(({ spec }) => spec), ...this.files, ...this.variables];
    const reads = new Map(parts.flatMap(({ secrets }) => secrets).map((it) => [it, [] as Read[]]));
    const named = new Set(
      parts.flatMap(({ names, words }) => [...words].filter((word) => word !== names[0])),
    );
    // A file that nothing else names is chosen by a template.
    const unnamed = this.files.filter(({ names }) => !names.some((name) => named.has(name)));
    const index = new PartIndex(this.files, this.variables);

    for (const { target: reader, spec } of this.books) {
      const reached = index.reachedFrom([spec, ...unnamed]);
      for (const { secrets, scope } of reached) {
        for (const secret of secrets) reads.get(secret)?.push({ reader, scope });
      }
      const maps = reached.flatMap(({ value, scope }) => (scope ? [] : [...mapsIn(value)]));
      const within = new PartIndex(this.files, [...this.variables, ...definitionsIn(maps)]);
      for (const step of maps.filter((it) => it.has("node"))) {
        const delegate = this.audienceOfDelegate(textOf(step.get("node")) ?? "{");
        for (const secret of within.reachedFrom([new Part([], step)]).flatMap((it) => it.secrets)) {
          reads.get(secret)?.push({ reader: delegate });
        }
      }
    }
    return reads;
  }

  private addObject(object: Value): void {
    const [kind, spec] = [partOf(object, "kind"), partOf(object, "spec")];
    const target = audienceIn(partOf(spec, "target"));
    if (kind === "TaskBook") this.books.push({ target, spec: new Part([], spec) });
    if (kind === "NodeGroup") {
      const name = textOf(partOf(partOf(object, "metadata"), "name")) ?? "";
      this.members.set(name, textsIn(partOf(spec, "nodes")));
    }
    for (const values of [partOf(spec, "values"), partOf(spec, "computed")].filter(isMap)) {
      for (const [name, value] of values) this.variables.push(new Part([name], value, target));
    }
  }

  private audienceOfDelegate(node: string): Audience {
    if (!node.includes("{")) return { nodes: [node] };
    const [, group = ""] = /^\{\{\s*groups(?:_as_listed)?(?:\.|\[["'])([\w-]+)/.exec(node) ?? [];
    if (this.members.has(group)) return { groups: [group] };
    return this.members.has("all") ? { groups: ["all"] } : { all: true };
  }
}

function* mapsIn(value: Value): Generator<Map<string, Value>> {
  if (isMap(value)) yield value;
  if (isMap(value) || Array.isArray(value)) for (const part of value.values()) yield* mapsIn(part);
}

/** Any entry with a template may be a variable's. */
function definitionsIn(maps: Map<string, Value>[]): Part[] {
  return maps
    .flatMap((map) => [...map])
    .filter(([name, value]) => name !== "steps" && textsIn(value).some((it) => it.includes("{")))
    .map(([name, value]) => new Part([name], value));
}
