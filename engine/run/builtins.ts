// The names that tend itself gives to templates.
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { JobInputs, NodeInfo, Read } from "../job.ts";
import { LazyMap, OMIT, type Data } from "../template/contract.ts";
import type { OtherFacts } from "./other-facts.ts";
import { targetedNodes } from "./targeted-nodes.ts";

export function builtinsOf(
  job: JobInputs,
  reads: Set<Read>,
  facts: LazyMap,
  otherFacts: OtherFacts,
): Map<string, Data> {
  const { run, taskBook, inputs } = job;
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
      () => ["name", "address", "labels", "groups", "zone"],
      (key) => {
        if (key === "name" || key === "address") return node[key];
        if (key === "labels") {
          return node === self ? ownLabels : noting("nodeLabels", mapFromPlain(node.labels));
        }
        if (key === "groups")
          return noting(node === self ? "memberships" : "groups", groupsOf(node.name));
        if (key === "zone") return noting(node === self ? "zone" : "nodeLabels", node.zone ?? null);
        if (key !== "facts") return undefined;
        return node === self ? facts : otherFacts.of(node.name);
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
  const given = mapFromPlain({
    name: run,
    namespace: taskBook.namespace,
    task_book: taskBook.name,
    is_plan: job.isPlan,
    is_local: inputs.isLocal ?? false,
    tags: job.tags ?? [],
    skip_tags: job.skipTags ?? [],
  });
  const thisRun = new LazyMap(
    () => [...given.keys(), "nodes", "batch"],
    (key) => {
      if (key === "nodes") return targetedNodes(job, reads);
      return key === "batch" ? (inputs.batch ?? targetedNodes(job, reads)) : given.get(key);
    },
  );
  return new Map<string, Data>([
    ["node", describe(self)],
    ["nodes", allNodes],
    ["groups", allGroups],
    ["facts", facts],
    ["run", thisRun],
    ["omit", OMIT],
    ...(inputs.event ? [["event", inputs.event] as const] : []),
  ]);
}
