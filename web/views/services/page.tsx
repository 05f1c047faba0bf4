import type { VNode } from "preact";
import type { DeployStatus, InstanceStatus } from "../../../apis/kinds/service.ts";
import type { RequestCounts } from "../../../apis/traffic.ts";
import { pathTo, type Address, type Kinds } from "../../api/objects.ts";
import { useObject } from "../../api/use-objects.ts";
import { useAnswer } from "../../api/use-remote.ts";
import { ObjectLink } from "../../parts/links.tsx";
import { Facts, Section } from "../../parts/page.tsx";
import { ReadinessPage } from "../../parts/readiness-page.tsx";
import { Await, Notice } from "../../parts/states.tsx";
import { Status } from "../../parts/status.tsx";
import { Table } from "../../parts/table.tsx";
import { When } from "../../parts/time.tsx";
import { RequestChart } from "./chart.tsx";
import { ReadyInstances } from "./list.tsx";
import { TrafficSplit, versionsAmong } from "./split.tsx";

const REFRESH_MS = 2500;

export function ServicePage(address: Address): VNode {
  const remote = useObject("services", address);
  return (
    <ReadinessPage list="Services" address={address} remote={remote}>
      {({ object }) => <Service service={object} />}
    </ReadinessPage>
  );
}

function Service({ service }: { service: Kinds["services"] }): VNode {
  const { spec, status } = service;
  const {
    traffic = {},
    instances = [],
    deploys = [],
    hindrance,
    addresses,
    scaling,
  } = status ?? {};
  const counts = useAnswer<RequestCounts>(`${pathTo(service)}/requests`, { everyMs: REFRESH_MS });
  const counted = counts.value?.versions.map(({ version }) => version) ?? [];
  const versions = versionsAmong(Object.keys(traffic), counted);
  return (
    <>
      {hindrance && <Notice tone="warn" problem={{ message: hindrance }} />}
      <Facts
        of={{
          "Traffic split": <TrafficSplit weights={traffic} among={versions} />,
          Instances: <ReadyInstances of={service} />,
          Domain: spec?.domain && <ObjectLink plural="domains" name={spec.domain} />,
          Path: spec?.path && <code>{spec.path}</code>,
          Address: addresses && <code>{addresses.roundRobin}</code>,
          Scaling: scaling && `${scaling.size}: ${scaling.reason}`,
        }}
      />
      <Section title="Requests">
        <Await remote={counts}>
          {(value) => <RequestChart counts={value} versions={versions} />}
        </Await>
      </Section>
      {instances.length > 0 && <Instances instances={instances} />}
      {deploys.length > 0 && <Deploys deploys={deploys} />}
    </>
  );
}

function Instances({ instances }: { instances: InstanceStatus[] }): VNode {
  return (
    <Section title="Instances">
      <Table
        rows={instances}
        atOnce={20}
        keyOf={({ number }) => `${number}`}
        columns={[
          { title: "Number", cell: ({ number }) => number },
          { title: "Version", cell: ({ version }) => version },
          { title: "Node", cell: ({ node }) => <ObjectLink plural="nodes" name={node} /> },
          { title: "Address", cell: ({ address }) => <code>{address}</code> },
          {
            title: "Status",
            fit: "wide",
            cell: ({ ready, reason }) =>
              ready ? <Status of="ready" /> : <Status of="unready" label={reason ?? "not ready"} />,
          },
          { title: "Restarts", fit: "number", cell: ({ restarts }) => restarts },
        ]}
      />
    </Section>
  );
}

function Deploys({ deploys }: { deploys: DeployStatus[] }): VNode {
  return (
    <Section title="Deploys">
      <Table
        rows={deploys}
        keyOf={({ id }) => id}
        columns={[
          { title: "Status", cell: ({ phase }) => <Status of={phase} /> },
          { title: "Message", fit: "wide", cell: ({ message }) => message },
          { title: "By", cell: ({ by }) => by ?? <span class="muted">its spec</span> },
          { title: "Started", fit: "number", cell: ({ startedAt }) => <When at={startedAt} /> },
        ]}
      />
    </Section>
  );
}
