import type { VNode } from "preact";
import { byName, compareNames, listOf, type Kinds } from "../../api/objects.ts";
import { useObjects, type Lists } from "../../api/use-objects.ts";
import { Filters, useFilters } from "../../parts/filters.tsx";
import { Page } from "../../parts/page.tsx";
import { Await, NoMatch } from "../../parts/states.tsx";
import { matches } from "../../parts/words.ts";
import { healthOf, HEALTHS, labelsOf } from "./health.ts";
import { Zone } from "./zone.tsx";

/** With more nodes than this, each is only a name. */
const MOST_IN_FULL = 60;
/** So that one large Zone does not push the trouble in the next out of sight. */
const ROOM = { inAll: 160, ofZone: 32 };

type Node = Kinds["nodes"];

export function NodeList(): VNode {
  const remote = useObjects(["nodes", "zones"]);
  return (
    <Page title="Nodes" summary="Every host of the cluster, by Zone, with those in trouble first.">
      <Await remote={remote}>{(lists) => <Fleet {...lists} />}</Await>
    </Page>
  );
}

function Fleet({ nodes, zones }: Lists<"nodes" | "zones">): VNode {
  const { query, status } = useFilters();
  const rank = (node: Node): number => HEALTHS.indexOf(healthOf(node));
  const shown = nodes
    .filter((node) => status === "" || healthOf(node) === status)
    .filter((node) => query === "" || matches(query, wordsOf(node)))
    .sort((a, b) => rank(a) - rank(b) || byName(a, b));
  const byZone = Map.groupBy(shown, (node) => node.status?.zone ?? "");
  const isFiltered = query !== "" || status !== "";
  const named = new Set([
    ...byZone.keys(),
    ...(isFiltered ? [] : zones.map((it) => it.metadata.name)),
  ]);
  const names = [...named].sort((a, b) => Number(!a) - Number(!b) || compareNames(a, b));
  return (
    <>
      <Filters
        label="Filter by name, role or label"
        statuses={nodes.map(healthOf)}
        order={HEALTHS}
      />
      {names.length === 0 && <NoMatch />}
      {names.map((name) => (
        <Zone
          key={name}
          name={name || (zones.length > 0 ? "In no Zone" : "All nodes")}
          zone={zones.find(({ metadata }) => metadata.name === name)}
          nodes={byZone.get(name) ?? []}
          isDense={shown.length > MOST_IN_FULL}
          room={Math.max(ROOM.ofZone, ROOM.inAll / names.length)}
        />
      ))}
    </>
  );
}

function wordsOf(node: Node): (string | undefined)[] {
  const { metadata, spec, status } = node;
  return [metadata.name, spec?.address, status?.zone, ...listOf(spec?.roles), ...labelsOf(node)];
}
