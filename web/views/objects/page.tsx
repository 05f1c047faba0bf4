// The page of an object whose kind has no view of its own.
import type { VNode } from "preact";
import type { Condition } from "../../../apis/kinds/task-book.ts";
import { pathOf, type Address, type Stored } from "../../api/objects.ts";
import { Commit } from "../../parts/links.tsx";
import { Facts, Page, Section, Tags } from "../../parts/page.tsx";
import { Await } from "../../parts/states.tsx";
import { isKnown, Readiness, readinessMessage, Status } from "../../parts/status.tsx";
import { When } from "../../parts/time.tsx";
import { labelsOf } from "../nodes/health.ts";
import { useObjectText, Yaml } from "./manifest.tsx";
import { Relations } from "./relations.tsx";

type AnyObject = Stored<
  { description: string; summary: string },
  { conditions: Condition[]; phase: string; health: string }
>;

export function ObjectPage({ plural, ...address }: Address & { plural: string }): VNode {
  const path = pathOf(plural, address);
  const remote = useObjectText(path);
  const object = remote.value === undefined ? undefined : (JSON.parse(remote.value) as AnyObject);
  const { phase, health, conditions } = object?.status ?? {};
  const { description, summary = description } = object?.spec ?? {};
  return (
    <Page
      title={address.name}
      within={object?.kind ? { label: object.kind } : undefined}
      badges={
        object && (
          <>
            {conditions && <Readiness of={object} />}
            {phase && <Status of={phase} />}
            {isKnown(health) && <Status of={health} />}
          </>
        )
      }
      summary={summary ?? (object && readinessMessage(object))}
    >
      <Await remote={remote}>
        {(json) => (
          <>
            {object?.kind && <MetadataFacts object={object} />}
            <Relations path={path} />
            <Section title="Manifest">
              <Yaml json={json} />
            </Section>
          </>
        )}
      </Await>
    </Page>
  );
}

function MetadataFacts({ object }: { object: Stored }): VNode {
  const { metadata } = object;
  const labels = labelsOf(object);
  return (
    <Facts
      of={{
        Namespace: metadata.namespace,
        "Display name": metadata.displayName,
        Created: <When at={metadata.createdAt} />,
        Generation: metadata.generation,
        Commit: metadata.repository && <Commit {...metadata} />,
        Labels: labels.length > 0 && <Tags of={labels} />,
      }}
    />
  );
}
