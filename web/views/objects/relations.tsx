import type { VNode } from "preact";
import type { Graph } from "../../../apis/graph.ts";
import { pluralOf } from "../../api/objects.ts";
import { useAnswer } from "../../api/use-remote.ts";
import { ObjectLink } from "../../parts/links.tsx";
import { Section, Tags } from "../../parts/page.tsx";
import { Table } from "../../parts/table.tsx";

/** What the object at a path needs, and what needs it. Most have neither, and then it is not shown. */
export function Relations({ path }: { path: string }): VNode | null {
  const { value: graph } = useAnswer<Graph>(`${path}/graph?depth=1`);
  const nodes = new Map(graph?.nodes.map((node) => [node.id, node]));
  const rows = (graph?.edges ?? []).flatMap(({ from, to, relation }) => {
    const needs = from === graph?.root;
    const other = needs || to === graph?.root ? nodes.get(needs ? to : from) : undefined;
    return other ? [{ ...other, relation, way: needs ? "needs" : "is needed by" }] : [];
  });
  if (rows.length === 0) return null;
  return (
    <Section title="Relations">
      <Table
        rows={rows}
        atOnce={10}
        keyOf={({ id, way, relation }) => `${way} ${relation} ${id}`}
        columns={[
          { title: "It", cell: ({ way }) => <span class="muted">{way}</span> },
          { title: "Kind", cell: ({ kind }) => <Tags of={[kind]} /> },
          {
            title: "Name",
            fit: "wide",
            cell: ({ kind, namespace, name }) =>
              kind === "External" ? (
                name
              ) : (
                <ObjectLink plural={pluralOf(kind)} namespace={namespace} name={name} />
              ),
          },
          { title: "Through", cell: ({ relation }) => <code>{relation}</code> },
        ]}
      />
    </Section>
  );
}
