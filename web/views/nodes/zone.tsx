import { Crown, MapPin } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Link } from "wouter-preact";
import { listOf, pathTo, type Kinds } from "../../api/objects.ts";
import { labelled } from "../../parts/labelled.ts";
import { StatusIcon, toneOf } from "../../parts/status.tsx";
import { counted, formatNumber } from "../../parts/words.ts";
import { healthOf } from "./health.ts";

type Node = Kinds["nodes"];

export function Zone(props: {
  name: string;
  zone?: Kinds["zones"];
  nodes: Node[];
  isDense: boolean;
  /** How many to show at first, unless more are in trouble. */
  room: number;
}): VNode {
  const { name, zone, nodes, isDense, room } = props;
  const [showsAll, setShowsAll] = useState(false);
  const shown = nodes.filter(
    (node, index) => showsAll || index < room || healthOf(node) !== "alive",
  );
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
        {shown.map((node) => (
          <Tile key={node.metadata.name} node={node} isDense={isDense} />
        ))}
      </div>
      {shown.length < nodes.length && (
        <button class="button" onClick={() => setShowsAll(true)}>
          Show {formatNumber(nodes.length - shown.length)} more, all alive
        </button>
      )}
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
      <Link href={pathTo(node)} class={`tile ${toneOf(health)}`} {...labelled(label)} data-item>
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
