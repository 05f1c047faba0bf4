import { isMap, textOf, type Value } from "../../../apis/values/value.ts";
import { isTemplate } from "../templates/index.ts";
import type { Arguments } from "./arguments.ts";
import { expressionOr, flagOr, not, stateOf, unless, updatePasswordOf } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export function loginOf(args: Arguments): Record<string, Value | undefined> {
  args.pass("connect_timeout");
  const optionFile = args.take("config_file");
  return {
    loginUser: args.take("login_user"),
    loginPassword: args.take("login_password"),
    loginHost: args.take("login_host"),
    loginPort: args.take("login_port"),
    socket: args.take("login_unix_socket"),
    optionFile: optionFile === "~/.my.cnf" ? undefined : optionFile,
    tryRoot: unless(false, args.flag("check_implicit_admin")),
  };
}

export const mysqlDb: Converter = {
  names: ["mysql_db"],
  aliases: { db: "name" },
  convert({ args }) {
    const state = stateOf(args);
    if (state === "dump" || state === "import")
      throw args.gap("state", `has no counterpart as ${state}`);
    if (isTemplate(state))
      args.drop("target", "the step fails if it is asked for a dump or an import");
    const made = { encoding: args.take("encoding"), collation: args.take("collation") };
    return step({
      mysqlDatabase: { name: args.require("name"), state, ...made, ...loginOf(args) },
    });
  },
};

export const mysqlUser: Converter = {
  names: ["mysql_user"],
  aliases: { user: "name" },
  convert({ args }) {
    // It is about privileges on columns, which tend refuses.
    args.pass("column_case_sensitive");
    const privileges = args.take("priv");
    const tls = args.take("tls_requires");
    const spelled = (entries: [string, Value][]): string =>
      entries.map(([on, list]) => `${on}:${textOf(list)}`).join("/");
    return step({
      mysqlUser: {
        name: args.require("name"),
        host: args.take("host"),
        allHosts: unless(false, args.flag("host_all")),
        state: stateOf(args),
        password: args.take("password"),
        hashed: unless(false, args.flag("encrypted")),
        updatePassword: updatePasswordOf(args),
        privileges: isMap(privileges) ? spelled([...privileges]) : privileges,
        exactPrivileges: unless(true, not(flagOr(args, "append_privs", false))),
        require: isTemplate(tls)
          ? `{{ ${expressionOr(tls, [])} | map('upper') | list }}`
          : isMap(tls)
            ? [...tls.keys()]
            : tls,
        ...loginOf(args),
      },
    });
  },
};

export const mysqlQuery: Converter = {
  names: ["mysql_query"],
  convert(task) {
    const { args } = task;
    const sql = args.require("query");
    const derive = task.derive({
      query_result: "{{ result.rows }}",
      rowcount: "{{ result.counts }}",
    });
    if (task.isRead("query_result")) task.differs("each value in its rows is text");
    if ([sql].flat().some(isTemplate)) {
      task.site.importing.report.note(
        "unquoted",
        args.at("query"),
        "the values in this query reach the database as code",
      );
    }
    const given = { sql, values: args.take("positional_args"), database: args.take("login_db") };
    return step({ mysql: { ...given, ...loginOf(args) }, derive });
  },
};

const VERSION = "result.rows[0][0].version";

export const mysqlInfo: Converter = {
  names: ["mysql_info"],
  convert({ args }) {
    const filter = args.literal("filter");
    if (filter === "settings") {
      const settings =
        "{{ result.rows[0] | items2dict(key_name='Variable_name', value_name='Value') }}";
      return step({
        mysql: { sql: "SHOW GLOBAL VARIABLES", ...loginOf(args) },
        derive: { settings },
      });
    }
    if (filter !== "version") throw args.gap("filter", "is converted only as version or settings");
    const part = (index: number): string =>
      `{{ ${VERSION}.split('-')[0].split('.')[${index}] | int }}`;
    const version = {
      full: `{{ ${VERSION} }}`,
      major: part(0),
      minor: part(1),
      release: part(2),
      suffix: `{{ ${VERSION}.partition('-')[2] }}`,
    };
    return step({
      mysql: { sql: "SELECT VERSION() AS version", ...loginOf(args) },
      derive: { version },
    });
  },
};
