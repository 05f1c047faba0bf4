import type { VNode } from "preact";
import { Diff } from "../../parts/diff.tsx";
import { ObjectLink } from "../../parts/links.tsx";
import { Panel } from "../../parts/panel.tsx";
import { Notice } from "../../parts/states.tsx";
import { Status } from "../../parts/status.tsx";
import { Elapsed } from "../../parts/time.tsx";
import { WHOLE_NODE } from "./geometry.ts";
import type { Cell, Row } from "./layout.ts";
import { NodeLog } from "./log.tsx";

/** Of a whole node. Its row leads to each of the others. */
const MOST_STEPS = 30;

/** One step on one node, or all that changed or failed there, and the node's log. */
export function NodePanel(props: {
  runPath: string;
  row: Row;
  column: number;
  onClose: () => void;
}): VNode {
  const { node, report, cells } = props.row;
  const isWhole = props.column === WHOLE_NODE;
  const steps = (isWhole ? cells : [cells[props.column]])
    .filter((cell) => cell !== undefined)
    .filter(
      ({ status }) => !isWhole || ["changed", "failed", "unknown", "running"].includes(status),
    );
  steps.sort((a, b) => Number(b.status === "failed") - Number(a.status === "failed"));
  const isTold = steps.some(({ problem }) => problem?.message === report.problem?.message);
  return (
    <Panel
      title={<ObjectLink plural="nodes" name={node} />}
      badges={
        <>
          <Status of={report.status} />
          <span class="muted">
            {report.startedAt && <Elapsed from={report.startedAt} to={report.endedAt} />}
          </span>
        </>
      }
      onClose={props.onClose}
    >
      {report.problem && !isTold && (isWhole || steps.length === 0) && (
        <Notice problem={report.problem} />
      )}
      {steps.slice(0, MOST_STEPS).map((step, index) => (
        <Step key={`${node} ${props.column} ${index}`} step={step} />
      ))}
      {steps.length > MOST_STEPS && (
        <p class="muted">And {steps.length - MOST_STEPS} more steps.</p>
      )}
      {steps.length === 0 && (
        <p class="muted">{isWhole ? "Nothing has changed here." : "This step has not run here."}</p>
      )}
      <h3>Log</h3>
      <NodeLog key={node} runPath={props.runPath} node={node} />
    </Panel>
  );
}

function Step({ step }: { step: Cell }): VNode {
  return (
    <article class="step">
      <header>
        <h3>{step.name}</h3>
        <Status of={step.status} />
      </header>
      {step.note && <p class="muted">{step.note}</p>}
      {step.problem && <Notice problem={step.problem} />}
      {step.log !== undefined && <div class="code">{step.log}</div>}
      {step.diff && <Diff text={step.diff} />}
    </article>
  );
}
