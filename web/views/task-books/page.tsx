import type { VNode } from "preact";
import { pathOf, type Address } from "../../api/objects.ts";
import { useObject } from "../../api/use-objects.ts";
import { Commit } from "../../parts/links.tsx";
import { Facts, Section } from "../../parts/page.tsx";
import { ReadinessPage } from "../../parts/readiness-page.tsx";
import { Manifest } from "../objects/manifest.tsx";
import { Relations } from "../objects/relations.tsx";
import { RecentRuns } from "../runs/list.tsx";
import { DriftSection } from "./drift.tsx";
import { Convergence } from "./list.tsx";

export function TaskBookPage({ namespace, name }: Address): VNode {
  const remote = useObject("taskbooks", { namespace, name }, ["runs"]);
  const { mode = "continuous", drift = "repair", prune = "none" } = remote.value?.object.spec ?? {};
  const isContinuous = mode !== "manual";
  return (
    <ReadinessPage list="TaskBooks" address={{ namespace, name }} remote={remote}>
      {({ object, runs }) => (
        <>
          <Facts
            of={{
              Converged: isContinuous && <Convergence of={object} />,
              Commit: object.metadata.repository ? (
                <Commit {...object.metadata} />
              ) : (
                "applied by hand"
              ),
              Mode: mode,
              "On drift": isContinuous && drift,
              Prune: isContinuous && prune,
              Orphans: object.status?.orphans,
              Generation: object.metadata.generation,
            }}
          />
          {isContinuous && <DriftSection namespace={namespace} name={name} />}
          <RecentRuns runs={runs.filter(({ spec }) => String(spec?.taskBook) === name)} />
          <Relations path={pathOf("taskbooks", { namespace, name })} />
          <Section title="Manifest">
            <Manifest of={object} />
          </Section>
        </>
      )}
    </ReadinessPage>
  );
}
