import type { VNode } from "preact";
import { pathOf, type Address } from "../../api/objects.ts";
import { useObject } from "../../api/use-objects.ts";
import { Commit } from "../../parts/links.tsx";
import { Facts, Page, Section } from "../../parts/page.tsx";
import { Await } from "../../parts/states.tsx";
import { Readiness, readinessMessage } from "../../parts/status.tsx";
import { Manifest } from "../objects/manifest.tsx";
import { Relations } from "../objects/relations.tsx";
import { RecentRuns } from "../runs/list.tsx";
import { DriftSection } from "./drift.tsx";
import { Convergence } from "./list.tsx";

export function TaskBookPage({ namespace, name }: Address): VNode {
  const remote = useObject("taskbooks", { namespace, name }, ["runs"]);
  const taskBook = remote.value?.object;
  const { mode = "continuous", drift = "repair", prune = "none" } = taskBook?.spec ?? {};
  const isContinuous = mode !== "manual";
  return (
    <Page
      title={name}
      within={{ label: "TaskBooks", path: pathOf("taskbooks", { namespace }) }}
      badges={taskBook && <Readiness of={taskBook} />}
      summary={taskBook && readinessMessage(taskBook)}
    >
      <Await remote={remote}>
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
      </Await>
    </Page>
  );
}
