import { Play } from "lucide-preact";
import type { VNode } from "preact";
import { newestFirst, pathTo, type Kinds } from "../../api/objects.ts";
import { useObjects } from "../../api/use-objects.ts";
import { Filters, useFilters } from "../../parts/filters.tsx";
import { NameLink } from "../../parts/links.tsx";
import { Meter } from "../../parts/meter.tsx";
import { Page, Section } from "../../parts/page.tsx";
import { Await, Empty } from "../../parts/states.tsx";
import { Status } from "../../parts/status.tsx";
import { namespaceColumn, Table } from "../../parts/table.tsx";
import { Elapsed, None, When } from "../../parts/time.tsx";
import { counted, formatNumber, matches } from "../../parts/words.ts";
import { isGoing } from "./following.ts";

type Run = Kinds["runs"];

const PHASES = ["running", "pending", "failed", "cancelled", "succeeded"];
const REASONS: Partial<Record<string, string>> = {
  inputsChanged: "inputs changed",
  caughtUp: "caught up",
};

export function RunList({ namespace }: { namespace: string }): VNode {
  const remote = useObjects(["runs"], namespace);
  const { query, status } = useFilters();
  const isShown = (run: Run): boolean =>
    (status === "" || phaseOf(run) === status) &&
    matches(query, [run.metadata.name, run.spec?.taskBook, causeOf(run)]);
  return (
    <Page title="Runs" summary="Each run of a TaskBook, newest first.">
      <Await remote={remote}>
        {({ runs }) =>
          runs.length === 0 ? (
            <Empty icon={Play} title="No runs yet" command="tend apply -f motd.yaml">
              Apply a TaskBook, and watch it go over the nodes here.
            </Empty>
          ) : (
            <>
              <Filters
                label="Filter by name or cause"
                statuses={runs.map(phaseOf)}
                order={PHASES}
              />
              <RunTable runs={runs.filter(isShown)} namespace={namespace} />
            </>
          )
        }
      </Await>
    </Page>
  );
}

export function RecentRuns({ runs }: { runs: Run[] }): VNode {
  return (
    <Section title="Runs">
      {runs.length > 0 ? (
        <RunTable runs={runs} atOnce={8} />
      ) : (
        <p class="card quiet-note">It has no runs on record.</p>
      )}
    </Section>
  );
}

function RunTable(props: { runs: Run[]; namespace?: string; atOnce?: number }): VNode {
  return (
    <Table
      rows={props.runs.toSorted(newestFirst)}
      keyOf={pathTo}
      atOnce={props.atOnce}
      columns={[
        { title: "Run", cell: (run) => <NameLink to={run} /> },
        props.namespace !== undefined && namespaceColumn(props.namespace),
        { title: "Status", cell: (run) => <Status of={phaseOf(run)} /> },
        { title: "Nodes", cell: (run) => <NodeMeter run={run} /> },
        { title: "Cause", fit: "wide", cell: (run) => <span class="muted">{causeOf(run)}</span> },
        {
          title: "Changed",
          fit: "number",
          cell: ({ status }) =>
            status?.steps?.changed ? formatNumber(status.steps.changed) : <None />,
        },
        {
          title: "Took",
          fit: "number",
          cell: ({ status }) => <Elapsed from={status?.startedAt} to={status?.endedAt} />,
        },
        {
          title: "Started",
          fit: "number",
          cell: ({ metadata }) => <When at={metadata.createdAt} />,
        },
      ]}
    />
  );
}

function NodeMeter({ run }: { run: Run }): VNode {
  const { targeted, succeeded, failed = 0, unreachable = 0 } = run.status?.nodes ?? {};
  // A Run's status counts its nodes only once it has ended.
  if (isGoing(phaseOf(run))) return <span class="muted">{counted(targeted ?? 0, "node")}</span>;
  return <Meter good={succeeded} bad={failed + unreachable} of={targeted} />;
}

export function phaseOf({ status }: Run): string {
  return status?.phase ?? "pending";
}

export function causeOf({ spec }: Run): string {
  const { reason = "asked", startedBy } = spec ?? {};
  return `${REASONS[reason] ?? reason}${startedBy ? ` by ${startedBy}` : ""}`;
}
