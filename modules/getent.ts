import { Problem } from "../apis/problem.ts";
import { matching, oneOf } from "../apis/schema/fields.ts";
import { mapFromPlain } from "../apis/values/plain.ts";
import type { Value, ValueMap } from "../apis/values/value.ts";
import { defineAction, failureOf, Unknowable, type Host } from "../engine/module/index.ts";
import { GROUPS, isId, membersOf, USERS } from "./accounts/database.ts";
import { tryTool } from "./system/tools.ts";

const ACCOUNTS = ["passwd", "group", "shadow", "gshadow"] as const;
const OTHERS = ["hosts", "ahostsv4", "ahostsv6", "services", "protocols", "networks"] as const;
const NO_SUCH_KEY = 2;

export const getent = defineAction({
  name: "getent",
  summary: "Looks up users, groups, hosts or services, wherever the host keeps them.",
  example: `
    - getent: { database: passwd, key: deploy }
      register: account
    - file: { path: "{{ account.home }}/.hushlogin", content: "", owner: deploy }
      when: account.exists
  `,
  notes: [
    "A key that is not found is no error. Results from `shadow` and `gshadow` hold password " +
      "hashes. In a plan, an account that an earlier step would change is `unknown`.",
  ],
  result: {
    exists: "Whether anything was found.",
    entries: "Each entry's first field, mapped to a list of its other fields, as text.",
    name: "With `key`, the entry's first field. For a host, that is its address.",
    uid: "For one user, its id.",
    gid: "For one user or group, the group's id.",
    comment: "For one user, its full name.",
    home: "For one user, its home.",
    shell: "For one user, its shell.",
    members: "For one group, the users that it lists.",
  },
  subject: ["key", "database"],
  parameters: {
    database: oneOf(...ACCOUNTS, ...OTHERS).describe("Where to look."),
    key: matching(/^[^\0\r\n]+$/, "a key", "Give a name or a number.")
      .optional()
      .describe("A name or a number. Without it, all entries are listed."),
  },
  isQuery: () => true,
  describe: ({ database }) => `look in ${database}`,

  async perform({ database, key }, host) {
    const isOfAccounts = ACCOUNTS.some((name) => name === database);
    if (isOfAccounts) refuseIfPlanned(database, key, host);
    const result = await tryTool(["getent", "--", database, ...(key ? [key] : [])], host);
    if (result.rc !== 0 && result.rc !== NO_SUCH_KEY)
      throw new Problem(failureOf("getent", result));

    const lines = result.stdout.split("\n").filter((line) => line !== "");
    const rows = lines.map((line) => (isOfAccounts ? line.split(":") : line.trim().split(/\s+/)));
    const entries = new Map<string, Value>();
    for (const [name = "", ...fields] of rows) if (!entries.has(name)) entries.set(name, fields);

    const [first] = rows;
    if (!first && host.forecast.doubt !== undefined) throw new Unknowable(host.forecast.doubt);
    const named: ValueMap = mapFromPlain(first && key ? fieldsOf(database, first) : {});
    return { values: named.set("exists", first !== undefined).set("entries", entries) };
  },
});

function refuseIfPlanned(database: string, key: string | undefined, host: Host): void {
  const [users, groups] = [host.overlay(USERS).ids(), host.overlay(GROUPS).ids()];
  const isOfUsers = database === "passwd" || database === "shadow";
  const planned = isOfUsers ? users : groups;
  const isChanged = key === undefined || isId(key) ? planned.length > 0 : planned.includes(key);
  // Any user's change may change who is in a group.
  if (isChanged || (!isOfUsers && users.length > 0)) {
    throw new Unknowable("depends on changes to accounts, which a plan does not make");
  }
}

function fieldsOf(database: string, row: string[]): Record<string, string | number | string[]> {
  const [name = "", , id, gid, comment = "", home = "", shell = ""] = row;
  if (database === "group") return { name, gid: Number(id), members: membersOf(row) };
  if (database !== "passwd") return { name };
  return { name, uid: Number(id), gid: Number(gid), comment, home, shell };
}
