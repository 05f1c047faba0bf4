import { Network } from "../../apis/kinds/network.ts";
import { Node } from "../../apis/kinds/node.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { editOf, type Edit } from "../objects/edits.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Tables } from "../state/tables.ts";
import { specIn, type World } from "../state/world.ts";
import { allot } from "./allotment.ts";
import { networkBook } from "./books.ts";
import { layoutOf } from "./layout.ts";
import { isLoopback } from "./naming.ts";

/** For each Network among the edits, the TaskBook that its nodes would run. `world` includes them. */
export function networkPlans(
  cache: Tables,
  world: World,
  edits: readonly Edit[],
): { taskBook: ObjectRecord; nodes: string[] }[] {
  const canTakePart = (name: string): boolean => {
    const node = world.find(Node, "", name);
    const isReal = node !== undefined && !isLoopback(specIn(Node, node).address);
    return isReal && world.fleetOf(SYSTEM_NAMESPACE).has(name);
  };
  const networks = edits.map(({ record }) => record).filter(({ kind }) => kind === Network.name);
  return networks.flatMap((network) => {
    const allotment = allot(cache, world, network);
    const nodes = [...allotment.members.keys()].filter(canTakePart).sort();
    const { name, spec } = networkBook(layoutOf(cache, world, { network, ...allotment }));
    const metadata = { name, namespace: SYSTEM_NAMESPACE, labels: {}, annotations: {} };
    const { record } = editOf({ kind: TaskBook.name, metadata, spec: mapFromPlain(spec) });
    return nodes.length > 0 ? [{ taskBook: record, nodes }] : [];
  });
}
