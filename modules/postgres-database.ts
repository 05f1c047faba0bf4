import { Problem } from "../apis/problem.ts";
import { text, wholeNumber, type Fields } from "../apis/schema/fields.ts";
import { defineProposal, presence } from "../engine/module/index.ts";
import {
  askPostgres,
  ON_POSTGRES,
  POSTGRES_LOGIN,
  postgresName,
  postgresText,
  runPostgres,
} from "./databases/postgres-client.ts";
import { ON_DATABASES, proposalOf, sqlName } from "./databases/statements.ts";

const PARAMETERS = {
  name: sqlName.describe("The database. `state: absent` drops it with all its data."),
  state: presence(),
  owner: text().optional().describe("The role that owns it."),
  template: text().optional().describe("What a new one is copied from."),
  encoding: text().optional().describe("Its encoding. This and the next two can never change."),
  collation: text().optional().describe("Its `LC_COLLATE`."),
  characterType: text().optional().describe("Its `LC_CTYPE`."),
  connectionLimit: wholeNumber(-1)
    .optional()
    .describe("The most connections at once. -1 is no limit."),
  ...POSTGRES_LOGIN,
};

type DatabaseSpec = Fields<typeof PARAMETERS>;

interface Database {
  owner: string;
  datcollate: string;
  datctype: string;
  datconnlimit: number;
  isOfEncoding: boolean;
}

export const postgresDatabase = defineProposal({
  name: "postgresDatabase",
  summary: "A database of PostgreSQL.",
  example: `
    - postgresDatabase: { name: shop, owner: shop }
      runAs: postgres
  `,
  notes: [ON_DATABASES, ON_POSTGRES],
  givesWay: true,
  subject: ["name"],
  shorthand: "name",
  parameters: PARAMETERS,
  describe: ({ name }) => `change the database ${name}`,

  async propose(spec, host) {
    const query = `SELECT pg_get_userbyid(datdba) AS owner, datcollate, datctype, datconnlimit,
      encoding = pg_char_to_encoding(${postgresText(spec.encoding ?? "")}) AS "isOfEncoding"
      FROM pg_database WHERE datname = ${postgresText(spec.name)}`;
    const [found] = await askPostgres<Database>(query, spec, host);
    const removal = found ? [`DROP DATABASE ${postgresName(spec.name)}`] : [];
    const statements =
      spec.state === "absent" ? removal : found ? changesTo(found, spec) : [creationOf(spec)];
    return proposalOf(statements, (sql) => runPostgres(sql, spec, host));
  },
});

function creationOf({
  name,
  owner,
  template,
  encoding,
  collation,
  characterType,
  connectionLimit,
}: DatabaseSpec): string {
  return [
    `CREATE DATABASE ${postgresName(name)}`,
    owner && `OWNER ${postgresName(owner)}`,
    template && `TEMPLATE ${postgresName(template)}`,
    encoding && `ENCODING ${postgresText(encoding)}`,
    collation && `LC_COLLATE ${postgresText(collation)}`,
    characterType && `LC_CTYPE ${postgresText(characterType)}`,
    connectionLimit !== undefined && `CONNECTION LIMIT ${connectionLimit}`,
  ]
    .filter(Boolean)
    .join(" ");
}

function changesTo(found: Database, spec: DatabaseSpec): string[] {
  const {
    name,
    owner,
    encoding,
    collation,
    characterType,
    connectionLimit = found.datconnlimit,
  } = spec;
  const isOfLocale =
    (collation || found.datcollate) === found.datcollate &&
    (characterType || found.datctype) === found.datctype;
  if (!isOfLocale || (encoding && !found.isOfEncoding)) {
    throw new Problem({
      code: "Refused",
      message: `${name} exists with another encoding or locale, which cannot be changed`,
      remedy: "Leave those out, or dump it and restore it into a new database.",
    });
  }
  const opening = `ALTER DATABASE ${postgresName(name)}`;
  return [
    ...(owner && owner !== found.owner ? [`${opening} OWNER TO ${postgresName(owner)}`] : []),
    ...(connectionLimit === found.datconnlimit
      ? []
      : [`${opening} CONNECTION LIMIT ${connectionLimit}`]),
  ];
}
