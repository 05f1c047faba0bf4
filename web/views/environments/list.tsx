import { Boxes } from "lucide-preact";
import type { VNode } from "preact";
import { listOf, type Kinds } from "../../api/objects.ts";
import { Listing } from "../../parts/listing.tsx";
import { Meter } from "../../parts/meter.tsx";
import { Tags } from "../../parts/page.tsx";
import { Empty } from "../../parts/states.tsx";
import { isKnown, Status } from "../../parts/status.tsx";
import { None, When } from "../../parts/time.tsx";

export function EnvironmentList({ namespace }: { namespace: string }): VNode {
  return (
    <Listing
      plural="environments"
      namespace={namespace}
      title="Environments"
      summary="Resources that are brought up and down together."
      empty={
        <Empty icon={Boxes} title="No Environments yet" command="tend docs Environment">
          An Environment provisions its Resources in order, and keeps a true record of them.
        </Empty>
      }
      columns={[
        { title: "Phase", cell: ({ status }) => <Status of={status?.phase ?? "down"} /> },
        {
          title: "Health",
          cell: ({ status }) =>
            isKnown(status?.health) ? <Status of={status.health} /> : <None />,
        },
        { title: "Resources up", cell: (it) => <ResourcesUp of={it} /> },
        {
          title: "Description",
          fit: "wide",
          cell: ({ spec }) => (
            <span class="spaced">
              <span class="clamped">{spec?.description}</span>
              <Tags of={listOf(spec?.tags)} />
            </span>
          ),
        },
        { title: "Expires", fit: "number", cell: ({ status }) => <When at={status?.expiresAt} /> },
      ]}
    />
  );
}

export function ResourcesUp({ of: { status } }: { of: Kinds["environments"] }): VNode {
  const { all, up, failed } = status?.resources ?? {};
  return <Meter good={up} bad={failed} of={all} />;
}
