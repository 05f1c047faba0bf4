// Talks to PostgreSQL through psql.
import { text, wholeNumber, type Fields } from "../../apis/schema/fields.ts";
import { printable, type Host } from "../../engine/module/index.ts";
import { runClient } from "./statements.ts";

export const POSTGRES_LOGIN = {
  loginUser: text()
    .default("postgres")
    .describe("Whom to log in as. That usually needs `runAs: postgres`."),
  loginPassword: printable().optional().describe("That role's password."),
  loginHost: text().optional().describe("The server, if not this host's."),
  loginPort: wholeNumber(1, 65_535).optional().describe("Its port."),
  socket: text()
    .optional()
    .describe("The folder of its socket, which is used instead of `localhost`."),
  loginDatabase: text().default("postgres").describe("The database to connect to."),
  sessionRole: text().optional().describe("A role to take on after that."),
};

export const ON_POSTGRES = "It needs the client `psql`. Tested with PostgreSQL 15.";

export type PostgresLogin = Fields<typeof POSTGRES_LOGIN>;

const UNREACHABLE = /^psql: error: |does not exist/m;

/** Gives the lines that the statements print. */
export async function runPostgres(
  sql: string,
  login: PostgresLogin,
  host: Host,
): Promise<string[]> {
  const { loginHost = "", socket, sessionRole } = login;
  const given = {
    PGHOST: socket && ["", "localhost"].includes(loginHost) ? socket : loginHost,
    PGPORT: login.loginPort?.toString(),
    PGUSER: login.loginUser,
    PGPASSWORD: login.loginPassword,
    PGDATABASE: login.loginDatabase,
    PGCLIENTENCODING: "UTF8",
  };
  const env = Object.fromEntries(
    Object.entries(given).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
  // A terse error does not repeat its statement, which may hold a password.
  const manner = ["--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse", "--no-align", "--tuples-only"];
  const argv = ["psql", "--no-psqlrc", "--no-password", "--quiet", ...manner];
  const stdin = `${sessionRole ? `SET ROLE ${postgresName(sessionRole)};\n` : ""}${sql}`;
  return (await runClient({ argv, env, stdin }, host, UNREACHABLE)).split("\n").filter(Boolean);
}

export async function askPostgres<Row>(
  query: string,
  login: PostgresLogin,
  host: Host,
): Promise<Row[]> {
  const lines = await runPostgres(`SELECT row_to_json(it) FROM (${query}) it;`, login, host);
  return lines.map((line) => JSON.parse(line) as Row);
}

export function postgresText(value: string): string {
  return `${value.includes("\\") ? "E" : ""}'${value.replaceAll("\\", "\\\\").replaceAll("'", "''")}'`;
}

export function postgresName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
