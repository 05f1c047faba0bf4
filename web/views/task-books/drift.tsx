// Drift is not stored. Each look has the nodes read all that they manage, so it is not polled.
import { RefreshCw } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DriftListing } from "../../../apis/drift.ts";
import { withQuery } from "../../api/http.ts";
import type { Kinds } from "../../api/objects.ts";
import { useAnswer, type Remote } from "../../api/use-remote.ts";
import { Diff } from "../../parts/diff.tsx";
import { ObjectLink } from "../../parts/links.tsx";
import { Section } from "../../parts/page.tsx";
import { Await, Notice } from "../../parts/states.tsx";
import { Status } from "../../parts/status.tsx";
import { Table } from "../../parts/table.tsx";
import { None } from "../../parts/time.tsx";
import { counted } from "../../parts/words.ts";

const MOST_NAMED = 5;

export function useDrift(namespace: string, taskBook?: string): [Remote<DriftListing>, VNode] {
  const [round, setRound] = useState(0);
  const remote = useAnswer<DriftListing>(withQuery("/drift", { namespace, taskBook }), { round });
  const button = (
    <button class="button" onClick={() => setRound(round + 1)}>
      <RefreshCw aria-hidden /> Check drift
    </button>
  );
  return [remote, button];
}

export function DriftVerdict({
  of,
  drift,
}: {
  of: Kinds["taskbooks"];
  drift: Remote<DriftListing>;
}): VNode {
  const { metadata, spec } = of;
  if (spec?.mode === "manual") return <None />;
  if (drift.failure)
    return (
      <Status of="unknown" label={drift.failure.status === 403 ? "pick a namespace" : "unknown"} />
    );
  if (!drift.value) return <Status of="running" label="checking" />;
  const { items, problems } = drift.value;
  const own = items.filter(
    (it) => it.namespace === metadata.namespace && it.taskBook === metadata.name,
  );
  const nodes = new Set(own.map(({ node }) => node));
  if (nodes.size > 0) return <Status of="drifted" label={`on ${counted(nodes.size, "node")}`} />;
  if (problems.length === 0) return <Status of="unchanged" label="none" />;
  return <Status of="unknown" label={`none on those that answered`} />;
}

export function DriftSection({ namespace, name }: { namespace: string; name: string }): VNode {
  const [remote, button] = useDrift(namespace, name);
  return (
    <Section title="Drift" aside={button}>
      <Await remote={remote}>{(listing) => <Findings {...listing} />}</Await>
    </Section>
  );
}

function Findings({ items, problems }: DriftListing): VNode {
  const silent = problems.slice(0, MOST_NAMED).map(({ node }) => node);
  const message = `${counted(problems.length, "node")} could not say: ${silent.join(", ")}`;
  return (
    <>
      {problems.length > 0 && (
        <Notice
          tone="warn"
          problem={{ message: problems.length > MOST_NAMED ? `${message}, …` : message }}
        />
      )}
      {items.length === 0 ? (
        <p class="card quiet-note">
          <Status of="unchanged" label="All that was looked at is as this TaskBook left it." />
        </p>
      ) : (
        <Table
          rows={items}
          atOnce={10}
          keyOf={({ node, status, step, id }) => [node, status, step, id].join()}
          columns={[
            { title: "Node", cell: ({ node }) => <ObjectLink plural="nodes" name={node} /> },
            { title: "Status", cell: ({ status }) => <Status of={status} /> },
            {
              title: "Step, and what a repair would change",
              fit: "wide",
              cell: ({ step, id, note, diff }) => (
                <div class="stack">
                  <span>
                    {step} {!step.includes(id) && <code class="muted">{id}</code>}
                  </span>
                  {note && <span class="muted">{note}</span>}
                  {diff && <Diff text={diff} />}
                </div>
              ),
            },
          ]}
        />
      )}
    </>
  );
}
