import { BookOpenText } from "lucide-preact";
import type { VNode } from "preact";
import type { Kinds } from "../../api/objects.ts";
import { Commit } from "../../parts/links.tsx";
import { Listing } from "../../parts/listing.tsx";
import { Meter } from "../../parts/meter.tsx";
import { Empty } from "../../parts/states.tsx";
import { Readiness } from "../../parts/status.tsx";
import { None } from "../../parts/time.tsx";
import { DriftVerdict, useDrift } from "./drift.tsx";

export function TaskBookList({ namespace }: { namespace: string }): VNode {
  const [drift, button] = useDrift(namespace);
  return (
    <Listing
      plural="taskbooks"
      namespace={namespace}
      title="TaskBooks"
      summary="What the nodes should be like, and whether they are."
      tools={button}
      empty={
        <Empty icon={BookOpenText} title="No TaskBooks yet" command="tend apply -f motd.yaml">
          A TaskBook is a list of steps that brings nodes to a wanted state, and keeps them there.
        </Empty>
      }
      columns={[
        { title: "Status", cell: (it) => <Readiness of={it} /> },
        { title: "Converged", cell: (it) => <Convergence of={it} /> },
        { title: "Drift", cell: (it) => <DriftVerdict of={it} drift={drift} /> },
        { title: "Commit", fit: "wide", cell: ({ metadata }) => <Commit {...metadata} /> },
      ]}
    />
  );
}

export function Convergence({ of: { spec, status } }: { of: Kinds["taskbooks"] }): VNode {
  const { targeted, converged, failed } = status?.nodes ?? {};
  return spec?.mode === "manual" ? <None /> : <Meter good={converged} bad={failed} of={targeted} />;
}
