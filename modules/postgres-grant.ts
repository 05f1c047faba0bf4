import { flag, matching, oneOf, type Fields } from "../apis/schema/fields.ts";
import { commaList, defineProposal, presence } from "../engine/module/index.ts";
import {
  ON_POSTGRES,
  POSTGRES_LOGIN,
  postgresName,
  runPostgres,
} from "./databases/postgres-client.ts";
import { ON_DATABASES, proposalOf, sqlName } from "./databases/statements.ts";

const ALL_IN_SCHEMA = "ALL_IN_SCHEMA";

/** A digest of who may do what. An object without a list has its owner's defaults. */
const SURVEY = `SELECT md5(string_agg(entry, ',' ORDER BY entry)) FROM (
  SELECT concat(oid, aclexplode(coalesce(datacl, acldefault('d', datdba)))) AS entry FROM pg_database
  UNION SELECT concat(oid, aclexplode(coalesce(nspacl, acldefault('n', nspowner)))) FROM pg_namespace
  UNION SELECT concat(oid, aclexplode(relacl)) FROM pg_class
  UNION SELECT concat_ws(' ', roleid, member, admin_option) FROM pg_auth_members) entries;`;

const PARAMETERS = {
  roles: commaList(sqlName).describe("Who gets them. `PUBLIC` is everyone."),
  privileges: commaList(
    matching(/^[A-Za-z]+( [A-Za-z]+)?$/, "a privilege", "Write it like SELECT or ALL."),
  )
    .default(["ALL"])
    .describe("Such as `SELECT`."),
  type: oneOf("table", "sequence", "schema", "database", "group")
    .default("table")
    .describe("What the objects are. A `group` is a role to be a member of."),
  objects: commaList(sqlName)
    .optional()
    .describe("Their names, or `ALL_IN_SCHEMA`. A database's default is `loginDatabase`."),
  schema: sqlName.default("public").describe("Where tables and sequences are."),
  grantOption: flag().optional().describe("Whether the roles may pass them on."),
  state: presence(),
  ...POSTGRES_LOGIN,
};

type GrantSpec = Fields<typeof PARAMETERS>;

export const postgresGrant = defineProposal({
  name: "postgresGrant",
  summary: "Privileges that roles of PostgreSQL have, or lack.",
  example: `
    - postgresGrant: { loginDatabase: shop, roles: reports, privileges: SELECT, objects: ALL_IN_SCHEMA }
      runAs: postgres
  `,
  notes: [
    ON_DATABASES,
    ON_POSTGRES,
    "To tell whether they would change anything, it tries the statements in a transaction that it rolls back.",
  ],
  givesWay: true,
  subject: ["roles"],
  parameters: PARAMETERS,
  describe: ({ roles }) => `change the privileges of ${roles.join(", ")}`,

  async propose(spec, host) {
    const statements = statementsOf(spec);
    const trial = ["BEGIN;", SURVEY, ...statements.map((it) => `${it};`), SURVEY, "ROLLBACK;"];
    const [before, after] = await runPostgres(trial.join("\n"), spec, host);
    return proposalOf(before === after ? [] : statements, (sql) => runPostgres(sql, spec, host));
  },
});

function statementsOf(spec: GrantSpec): string[] {
  const roles = spec.roles
    .map((it) => (it.toUpperCase() === "PUBLIC" ? "PUBLIC" : postgresName(it)))
    .join(", ");
  const what = subjectOf(spec);
  const option = spec.type === "group" ? "ADMIN OPTION" : "GRANT OPTION";
  if (spec.state === "absent") return [`REVOKE ${what} FROM ${roles}`];
  return [
    `GRANT ${what} TO ${roles}${spec.grantOption ? ` WITH ${option}` : ""}`,
    ...(spec.grantOption === false ? [`REVOKE ${option} FOR ${what} FROM ${roles}`] : []),
  ];
}

function subjectOf({ type, privileges, schema, loginDatabase, ...spec }: GrantSpec): string {
  const { objects = type === "database" ? [loginDatabase] : [] } = spec;
  const isInSchema = type === "table" || type === "sequence";
  const names = objects
    .map((it) => `${isInSchema ? `${postgresName(schema)}.` : ""}${postgresName(it)}`)
    .join(", ");
  if (type === "group") return names;
  const all = `ALL ${type.toUpperCase()}S IN SCHEMA ${postgresName(schema)}`;
  return `${privileges.join(", ")} ON ${objects.includes(ALL_IN_SCHEMA) ? all : `${type.toUpperCase()} ${names}`}`;
}
