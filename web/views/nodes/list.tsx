import { Crown, MapPin } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Link } from "wouter-preact";
import { byName, compareNames, listOf, pathTo, type Kinds } from "../../api/objects.ts";
import { useObjects, type Lists } from "../../api/use-objects.ts";
import { Filters, useFilters } from "../../parts/filters.tsx";
import { Page } from "../../parts/page.tsx";
import { Await, NoMatch } from "../../parts/states.tsx";
import { StatusIcon, toneOf } from "../../parts/status.tsx";
import { counted, formatNumber, matches } from "../../parts/words.ts";
import { healthOf, HEALTHS, labelsOf } from "./health.ts";

/** With more nodes than this, each is only a name. */
const MOST_IN_FULL = 60;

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
        />
      ))}
    </>
  );
}

function Zone(props: {
  name: string;
  zone?: Kinds["zones"];
  nodes: Node[];
  isDense: boolean;
}): VNode {
  const { name, zone, nodes, isDense } = props;
  const alive = nodes.filter(({ status }) => status?.health === "alive").length;
  const about = [zone?.metadata.displayName ?? zone?.spec?.provider, zone?.spec?.region];
  return (
    <section class="section zone" aria-label={name}>
      <header>
        {zone && <MapPin aria-hidden />}
        <h2>{zone ? <Link href={pathTo(zone)}>{name}</Link> : name}</h2>
        <span class="muted">{about.filter(Boolean).join(" · ")}</span>
        <div class="aside">
          {formatNumber(alive)} of {counted(nodes.length, "node")} alive
        </div>
      </header>
      <div class={isDense ? "tiles dense" : "tiles"}>
        {nodes.map((node) => (
          <Tile key={node.metadata.name} node={node} isDense={isDense} />
        ))}
      </div>
    </section>
  );
}

/** Only the tiles of the nodes that have changed are drawn again. */
function Tile({ node, isDense }: { node: Node; isDense: boolean }): VNode {
  return useMemo(() => {
    const { metadata, spec, status } = node;
    const health = healthOf(node);
    const traits = [health, status?.leader && "leader", status?.drained && "drained"].filter(
      Boolean,
    );
    const label = `${metadata.name}: ${traits.join(", ")}`;
    return (
      <Link
        href={pathTo(node)}
        class={`tile ${toneOf(health)}`}
        aria-label={label}
        title={label}
        data-item
      >
        <StatusIcon of={health} />
        <b>{metadata.name}</b>
        {status?.leader && <Crown class="crown" aria-hidden />}
        {!isDense && (
          <>
            <span class="health">{status?.drained ? `${health}, drained` : health}</span>
            <code>{spec?.address}</code>
            <small>{listOf(spec?.roles).join(" · ") || "no roles"}</small>
          </>
        )}
      </Link>
    );
  }, [node, isDense]);
}

function wordsOf(node: Node): (string | undefined)[] {
  const { metadata, spec, status } = node;
  return [metadata.name, spec?.address, status?.zone, ...listOf(spec?.roles), ...labelsOf(node)];
}
