import { matching } from "../apis/schema/fields.ts";
import { commaList, defineProposal, presence } from "../engine/module/index.ts";
import { askMysql, MYSQL_LOGIN, mysqlName, ON_MYSQL } from "./databases/mysql-client.ts";
import { ON_DATABASES, proposalOf, sqlName } from "./databases/statements.ts";

const word = matching(/^\w*$/, "one word", "Write it like utf8mb4.").optional();

export const mysqlDatabase = defineProposal({
  name: "mysqlDatabase",
  summary: "Databases of MariaDB or MySQL.",
  example: `
    - mysqlDatabase: { name: shop, encoding: utf8mb4 }
  `,
  notes: [ON_DATABASES, ON_MYSQL],
  givesWay: true,
  subject: ["name"],
  shorthand: "name",
  parameters: {
    name: commaList(sqlName).describe("The database. `state: absent` drops it with all its data."),
    state: presence(),
    encoding: word.describe("The character set of a new one."),
    collation: word.describe("The collation of a new one."),
    ...MYSQL_LOGIN,
  },
  describe: ({ name }) => `change the database ${name.join(", ")}`,

  async propose(spec, host) {
    const { name, state, encoding, collation } = spec;
    const [rows = []] = await askMysql("SHOW DATABASES", spec, host);
    const exists = (it: string): boolean => rows.some((row) => row.get("Database") === it);
    const manner = `${encoding ? ` CHARACTER SET ${encoding}` : ""}${collation ? ` COLLATE ${collation}` : ""}`;
    const statements =
      state === "absent"
        ? name.filter(exists).map((it) => `DROP DATABASE ${mysqlName(it)}`)
        : name.filter((it) => !exists(it)).map((it) => `CREATE DATABASE ${mysqlName(it)}${manner}`);
    return proposalOf(statements, (sql) => askMysql(sql, spec, host));
  },
});
