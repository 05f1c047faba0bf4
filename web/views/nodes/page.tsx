import type { VNode } from "preact";
import { listOf, type Address, type Kinds } from "../../api/objects.ts";
import { useObject } from "../../api/use-objects.ts";
import { ObjectLink } from "../../parts/links.tsx";
import { Facts, Page, Section, Tags } from "../../parts/page.tsx";
import { Await } from "../../parts/states.tsx";
import { Status } from "../../parts/status.tsx";
import { When } from "../../parts/time.tsx";
import { RecentEvents } from "../events.tsx";
import { Manifest } from "../objects/manifest.tsx";
import { healthOf, labelsOf } from "./health.ts";

export function NodePage(address: Address): VNode {
  const remote = useObject("nodes", address, ["events"]);
  const node = remote.value?.object;
  return (
    <Page
      title={address.name}
      within={{ label: "Nodes", path: "/nodes" }}
      badges={node && <Status of={healthOf(node)} />}
      summary={node?.metadata.displayName}
    >
      <Await remote={remote}>
        {({ object, events }) => (
          <>
            <NodeFacts node={object} />
            <RecentEvents
              events={events.filter(({ spec }) => String(spec?.node) === address.name)}
            />
            <Section title="Manifest and facts">
              <Manifest of={object} />
            </Section>
          </>
        )}
      </Await>
    </Page>
  );
}

function NodeFacts({ node }: { node: Kinds["nodes"] }): VNode {
  const { spec, status = {} } = node;
  const fact = (name: string): unknown => status.facts?.[name];
  const unwell = Object.entries(status.parts ?? {}).flatMap(([part, isWell]) =>
    isWell ? [] : part,
  );
  const labels = labelsOf(node);
  return (
    <Facts
      of={{
        Address: spec?.address,
        Zone: status.zone && <ObjectLink plural="zones" name={status.zone} />,
        Roles: [...listOf(spec?.roles), ...(status.leader ? ["leader"] : [])].join(", "),
        Drained: status.drained && "yes",
        "Not well": unwell.join(", "),
        System: [fact("distribution"), fact("distribution_version")].join(" ").trim(),
        Version: status.version,
        "Certificate expires": status.certificateExpiresAt && (
          <When at={status.certificateExpiresAt} />
        ),
        Labels: labels.length > 0 && <Tags of={labels} />,
      }}
    />
  );
}
