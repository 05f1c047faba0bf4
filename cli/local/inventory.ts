// With --node, or with files that hold an inventory, this host stands in for one of their nodes.
import { hostname } from "node:os";
import { Fleet, type FleetNode } from "../../apis/fleet.ts";
import { NodeGroup } from "../../apis/kinds/node-group.ts";
import { targetIn, type Target } from "../../apis/kinds/target.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import type { TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { selects } from "../../apis/selector.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { isVariableKind } from "../../apis/variables/ranking.ts";

/** The annotation of a NodeGroup that lists all the nodes that its files are for. */
export const INVENTORY_MARK = "tend/inventory";
/** What Ansible calls the machine that it runs on, and the label of the node that takes its place. */
export const LOCALHOST = "localhost";
export const LOCALHOST_SELECTOR = `${LOCALHOST}=true`;

const LOCALHOST_LABELS = { [LOCALHOST]: "true" };

/** The fleet that some files describe, and who this host is in it. */
export class LocalInventory {
  /** Undefined if it stands in for the first node of each TaskBook. */
  readonly chosen: string | undefined;
  private readonly isAsked: boolean;
  private readonly fleet: Fleet;

  /** Undefined if targets are to be ignored. */
  static of(objects: readonly TendObject[], asked?: string): LocalInventory | undefined {
    const isMarked = ({ kind, metadata }: TendObject): boolean =>
      kind === NodeGroup.name && metadata.annotations[INVENTORY_MARK] === "true";
    const isWanted = asked !== undefined || objects.some(isMarked);
    return isWanted ? new LocalInventory(objects, asked) : undefined;
  }

  private constructor(objects: readonly TendObject[], asked: string | undefined) {
    const groups = objects
      .filter(({ kind }) => kind === NodeGroup.name)
      .map((it): [string, Target] => [it.metadata.name, specOf(NodeGroup, it)]);
    const targets = objects
      .filter(({ kind }) => kind === TaskBook.name || isVariableKind(kind))
      .map(({ spec }) => targetIn(spec) ?? {});
    const all = [...groups.map(([, spec]) => spec), ...targets];
    const named = [...new Set(all.flatMap(({ nodes = [] }) => nodes))];
    const names = targets.some(isForLocalhost) ? [...new Set([...named, LOCALHOST])] : named;
    if (asked !== undefined && !names.includes(asked)) {
      const remedy = names.length > 0 ? didYouMean(asked, names) : "List it in a NodeGroup.";
      throw new Problem({
        code: "NotFound",
        message: `these files name no node "${asked}"`,
        remedy,
      });
    }

    const own = hostname();
    const likely = [own, own.split(".")[0], LOCALHOST, "127.0.0.1"];
    this.chosen =
      asked ?? (named.length === 1 ? named[0] : likely.find((it) => named.includes(it ?? "")));
    this.isAsked = asked !== undefined;
    const nodeOf = (name: string): FleetNode => {
      return { name, address: name, labels: name === LOCALHOST ? LOCALHOST_LABELS : {} };
    };
    this.fleet = Fleet.withGroups(names.map(nodeOf), groups);
  }

  /** The node as which a TaskBook runs here. Undefined if it is for others. */
  nodeFor(target: Target = { all: true }): string | undefined {
    const nodes = this.fleet.resolve(target);
    if (this.chosen === undefined) return nodes[0];
    if (nodes.includes(this.chosen)) return this.chosen;
    return !this.isAsked && isForLocalhost(target) ? LOCALHOST : undefined;
  }

  /** As that node sees it. */
  fleetFor(name: string): Fleet {
    const { nodes, groups } = this.fleet;
    return Fleet.withMembers(
      nodes.map((node) => (node.name === name ? { ...node, address: "127.0.0.1" } : node)),
      [...groups].map(([group, members]) => [group, [...members]]),
    );
  }
}

export function isForLocalhost({ selector }: Target): boolean {
  if (!selector?.some(({ key, isNegated }) => key === LOCALHOST && !isNegated)) return false;
  return selects(selector, LOCALHOST_LABELS);
}
