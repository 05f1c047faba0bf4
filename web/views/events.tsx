import { Activity } from "lucide-preact";
import type { VNode } from "preact";
import { Link } from "wouter-preact";
import { newestFirst, pathTo, type Kinds } from "../api/objects.ts";
import { useObjects } from "../api/use-objects.ts";
import { Filters, useFilters } from "../parts/filters.tsx";
import { ObjectLink } from "../parts/links.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Await, Empty } from "../parts/states.tsx";
import { StatusIcon } from "../parts/status.tsx";
import { namespaceColumn, Table } from "../parts/table.tsx";
import { When } from "../parts/time.tsx";
import { matches } from "../parts/words.ts";

type Event = Kinds["events"];

/** Types are free text, so this goes by how they end. */
const VERDICTS: [ending: RegExp, status: string][] = [
  [/\/(?:failed|dead|lost|unhealthy|missing|conflict)$/, "failed"],
  [/\/(?:suspect|degraded|detected|contested|missed|filling|held|unexpected|orphaned)$/, "suspect"],
  [/\/(?:succeeded|recovered|repaired|joined|synced|healthy|up)$/, "succeeded"],
  [/\/changed$/, "changed"],
];

export function EventList({ namespace }: { namespace: string }): VNode {
  const remote = useObjects(["events"], namespace);
  const { query } = useFilters();
  const isShown = ({ spec }: Event): boolean =>
    matches(query, [spec?.type, spec?.summary, spec?.node]);
  return (
    <Page title="Events" summary="What has happened, newest first.">
      <Await remote={remote}>
        {({ events }) =>
          events.length === 0 ? (
            <Empty icon={Activity} title="No Events yet" command="tend emit shop/deployed">
              Runs, nodes and Beacons raise them as things happen, and so can you.
            </Empty>
          ) : (
            <>
              <Filters label="Filter by type, node or text" />
              <EventTable events={events.filter(isShown)} namespace={namespace} />
            </>
          )
        }
      </Await>
    </Page>
  );
}

export function RecentEvents({ events }: { events: Event[] }): VNode | null {
  if (events.length === 0) return null;
  return (
    <Section title="Events">
      <EventTable events={events} atOnce={8} />
    </Section>
  );
}

function EventTable(props: { events: Event[]; namespace?: string; atOnce?: number }): VNode {
  return (
    <Table
      rows={props.events.toSorted(newestFirst)}
      keyOf={pathTo}
      atOnce={props.atOnce}
      columns={[
        { title: "Type", cell: (event) => <EventType event={event} /> },
        {
          title: "Summary",
          fit: "wide",
          cell: ({ spec }) => <span class="clamped">{spec?.summary}</span>,
        },
        { title: "Node", cell: ({ spec }) => <ObjectLink plural="nodes" name={spec?.node} /> },
        props.namespace !== undefined && namespaceColumn(props.namespace),
        { title: "When", fit: "number", cell: ({ metadata }) => <When at={metadata.createdAt} /> },
      ]}
    />
  );
}

function EventType({ event }: { event: Event }): VNode {
  const type = event.spec?.type ?? "";
  const [, status = "done"] = VERDICTS.find(([ending]) => ending.test(type)) ?? [];
  return (
    <Link href={pathTo(event)} class="name with-icon" data-item>
      <StatusIcon of={status} /> {type}
    </Link>
  );
}
