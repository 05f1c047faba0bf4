// An account's privileges, as steps write them and as the server shows them.
import { parsedText, type Schema } from "../../apis/schema/fields.ts";
import { mysqlName } from "./mysql-client.ts";

/** By object, such as `` `shop`.* ``. `GRANT` stands for the grant option. */
export type Grants = Map<string, string[]>;

const PRIVILEGE = /^[A-Z][A-Z_ ]*$/;
const OBJECT = /^(`[^`]+`|[^.`]+)\.(`[^`]+`|[^.`]+)$/;
const SHOWN = /^GRANT (.+?) ON (\*\.\*|`.+?`\.(?:\*|`.+?`)) TO (.*)$/;

export function grants(): Schema<Grants> {
  return parsedText(
    "a list of privileges",
    'Write it like "shop.*:SELECT,INSERT/logs.*:ALL".',
    parseGrants,
  );
}

function parseGrants(text: string): Grants | undefined {
  const all: Grants = new Map();
  for (const part of text.trim().split("/")) {
    const [, object = "", list = ""] = /^(.*):(.*)$/.exec(part.trim()) ?? [];
    const [, ...names] = OBJECT.exec(object) ?? [];
    const privileges = privilegesIn(list);
    if (names.length === 0 || !privileges.every((it) => PRIVILEGE.test(it))) return undefined;
    all.set(
      names.map((it) => (it === "*" ? it : mysqlName(it.replaceAll("`", "")))).join("."),
      privileges,
    );
  }
  return all;
}

function privilegesIn(list: string): string[] {
  const names = list
    .toUpperCase()
    .split(/,(?![^(]*\))/)
    .map((it) => it.trim().replace("ALL PRIVILEGES", "ALL"));
  return names.filter((name) => name !== "USAGE");
}

/** Of `SHOW GRANTS`. Roles, proxies and routines are left out. */
export function shownGrants(lines: string[]): Grants {
  const all: Grants = new Map();
  for (const line of lines) {
    const [, list = "", object, rest = ""] = SHOWN.exec(line) ?? [];
    const option = rest.includes("WITH GRANT OPTION") ? ["GRANT"] : [];
    if (object) all.set(object, [...(all.get(object) ?? []), ...privilegesIn(list), ...option]);
  }
  return all;
}

/** MariaDB shows these under newer names. */
const RENAMED = new Map([["REPLICATION CLIENT", "BINLOG MONITOR"]]);

export function statementsFor(
  account: string,
  current: Grants,
  wanted: Grants,
  isExact: boolean,
): string[] {
  const lacks = (some: string[], name: string): boolean =>
    !some.some(
      (it) =>
        it === name ||
        RENAMED.get(it) === name ||
        RENAMED.get(name) === it ||
        (it === "ALL" && name !== "GRANT"),
    );
  return [...new Set([...current.keys(), ...wanted.keys()])].flatMap((object) => {
    const [has, wants] = [current.get(object) ?? [], wanted.get(object) ?? []];
    const surplus = isExact ? has.filter((name) => lacks(wants, name)) : [];
    const missing = wants.filter((name) =>
      lacks(
        has.filter((it) => !surplus.includes(it)),
        name,
      ),
    );
    const option = missing.includes("GRANT") ? " WITH GRANT OPTION" : "";
    const granted = missing.filter((name) => name !== "GRANT").join(", ") || "USAGE";
    return [
      ...surplus.map(
        (name) => `REVOKE ${name === "GRANT" ? "GRANT OPTION" : name} ON ${object} FROM ${account}`,
      ),
      ...(missing.length > 0 ? [`GRANT ${granted} ON ${object} TO ${account}${option}`] : []),
    ];
  });
}
