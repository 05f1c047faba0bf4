import { createHash, createHmac, pbkdf2Sync } from "node:crypto";
import { oneOf, parsedText, wholeNumber, type Fields } from "../apis/schema/fields.ts";
import { commaList, defineProposal, presence, printable } from "../engine/module/index.ts";
import {
  askPostgres,
  ON_POSTGRES,
  POSTGRES_LOGIN,
  postgresName,
  postgresText,
  runPostgres,
} from "./databases/postgres-client.ts";
import { ON_DATABASES, proposalOf, sqlName, type Statement } from "./databases/statements.ts";

const COLUMNS = new Map([
  ["SUPERUSER", "rolsuper"],
  ["CREATEROLE", "rolcreaterole"],
  ["CREATEDB", "rolcreatedb"],
  ["INHERIT", "rolinherit"],
  ["LOGIN", "rolcanlogin"],
  ["REPLICATION", "rolreplication"],
  ["BYPASSRLS", "rolbypassrls"],
]);

const attribute = parsedText(
  "an attribute of a role",
  "Write it like CREATEDB or NOLOGIN.",
  (text) => (COLUMNS.has(text.toUpperCase().replace(/^NO/, "")) ? text.toUpperCase() : undefined),
);

const PARAMETERS = {
  name: sqlName.describe("The role. A new one may log in."),
  state: presence(),
  password: printable().optional().describe("Its password, or a hash as PostgreSQL stores it."),
  updatePassword: oneOf("always", "onCreate")
    .default("always")
    .describe("With `onCreate`, only a new role gets it."),
  attributes: commaList(attribute)
    .optional()
    .describe("Such as `CREATEDB` or `NOLOGIN`. Others are left alone."),
  connectionLimit: wholeNumber(-1)
    .optional()
    .describe("The most connections at once. -1 is no limit."),
  ...POSTGRES_LOGIN,
};

type RoleSpec = Fields<typeof PARAMETERS>;
type Role = Record<string, unknown>;

export const postgresRole = defineProposal({
  name: "postgresRole",
  summary: "A role of PostgreSQL.",
  example: `
    - postgresRole: { name: shop, password: "{{ shop_password }}", attributes: [CREATEDB] }
      runAs: postgres
  `,
  notes: [
    ON_DATABASES,
    ON_POSTGRES,
    "A password is never shown. Only a superuser can compare one, so others need `onCreate`.",
  ],
  givesWay: true,
  subject: ["name"],
  shorthand: "name",
  parameters: PARAMETERS,
  describe: ({ name }) => `change the role ${name}`,

  async propose(spec, host) {
    const table = spec.password && spec.updatePassword === "always" ? "pg_authid" : "pg_roles";
    const query = `SELECT * FROM ${table} WHERE rolname = ${postgresText(spec.name)}`;
    const [found] = await askPostgres<Role>(query, spec, host);
    const removal = found ? [`DROP ROLE ${postgresName(spec.name)}`] : [];
    return proposalOf(spec.state === "absent" ? removal : changesTo(found, spec), (sql) =>
      runPostgres(sql, spec, host),
    );
  },
});

function changesTo(found: Role | undefined, spec: RoleSpec): Statement[] {
  const { name, password, attributes = [], connectionLimit } = spec;
  const words = attributes.filter(
    (it) => found?.[COLUMNS.get(it.replace(/^NO/, "")) ?? ""] !== !it.startsWith("NO"),
  );
  if (connectionLimit !== undefined && connectionLimit !== found?.["rolconnlimit"])
    words.push(`CONNECTION LIMIT ${connectionLimit}`);
  const shown = [`${found ? "ALTER" : "CREATE"} USER ${postgresName(name)}`, ...words].join(" ");
  const isKept =
    found && (spec.updatePassword === "onCreate" || isHashOf(String(found["rolpassword"]), spec));
  if (password && !isKept)
    return [
      { sql: `${shown} PASSWORD ${postgresText(password)}`, shown: `${shown} with a new password` },
    ];
  return found && words.length === 0 ? [] : [shown];
}

function isHashOf(hash: string, { name, password = "" }: RoleSpec): boolean {
  if (hash === password) return true;
  const [, rounds, salt = "", serverKey] = /^SCRAM-SHA-256\$(\d+):(.+)\$.+:(.+)$/.exec(hash) ?? [];
  if (rounds === undefined)
    return (
      hash ===
      `md5${createHash("md5")
        .update(password + name)
        .digest("hex")}`
    );
  const salted = pbkdf2Sync(
    password.normalize("NFKC"),
    Buffer.from(salt, "base64"),
    Number(rounds),
    32,
    "sha256",
  );
  return createHmac("sha256", salted).update("Server Key").digest("base64") === serverKey;
}
