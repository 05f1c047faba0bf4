import { CalendarClock } from "lucide-preact";
import type { VNode } from "preact";
import { listOf, type Address, type Kinds } from "../api/objects.ts";
import { useObject } from "../api/use-objects.ts";
import { ObjectLink } from "../parts/links.tsx";
import { Listing } from "../parts/listing.tsx";
import { Facts, Section } from "../parts/page.tsx";
import { ReadinessPage } from "../parts/readiness-page.tsx";
import { Empty } from "../parts/states.tsx";
import { Readiness, Status } from "../parts/status.tsx";
import { None, When } from "../parts/time.tsx";
import { Manifest } from "./objects/manifest.tsx";
import { RecentRuns } from "./runs/list.tsx";

type CronJob = Kinds["cronjobs"];

export function CronJobList({ namespace }: { namespace: string }): VNode {
  return (
    <Listing
      plural="cronjobs"
      namespace={namespace}
      title="CronJobs"
      summary="What runs on a schedule, and how it last went."
      empty={
        <Empty icon={CalendarClock} title="No CronJobs yet" command="tend docs CronJob">
          A CronJob runs TaskBooks or calls a Function, once for each due time.
        </Empty>
      }
      columns={[
        { title: "Status", cell: (it) => <Readiness of={it} /> },
        { title: "Schedule", cell: (it) => <Schedule of={it} /> },
        { title: "Runs", fit: "wide", cell: (it) => <Work of={it} /> },
        {
          title: "Last result",
          cell: ({ status }) => (status?.lastResult ? <Status of={status.lastResult} /> : <None />),
        },
        { title: "Last", fit: "number", cell: ({ status }) => <When at={status?.lastAt} /> },
        { title: "Next", fit: "number", cell: ({ status }) => <When at={status?.nextAt} /> },
      ]}
    />
  );
}

export function CronJobPage(address: Address): VNode {
  const remote = useObject("cronjobs", address, ["runs"]);
  return (
    <ReadinessPage list="CronJobs" address={address} remote={remote}>
      {({ object, runs }) => (
        <>
          <Facts
            of={{
              Schedule: <Schedule of={object} />,
              Runs: <Work of={object} />,
              Last: <When at={object.status?.lastAt} />,
              Next: <When at={object.status?.nextAt} />,
              Queued: object.status?.queued?.length,
              Skipped: object.status?.skipped,
            }}
          />
          <RecentRuns runs={runs.filter(({ spec }) => String(spec?.cronJob) === address.name)} />
          <Section title="Manifest">
            <Manifest of={object} />
          </Section>
        </>
      )}
    </ReadinessPage>
  );
}

function Schedule({ of: { spec } }: { of: CronJob }): VNode {
  return (
    <span class="spaced">
      <code>{spec?.schedule}</code> <span class="muted">{spec?.timeZone ?? "UTC"}</span>
    </span>
  );
}

function Work({ of: { metadata, spec } }: { of: CronJob }): VNode {
  const { namespace } = metadata;
  const taskBooks = listOf(spec?.taskBooks);
  if (spec?.function)
    return <ObjectLink plural="functions" namespace={namespace} name={spec.function} />;
  if (taskBooks.length === 0) return <span class="muted">its own steps</span>;
  return (
    <span class="spaced">
      {taskBooks.map((name) => (
        <ObjectLink key={name} plural="taskbooks" namespace={namespace} name={name} />
      ))}
    </span>
  );
}
