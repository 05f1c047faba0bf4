// The names that tend itself gives to templates.
import { Problem } from "../../apis/problem.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { lazyFacts } from "../facts/index.ts";
import type { Job, NodeInfo, Read } from "../job.ts";
import { LazyMap, OMIT, type Data } from "../template/contract.ts";

export function builtinsOf({ run, taskBook, inputs }: Job, reads: Set<Read>): Map<string, Data> {
  const facts = lazyFacts();
  const groups = new Map(Object.entries(inputs.groups));
  const nodes = new Map(inputs.nodes.map((node) => [node.name, node]));
  const self = nodes.get(inputs.node) ?? { name: inputs.node, address: "", labels: {} };

  const noting = <Result>(read: Read, result: Result): Result => {
    reads.add(read);
    return result;
  };
  const groupsOf = (name: string): string[] =>
    [...groups].flatMap(([group, members]) => (members.includes(name) ? [group] : [])).sort();

  const labels = mapFromPlain(self.labels);
  const ownLabels = new LazyMap(
    () => noting("labels", labels.keys()),
    (key) => noting(`label:${key}`, labels.get(key)),
  );

  // A node's own name and address never change, so reading them is no input.
  const describe = (node: NodeInfo): LazyMap =>
    new LazyMap(
      () => ["name", "address", "labels", "groups"],
      (key) => {
        if (key === "name" || key === "address") return node[key];
        if (key === "labels") {
          return node === self ? ownLabels : noting("nodeLabels", mapFromPlain(node.labels));
        }
        if (key === "groups")
          return noting(node === self ? "memberships" : "groups", groupsOf(node.name));
        if (key !== "facts") return undefined;
        if (node === self) return facts;
        throw new Problem({
          code: "Refused",
          message: "this version of tend cannot read the facts of another node",
          remedy: "Use its address or its labels, or put the value in a Variable.",
        });
      },
    );

  const allNodes = new LazyMap(
    () => noting("nodes", [...nodes.keys()].sort()),
    (name) => {
      const node = noting("nodes", nodes.get(name));
      return node && describe(node);
    },
  );
  const allGroups = new LazyMap(
    () => noting("groups", [...groups.keys()].sort()),
    (name) => noting(`group:${name}`, groups.get(name)),
  );
  return new Map<string, Data>([
    ["node", describe(self)],
    ["nodes", allNodes],
    ["groups", allGroups],
    ["facts", facts],
    ["run", mapFromPlain({ name: run, namespace: taskBook.namespace, task_book: taskBook.name })],
    ["omit", OMIT],
  ]);
}
