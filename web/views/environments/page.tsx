import { Boxes } from "lucide-preact";
import type { VNode } from "preact";
import { listOf, pathOf, type Address, type Kinds } from "../../api/objects.ts";
import { useObject } from "../../api/use-objects.ts";
import { useParameters } from "../../parts/filters.tsx";
import { OuterLink } from "../../parts/links.tsx";
import { Facts, Page, Tags } from "../../parts/page.tsx";
import { Await, Empty, Notice } from "../../parts/states.tsx";
import { isKnown, Status } from "../../parts/status.tsx";
import { Table } from "../../parts/table.tsx";
import { When } from "../../parts/time.tsx";
import { DependencyGraph, Standing } from "./graph.tsx";
import { ResourcesUp } from "./list.tsx";
import { PartPanel } from "./part-panel.tsx";
import { partsOf, type Part } from "./parts.ts";

/** A larger graph takes seconds to lay out, and cannot be read. */
const MOST_DRAWN = { parts: 150, arrows: 400 };

type Environment = Kinds["environments"];

export function EnvironmentPage(address: Address): VNode {
  const remote = useObject("environments", address, ["resources"]);
  const environment = remote.value?.object;
  const { phase = "down", health } = environment?.status ?? {};
  return (
    <Page
      fills
      title={address.name}
      within={{
        label: "Environments",
        path: pathOf("environments", { namespace: address.namespace }),
      }}
      badges={
        environment && (
          <>
            <Status of={phase} /> {isKnown(health) && <Status of={health} />}
          </>
        )
      }
      summary={environment?.spec?.description}
    >
      <Await remote={remote}>
        {({ object, resources }) => (
          <>
            <Overview environment={object} />
            <Parts parts={partsOf(object, resources)} />
          </>
        )}
      </Await>
    </Page>
  );
}

function Overview({ environment }: { environment: Environment }): VNode {
  const {
    entrypoints = [],
    operations = [],
    expiresAt,
    reason,
    hindrance,
    discovery,
  } = environment.status ?? {};
  const [operation] = operations;
  const tags = listOf(environment.spec?.tags);
  const warnings = [reason, hindrance, discovery?.problem].filter((it) => it !== undefined);
  return (
    <>
      <Facts
        of={{
          "Resources up": <ResourcesUp of={environment} />,
          "Entry points": entrypoints.length > 0 && (
            <span class="spaced">
              {entrypoints.map((url) => (
                <OuterLink key={url} to={url} />
              ))}
            </span>
          ),
          [`Last ${operation?.direction ?? ""}`]: operation && (
            <span class="spaced" title={operation.message}>
              <Status of={operation.phase} />
              {operation.phase === "running" ? (
                `${operation.done} of ${operation.total}`
              ) : (
                <When at={operation.endedAt} />
              )}
            </span>
          ),
          Discovered: discovery && <When at={discovery.at} />,
          Expires: expiresAt && <When at={expiresAt} />,
          Tags: tags.length > 0 && <Tags of={tags} />,
        }}
      />
      {operation?.phase === "failed" && <Notice problem={operation} />}
      {warnings.length > 0 && <Notice tone="warn" problem={{ message: warnings.join("\n") }} />}
    </>
  );
}

function Parts({ parts }: { parts: Part[] }): VNode {
  const [get, set] = useParameters();
  const chosen = parts.find(({ id }) => id === get("resource"));
  const choose = (resource: string): void => set({ resource });
  if (parts.length === 0) {
    return (
      <Empty icon={Boxes} title="It has no Resources" command="tend docs Resource">
        A Resource names its Environment, and the TaskBooks that make and remove it.
      </Empty>
    );
  }
  const arrows = parts.reduce((sum, { needs }) => sum + needs.length, 0);
  const isDrawn = parts.length <= MOST_DRAWN.parts && arrows <= MOST_DRAWN.arrows;
  return (
    <div class="split">
      {isDrawn ? (
        <DependencyGraph parts={parts} chosen={chosen?.id} onChoose={choose} />
      ) : (
        <PartTable parts={parts} onChoose={choose} />
      )}
      {chosen && <PartPanel part={chosen} parts={parts} onChoose={choose} />}
    </div>
  );
}

function PartTable({ parts, onChoose }: { parts: Part[]; onChoose: (id: string) => void }): VNode {
  const isWell = ({ phase, health }: Part): number =>
    Number(phase !== "failed" && (health === "healthy" || !isKnown(health)));
  return (
    <Table
      rows={parts.toSorted((a, b) => isWell(a) - isWell(b))}
      keyOf={({ id }) => id}
      columns={[
        {
          title: "Resource",
          cell: ({ id, name }) => (
            <button class="name" data-item onClick={() => onChoose(id)}>
              {name}
            </button>
          ),
        },
        { title: "Status", cell: (part) => <Standing of={part} /> },
        {
          title: "Needs",
          fit: "wide",
          cell: ({ needs }) => <span class="clamped muted">{needs.join(", ")}</span>,
        },
      ]}
    />
  );
}
