import { createHash } from "node:crypto";
import { flag, oneOf, oneOrMany, text, type Fields } from "../apis/schema/fields.ts";
import { defineProposal, presence, printable, type Host } from "../engine/module/index.ts";
import { askMysql, MYSQL_LOGIN, mysqlText, ON_MYSQL, type Row } from "./databases/mysql-client.ts";
import { grants, shownGrants, statementsFor } from "./databases/mysql-grants.ts";
import { ON_DATABASES, proposalOf, type Statement } from "./databases/statements.ts";

const TLS_TYPES = { SSL: "ANY", X509: "X509" };

const PARAMETERS = {
  name: text().describe("The user. An empty name is the anonymous one."),
  host: text().default("localhost").describe("Where it connects from."),
  allHosts: flag().default(false).describe("Means every account of that name that exists."),
  state: presence(),
  password: printable().optional().describe("Its password, for `mysql_native_password`."),
  hashed: flag().default(false).describe("`password` is that method's hash already."),
  updatePassword: oneOf("always", "onCreate")
    .default("always")
    .describe("With `onCreate`, only a new account gets it."),
  privileges: grants().optional().describe("Such as `shop.*:SELECT,INSERT/logs.*:ALL,GRANT`."),
  exactPrivileges: flag()
    .default(true)
    .describe("Revokes those that `privileges` lacks, except from root."),
  require: oneOrMany(oneOf("SSL", "X509")).optional().describe("What its connections must have."),
  ...MYSQL_LOGIN,
};

type UserSpec = Fields<typeof PARAMETERS>;

export const mysqlUser = defineProposal({
  name: "mysqlUser",
  summary: "An account of MariaDB or MySQL, and its privileges.",
  example: `
    - mysqlUser: { name: shop, password: "{{ shop_password }}", privileges: "shop.*:ALL" }
    - mysqlUser: { name: "", allHosts: true, state: absent }
  `,
  notes: [ON_DATABASES, ON_MYSQL, "Only a password's hash is sent, and that is never shown."],
  givesWay: true,
  subject: ["name"],
  parameters: PARAMETERS,
  describe: ({ name }) => `change the account ${name}`,

  async propose(spec, host) {
    const [rows = []] = await askMysql(
      `SELECT * FROM mysql.user WHERE User = ${mysqlText(spec.name)}`,
      spec,
      host,
    );
    const found = rows.filter(
      (row) => spec.allHosts || row.get("Host") === spec.host.toLowerCase(),
    );
    const statements: Statement[] = [];
    if (spec.state === "absent")
      statements.push(...found.map((row) => `DROP USER ${accountOf(spec, row)}`));
    else if (found.length === 0 && !spec.allHosts)
      statements.push(...(await changesTo(undefined, spec, host)));
    else for (const row of found) statements.push(...(await changesTo(row, spec, host)));
    return proposalOf(statements, (sql) => askMysql(sql, spec, host));
  },
});

function accountOf({ name, host }: UserSpec, row: Row | undefined): string {
  return `${mysqlText(name)}@${mysqlText(row?.get("Host") ?? host)}`;
}

async function changesTo(row: Row | undefined, spec: UserSpec, host: Host): Promise<Statement[]> {
  const account = accountOf(spec, row);
  const statements: Statement[] = [];
  const hash = row && spec.updatePassword === "onCreate" ? undefined : hashOf(spec);
  const opening = `${row ? "ALTER" : "CREATE"} USER ${account}`;
  if (
    hash !== undefined &&
    ![row?.get("authentication_string"), row?.get("Password")].includes(hash)
  ) {
    const sql = `${opening} IDENTIFIED WITH mysql_native_password AS ${mysqlText(hash)}`;
    statements.push({ sql, shown: `${opening} with ${row ? "another" : "a"} password` });
  } else if (!row) statements.push(opening);

  const tls = spec.require?.toSorted().at(-1);
  if (tls && row?.get("ssl_type") !== TLS_TYPES[tls])
    statements.push(`ALTER USER ${account} REQUIRE ${tls}`);
  if (!spec.privileges) return statements;

  const [shown = []] = row ? await askMysql(`SHOW GRANTS FOR ${account}`, spec, host) : [];
  const current = shownGrants(shown.map((it) => [...it.values()][0] ?? ""));
  const isExact = spec.exactPrivileges && spec.name !== "root";
  return [...statements, ...statementsFor(account, current, spec.privileges, isExact)];
}

function hashOf({ password, hashed }: UserSpec): string | undefined {
  if (!password || hashed) return password || undefined;
  const once = createHash("sha1").update(password).digest();
  return `*${createHash("sha1").update(once).digest("hex").toUpperCase()}`;
}
