// The hosts that an OpenTofu folder says it has made.
import { Problem } from "../../apis/problem.ts";
import { isMap, textOf, type Value, type ValueMap } from "../../apis/values/value.ts";
import { parseVars, splitAssignment } from "../arguments/assignments.ts";
import type { HostOptions } from "../fleet/hosts.ts";

const FIELDS = ["ssh", "name", "address"];
const REMEDY =
  'Give the folder an output "hosts" that is not sensitive: a list such as [{ ssh = "root@192.0.2.1", name = "n1" }].';

/** As with OpenTofu's own -var, a word stays text until its variable's type says otherwise. */
export function tofuVars(assignments: string[] = []): ValueMap {
  return new Map(
    assignments.flatMap((assignment): [string, Value][] => {
      const [name, text] = splitAssignment(assignment, "a variable");
      if (!/^(\[.*\]|\{.*\})$/s.test(text)) return [[name, text]];
      return [[name, parseVars([`value=${text}`]).get("value") ?? text]];
    }),
  );
}

/** As `--ssh` and `--address` would give them. */
export function hostsIn(outputs: ValueMap): Required<Pick<HostOptions, "ssh" | "address">> {
  const given = outputs.get("hosts");
  if (!isMap(given) && !Array.isArray(given)) throw unfit('there is no output "hosts" to go by');
  const entries = isMap(given) ? [...given] : given.map((host) => [undefined, host] as const);
  if (entries.length === 0) throw unfit('the output "hosts" is empty');

  const hosts = entries.map(([key, host], index) => {
    const fields = isMap(host) ? host : new Map([["ssh", host]]);
    const [ssh, name = key, address] = FIELDS.map((field) => textOf(fields.get(field)));
    const which = `the host ${key ?? index + 1} of the output "hosts"`;
    const unknown = [...fields.keys()].find((field) => !FIELDS.includes(field));
    if (unknown !== undefined) throw unfit(`${which} has the unknown field "${unknown}"`);
    if (!ssh) throw unfit(`${which} has no "ssh"`);
    if (address && !name) throw unfit(`${which} has an "address", and so needs a "name"`);
    return { ssh: name ? `${name}=${ssh}` : ssh, address: address ? [`${name}=${address}`] : [] };
  });
  return { ssh: hosts.map(({ ssh }) => ssh), address: hosts.flatMap(({ address }) => address) };
}

function unfit(message: string): Problem {
  return new Problem({
    code: "Environment",
    message,
    remedy: `${REMEDY} What it has made is kept.`,
  });
}
