import { Problem } from "../apis/problem.ts";
import { anyValue, listOf, oneOrMany, text } from "../apis/schema/fields.ts";
import { textOf, type Value } from "../apis/values/value.ts";
import { defineAction, noteUnmadeChanges, refuseInDoubt } from "../engine/module/index.ts";
import { askMysql, MYSQL_LOGIN, mysqlText, ON_MYSQL, type Row } from "./databases/mysql-client.ts";
import { sqlName } from "./databases/statements.ts";

const READS = /^\s*(SELECT|SHOW)\b(?![^]*(;\s*\S|\bINTO\b))/i;
const EDITS_ROWS = /^\s*(INSERT|UPDATE|DELETE|REPLACE)\b/i;
const COUNT = "tend_row_count";

export const mysql = defineAction({
  name: "mysql",
  summary: "Runs SQL on MariaDB or MySQL.",
  example: `
    - mysql: { sql: "SELECT name FROM staff WHERE team = %s", values: ["{{ team }}"], database: shop }
      register: staff
  `,
  notes: [
    "A `{{ value }}` in `sql` is code. To keep it text, write `%s` there and put it in `values`.",
    "If each statement is a `SELECT` or a `SHOW`, the step is a query, which plans run too. One " +
      "that only edits rows is unchanged if it touched none.",
    ON_MYSQL,
  ],
  result: {
    rows: "For each statement, its rows, as maps of text or null.",
    counts: "For each statement, how many rows it gave or changed.",
  },
  givesWay: true,
  subject: ["database"],
  shorthand: "sql",
  parameters: {
    sql: oneOrMany(text()).describe("A statement, or a list for one session."),
    values: listOf(anyValue())
      .optional()
      .describe("What each `%s` stands for, in order. Then `%%` is `%`."),
    database: sqlName.optional().describe("The database to use."),
    ...MYSQL_LOGIN,
  },
  output: "rows",
  isQuery: ({ sql }) => sql.every((it) => READS.test(it)),
  describe: ({ sql }) => `run ${sql.map((it) => /\w+/.exec(it)?.[0]).join(", ")} in the database`,

  async perform(spec, host) {
    refuseInDoubt(host);
    noteUnmadeChanges(host);
    const script = spec.sql.map(
      (it) =>
        `${filled(it, spec.values).replace(/[;\s]+$/, "")}\n;\nSELECT ROW_COUNT() AS ${COUNT};\n`,
    );
    const rows: Row[][] = [];
    const counts: bigint[] = [];
    let last: Row[] = [];
    for (const set of await askMysql(script.join(""), spec, host)) {
      const count = set[0]?.get(COUNT);
      if (typeof count !== "string") last = set;
      else {
        counts.push(BigInt(Math.max(last.length, Number(count))));
        rows.push(last);
        last = [];
      }
    }
    const wasNeedless = spec.sql.every(
      (it, index) => READS.test(it) || (EDITS_ROWS.test(it) && counts[index] === 0n),
    );
    return {
      values: new Map<string, Value>([
        ["rows", rows],
        ["counts", counts],
      ]),
      wasNeedless,
    };
  },
});

function filled(sql: string, values: Value[] | undefined): string {
  if (!values) return sql;
  const rest = [...values];
  return sql.replace(/%[%s]/g, (mark) => (mark === "%%" ? "%" : literalOf(rest.shift())));
}

function literalOf(value: Value | undefined): string {
  if (value === null) return "NULL";
  if (typeof value === "bigint" || typeof value === "boolean") return String(value);
  const given = textOf(value);
  if (given !== undefined) return mysqlText(given);
  throw new Problem({
    code: "InvalidValue",
    message: 'a %s in "sql" has no text, number or boolean in "values"',
    remedy: "Give one for each.",
  });
}
