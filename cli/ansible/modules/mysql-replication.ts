import type { Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import type { Arguments } from "./arguments.ts";
import { mayBeOmitted } from "./choices.ts";
import { step, type Converter } from "./converter.ts";
import { loginOf } from "./mysql.ts";

const TEXTS = ["host", "user", "password", "log_file"];
const NUMBERS = ["port", "log_pos", "connect_retry", "delay"];
const COMMANDS = new Map([
  ["startreplica", "START SLAVE"],
  ["stopreplica", "STOP SLAVE"],
  ["resetreplica", "RESET SLAVE"],
  ["resetreplicaall", "RESET SLAVE ALL"],
]);
const QUESTIONS = new Map([
  ["getprimary", { sql: "SHOW MASTER STATUS", flags: ["Is_Primary", "Is_Master"] }],
  ["getreplica", { sql: "SHOW SLAVE STATUS", flags: ["Is_Replica", "Is_Slave"] }],
]);
const COLUMNS = [
  "File",
  "Position",
  "Master_Host",
  "Slave_IO_Running",
  "Slave_SQL_Running",
  "Seconds_Behind_Master",
  "Last_Error",
];

export const mysqlReplication: Converter = {
  names: ["mysql_replication"],
  aliases: Object.fromEntries(
    [...TEXTS, ...NUMBERS].map((it) => [`master_${it}`, `primary_${it}`]),
  ),

  convert(task) {
    const { args } = task;
    const mode = (args.literal("mode") ?? "getreplica")
      .replace("slave", "replica")
      .replace("master", "primary");
    task.differs("its statements are those of MariaDB, and of MySQL before 8.4");
    const login = loginOf(args);
    if (mode === "changeprimary") return step({ mysql: { ...changeOf(args), ...login } });
    if (COMMANDS.has(mode)) return step({ mysql: { sql: COMMANDS.get(mode), ...login } });

    const question = QUESTIONS.get(mode);
    if (!question) throw args.gap("mode", `has no counterpart as ${mode}`);
    const fields = [
      ...question.flags.map((name) => [name, "{{ result.counts[0] > 0 }}"] as const),
      ...COLUMNS.map((name) => [name, `{{ result.rows[0][0].${name} | default(omit) }}`] as const),
    ];
    return step({
      mysql: { sql: question.sql, ...login },
      derive: task.derive(Object.fromEntries(fields)),
    });
  },
};

function changeOf(args: Arguments): { sql: string; values: Value[] } {
  const names = [...TEXTS, ...NUMBERS].filter((it) => args.has(`primary_${it}`));
  const values = names.map((name) => {
    const value = args.require(`primary_${name}`);
    if (mayBeOmitted(value)) throw args.gap(`primary_${name}`, "cannot be omitted");
    if (!isTemplate(value) && NUMBERS.includes(name) === (typeof value === "bigint")) return value;
    return `{{ ${expressionOf(value)} | ${NUMBERS.includes(name) ? "int" : "string"} }}`;
  });
  return {
    sql: `CHANGE MASTER TO ${names.map((it) => `MASTER_${it.toUpperCase()} = %s`).join(", ")}`,
    values,
  };
}
