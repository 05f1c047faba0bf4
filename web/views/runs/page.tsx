import { Server } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { compareNames, pathOf, type Address, type Kinds } from "../../api/objects.ts";
import { useAnswer, useSteady } from "../../api/use-remote.ts";
import { Filters, useFilters, useParameters } from "../../parts/filters.tsx";
import { Commit, ObjectLink } from "../../parts/links.tsx";
import { Facts, Page } from "../../parts/page.tsx";
import { Await, Empty, NoMatch, Notice } from "../../parts/states.tsx";
import { Status } from "../../parts/status.tsx";
import { Elapsed, When } from "../../parts/time.tsx";
import { matches } from "../../parts/words.ts";
import { isGoing, useReport, useStepsSoFar, type LiveReport } from "./following.ts";
import { RunGrid } from "./grid.tsx";
import { layOut, type Row } from "./layout.ts";
import { causeOf } from "./list.tsx";
import { NodePanel } from "./node-panel.tsx";

const NODE_STATUSES = ["failed", "unreachable", "running", "pending", "untouched", "succeeded"];
const LEGEND = ["unchanged", "changed", "skipped", "failed", "running"];

export function RunPage(address: Address): VNode {
  const path = pathOf("runs", address);
  const remote = useReport(path);
  const status = remote.value?.status;
  const run = useSteady(useAnswer<Kinds["runs"]>(status && path, { round: status })).value;
  return (
    <Page
      fills
      title={address.name}
      within={{ label: "Runs", path: pathOf("runs", { namespace: address.namespace }) }}
      badges={status && <Status of={status} />}
    >
      <Await remote={remote}>
        {(report) => (
          <>
            <RunFacts report={report} run={run} />
            {report.problem && <Notice problem={report.problem} />}
            {report.waitingFor && (
              <Notice tone="warn" problem={{ message: `Waiting for ${report.waitingFor}` }} />
            )}
            <Nodes path={path} report={report} />
          </>
        )}
      </Await>
    </Page>
  );
}

function RunFacts({ report, run }: { report: LiveReport; run?: Kinds["runs"] }): VNode {
  const { namespace, taskBook, batches, revertedBy, next } = report;
  const { startedAt, endedAt, repository, commit } = run?.status ?? {};
  const isStored = run && !("steps" in (run.spec ?? {}));
  return (
    <Facts
      of={{
        TaskBook: isStored ? (
          <ObjectLink plural="taskbooks" namespace={namespace} name={taskBook} />
        ) : (
          taskBook
        ),
        Cause: run && causeOf(run),
        Started: <When at={startedAt} />,
        Took: <Elapsed from={startedAt} to={endedAt} />,
        Commit: repository && <Commit repository={repository} commit={commit} />,
        Batch: batches && `${batches.opened} of ${batches.all}`,
        "Reverted by": revertedBy && (
          <ObjectLink plural="runs" namespace={namespace} name={revertedBy} />
        ),
        "Followed by": next && <ObjectLink plural="runs" namespace={namespace} name={next} />,
      }}
    />
  );
}

function Nodes({ path, report }: { path: string; report: LiveReport }): VNode {
  const [get, set] = useParameters();
  const { query, status } = useFilters();
  const running = [...report.nodes].flatMap(([name, it]) => (it.status === "running" ? name : []));
  const stepsSoFar = useStepsSoFar(path, running);
  const { columns, rows } = useMemo(() => {
    const grid = layOut(report.nodes, stepsSoFar);
    return { ...grid, rows: grid.rows.sort(troubleFirst) };
  }, [report.nodes, stepsSoFar]);
  if (rows.length === 0) {
    return (
      <Empty
        icon={Server}
        title={isGoing(report.status) ? "It has yet to start" : "It ran on no node"}
      />
    );
  }

  const shown = rows.filter(
    (it) => matches(query, [it.node]) && [it.report.status, ""].includes(status),
  );
  const chosen = rows.find(({ node }) => node === get("node"));
  const column = (Number(get("step")) || 0) - 1;
  return (
    <>
      <Filters
        label="Filter nodes"
        statuses={rows.map((it) => it.report.status)}
        order={NODE_STATUSES}
      />
      <div class="split">
        {shown.length === 0 ? (
          <NoMatch />
        ) : (
          <RunGrid
            columns={columns}
            rows={shown}
            chosen={chosen && { node: chosen.node, column }}
            onChoose={(it) => set({ node: it.node, step: it.column < 0 ? "" : `${it.column + 1}` })}
          />
        )}
        {chosen && (
          <NodePanel
            runPath={path}
            row={chosen}
            column={column}
            onClose={() => set({ node: "", step: "" })}
          />
        )}
      </div>
      <div class="legend" aria-hidden>
        {LEGEND.map((it) => (
          <Status key={it} of={it} />
        ))}
      </div>
    </>
  );
}

function troubleFirst(a: Row, b: Row): number {
  const isWell = ({ report }: Row): number =>
    Number(!["failed", "unreachable"].includes(report.status));
  return isWell(a) - isWell(b) || compareNames(a.node, b.node);
}
