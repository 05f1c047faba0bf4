import type { Value } from "../../../apis/values/value.ts";
import type { Arguments } from "./arguments.ts";
import { flagOr, ifOn, listed, stateOf } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

const LOGIN_ALIASES = {
  login: "login_user",
  host: "login_host",
  login_port: "port",
  unix_socket: "login_unix_socket",
};

function loginOf(args: Arguments, database: string): Record<string, Value | undefined> {
  // tend quotes every name.
  args.pass("trust_input");
  return {
    loginDatabase: args.take(database),
    loginUser: args.take("login_user"),
    loginPassword: args.take("login_password"),
    loginHost: args.take("login_host"),
    loginPort: args.take("port"),
    socket: args.take("login_unix_socket"),
    sessionRole: args.take("session_role"),
  };
}

export const postgresqlDb: Converter = {
  names: ["postgresql_db"],
  aliases: { ...LOGIN_ALIASES, db: "name" },
  convert: ({ args }) =>
    step({
      postgresDatabase: {
        name: args.require("name"),
        state: stateOf(args),
        owner: args.take("owner"),
        template: args.take("template"),
        encoding: args.take("encoding"),
        collation: args.take("lc_collate"),
        characterType: args.take("lc_ctype"),
        connectionLimit: args.take("conn_limit"),
        ...loginOf(args, "maintenance_db"),
      },
    }),
};

export const postgresqlUser: Converter = {
  names: ["postgresql_user"],
  aliases: { ...LOGIN_ALIASES, user: "name", login_db: "db" },
  convert(task) {
    const { args } = task;
    // PostgreSQL has stored only hashes since version 10.
    args.pass("encrypted");
    const [name, state, login] = [args.require("name"), stateOf(args), loginOf(args, "db")];
    const role = step({
      postgresRole: {
        name,
        state,
        password: args.take("password"),
        updatePassword: ifOn(flagOr(args, "no_password_changes", false), "onCreate"),
        attributes: listed(args.take("role_attr_flags")),
        connectionLimit: args.take("conn_limit"),
        ...login,
      },
    });
    const privileges = args.literal("priv");
    if (privileges === undefined) return role;
    if (privileges.includes(":") || state !== undefined)
      throw args.gap("priv", "is converted only for the database of a role that is present");
    return [
      role,
      step({
        postgresGrant: { roles: name, privileges: listed(privileges), type: "database", ...login },
      }),
    ];
  },
};

export const postgresqlPrivs: Converter = {
  names: ["postgresql_privs"],
  aliases: {
    ...LOGIN_ALIASES,
    db: "database",
    login_db: "database",
    role: "roles",
    priv: "privs",
    obj: "objs",
    admin_option: "grant_option",
    password: "login_password",
  },
  convert({ args }) {
    // It is only for default privileges, which tend refuses.
    args.pass("target_roles");
    if (args.flag("fail_on_role") !== true)
      args.drop("fail_on_role", "a role that is missing always fails the step");
    return step({
      postgresGrant: {
        roles: listed(args.require("roles")),
        privileges: listed(args.take("privs")),
        type: args.take("type"),
        objects: listed(args.take("objs")),
        schema: args.take("schema"),
        grantOption: args.flag("grant_option"),
        state: stateOf(args),
        ...loginOf(args, "database"),
      },
    });
  },
};
