import { Split } from "lucide-preact";
import type { VNode } from "preact";
import type { Kinds } from "../../api/objects.ts";
import { Listing } from "../../parts/listing.tsx";
import { Meter } from "../../parts/meter.tsx";
import { Empty } from "../../parts/states.tsx";
import { Readiness } from "../../parts/status.tsx";
import { When } from "../../parts/time.tsx";
import { TrafficSplit } from "./split.tsx";

export function ServiceList({ namespace }: { namespace: string }): VNode {
  return (
    <Listing
      plural="services"
      namespace={namespace}
      title="Services"
      summary="What runs on the work nodes, and which versions get the requests."
      empty={
        <Empty icon={Split} title="No Services yet" command="tend docs Service">
          A Service runs versions of a program, and splits the requests at its path between them.
        </Empty>
      }
      columns={[
        { title: "Status", cell: (it) => <Readiness of={it} /> },
        { title: "Instances", cell: (it) => <ReadyInstances of={it} /> },
        {
          title: "Traffic",
          fit: "wide",
          cell: ({ status }) => <TrafficSplit weights={status?.traffic} />,
        },
        {
          title: "Deployed",
          fit: "number",
          cell: ({ status }) => <When at={status?.deploys?.[0]?.startedAt} />,
        },
      ]}
    />
  );
}

export function ReadyInstances({ of: { status } }: { of: Kinds["services"] }): VNode {
  const { instances = [], restingOn = [] } = status ?? {};
  if (instances.length === 0 && restingOn.length > 0)
    return <span class="muted">scaled to zero</span>;
  return <Meter good={instances.filter(({ ready }) => ready).length} of={instances.length} />;
}
