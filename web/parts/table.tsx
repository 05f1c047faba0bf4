import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { NoMatch } from "./states.tsx";
import { formatNumber } from "./words.ts";

const ROWS_AT_ONCE = 100;

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** `wide` takes the room that is left, and wraps. */
  fit?: "wide" | "number";
}

/** A column may be `false`, for one that does not apply. */
export function Table<Row>(props: {
  rows: Row[];
  keyOf: (row: Row) => string;
  columns: (Column<Row> | false)[];
  atOnce?: number;
}): VNode {
  const { rows, keyOf, atOnce = ROWS_AT_ONCE } = props;
  const [shown, setShown] = useState(atOnce);
  const columns = props.columns.filter((it) => it !== false);
  if (rows.length === 0) return <NoMatch />;
  return (
    <div class="card table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, fit }) => (
              <th key={title} class={fit}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ title, cell, fit }) => (
                <td key={title} class={fit}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && (
        <button class="more" onClick={() => setShown(shown + ROWS_AT_ONCE)}>
          Show more of {formatNumber(rows.length)}
        </button>
      )}
    </div>
  );
}

/** For a list that is of more than one namespace. */
export function namespaceColumn(
  namespace: string,
): Column<{ metadata: { namespace?: string } }> | false {
  return (
    namespace === "" && {
      title: "Namespace",
      cell: ({ metadata }) => <span class="muted">{metadata.namespace}</span>,
    }
  );
}
