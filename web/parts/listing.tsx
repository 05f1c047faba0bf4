import type { ComponentChildren, VNode } from "preact";
import { byName, pathTo, type Kinds } from "../api/objects.ts";
import { useObjects } from "../api/use-objects.ts";
import { Filters, useFilters } from "./filters.tsx";
import { NameLink } from "./links.tsx";
import { Page } from "./page.tsx";
import { Await } from "./states.tsx";
import { namespaceColumn, Table, type Column } from "./table.tsx";
import { matches } from "./words.ts";

/** The page that lists a kind by name, live. Its columns follow the name and the namespace. */
export function Listing<Plural extends keyof Kinds>(props: {
  plural: Plural;
  namespace: string;
  title: string;
  summary: string;
  empty: VNode;
  columns: Column<Kinds[Plural]>[];
  tools?: ComponentChildren;
}): VNode {
  const { plural, namespace } = props;
  const remote = useObjects([plural], namespace);
  const { query } = useFilters();
  const table = (objects: Kinds[Plural][]): VNode => (
    <>
      <Filters label="Filter by name">{props.tools}</Filters>
      <Table
        rows={objects.filter(({ metadata }) => matches(query, [metadata.name])).sort(byName)}
        keyOf={pathTo}
        columns={[
          { title: "Name", cell: (object) => <NameLink to={object} /> },
          namespaceColumn(namespace),
          ...props.columns,
        ]}
      />
    </>
  );
  return (
    <Page title={props.title} summary={props.summary}>
      <Await remote={remote}>
        {(lists) => (lists[plural].length === 0 ? props.empty : table(lists[plural]))}
      </Await>
    </Page>
  );
}
