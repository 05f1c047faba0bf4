// Talks to MariaDB or MySQL through its own client.
import { messageOf } from "../../apis/problem.ts";
import { flag, text, wholeNumber, type Fields } from "../../apis/schema/fields.ts";
import { absolutePath, printable, type Host } from "../../engine/module/index.ts";
import { findUser } from "../accounts/lookup.ts";
import { hasTool } from "../system/tools.ts";
import { runClient } from "./statements.ts";

export const MYSQL_LOGIN = {
  loginUser: text()
    .optional()
    .describe("Whom to log in as. The default is that of `~/.my.cnf`, or the step's user."),
  loginPassword: printable()
    .optional()
    .describe("That user's password. No option file is then read."),
  loginHost: text().optional().describe("The server, if not this host's."),
  loginPort: wholeNumber(1, 65_535).optional().describe("Its port."),
  socket: absolutePath().optional().describe("Its socket, if not the usual one."),
  optionFile: absolutePath().optional().describe("The client's options, instead of `~/.my.cnf`."),
  tryRoot: flag().default(false).describe("First tries root with no password, as on a new server."),
};

export const ON_MYSQL =
  "It needs the client `mariadb` or `mysql`. Tested with MariaDB 10.11, and not with MySQL.";

export type MysqlLogin = Fields<typeof MYSQL_LOGIN>;
export type Row = Map<string, string | null>;

const UNREACHABLE = /^ERROR (2002|2003|1045|1049|1698) /m;
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", quot: '"', amp: "&" };

/** Gives the rows of each statement that yields any columns. */
export async function askMysql(
  sql: string,
  login: MysqlLogin & { database?: string | undefined },
  host: Host,
): Promise<Row[][]> {
  if (login.tryRoot) {
    const asRoot = { ...login, loginUser: "root", loginPassword: "", tryRoot: false };
    const answer = await askMysql(sql, asRoot, host).catch((error: unknown) => {
      if (!/ERROR (1045|1698) /.test(messageOf(error))) throw error;
    });
    if (answer) return answer;
  }
  const { loginUser: user, loginPassword, loginPort: port, socket, optionFile, database } = login;
  const given = Object.entries({
    user,
    host: socket ? undefined : login.loginHost,
    port,
    socket,
    database,
  });
  const ownOptions = optionFile === undefined ? [] : [`--defaults-file=${optionFile}`];
  const argv = [
    hasTool("mariadb") ? "mariadb" : "mysql",
    ...(loginPassword === undefined ? ownOptions : ["--no-defaults"]),
    // Without its binary mode, the client takes some lines for commands of its own.
    ...["--xml", "--batch", "--binary-mode", "--default-character-set=utf8mb4"],
    ...given.flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`)),
  ];
  const { home } = await findUser(host.surroundings?.runAs ?? String(process.geteuid?.()), host);
  const env = { HOME: home, ...(loginPassword ? { MYSQL_PWD: loginPassword } : {}) };
  const stdin = `SET sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', '');\n${sql}`;
  const answer = await runClient({ argv, env, stdin }, host, UNREACHABLE);
  return answer
    .split("<resultset ")
    .slice(1)
    .map((set) => set.split("<row>").slice(1).map(rowOf));
}

function rowOf(xml: string): Row {
  const fields = xml.matchAll(/<field name="([^"]*)"(?: xsi:nil="true" \/>|>([^<]*)<)/g);
  return new Map(
    Array.from(fields, ([, name = "", value]) => [
      unescaped(name),
      value === undefined ? null : unescaped(value),
    ]),
  );
}

function unescaped(xml: string): string {
  return xml.replace(/&(\w+);/g, (entity, name: string) => ENTITIES[name] ?? entity);
}

export function mysqlText(value: string): string {
  return `'${value.replaceAll("\\", "\\\\").replaceAll("'", "''").replaceAll("\0", "\\0")}'`;
}

export function mysqlName(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}
